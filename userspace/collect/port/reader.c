// SPDX-License-Identifier: Apache-2.0
#include "collect/port/reader.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/log.h"

#define ASK_PATIENCE_NS  (100 * NS_PER_MS)
#define STOP_PATIENCE_NS (50 * NS_PER_MS)

enum {
	STACK_SIZE = 256 * 1024
};

struct port_reader {
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;

	/* Only whoever set `busy` touches the sampler. The lock guards all the rest. */
	struct port_sampler sampler;
	bool busy;

	uint64_t requested; /* requests so far, and which of them was answered last */
	uint64_t answered;
	uint64_t collected;
	bool everything;
	uint64_t next_sample_ns;
	uint64_t last_read_took_ns;
	bool stuck;
	bool stopping;
	bool abandoned;

	struct port_reading reading;
	struct qp_reads reads;
	holder_list holders;
};

static void destroy(struct port_reader *reader)
{
	port_sampler_free(&reader->sampler);
	vec_free(&reader->reads.samples);
	vec_free(&reader->holders);
	pthread_cond_destroy(&reader->changed);
	pthread_mutex_destroy(&reader->lock);
	free(reader);
}

/* False once the deadline has passed. */
static bool wait_until(struct port_reader *reader, uint64_t deadline_ns)
{
	const struct timespec deadline = timespec_from_ns(deadline_ns);

	return pthread_cond_clockwait(&reader->changed, &reader->lock, CLOCK_MONOTONIC,
	                              &deadline) == 0;
}

static void begin_work(struct port_reader *reader)
{
	reader->busy = true;
	pthread_mutex_unlock(&reader->lock);
}

static void end_work(struct port_reader *reader, struct qp_reads *reads)
{
	pthread_mutex_lock(&reader->lock);
	vec_each(sample, &reads->samples)
		*vec_push(&reader->reads.samples) = *sample;
	vec_free(&reads->samples);
	reader->reads.failed_queries += reads->failed_queries;
	reader->reads.over_limit += reads->over_limit;
	reader->busy = false;
	pthread_cond_broadcast(&reader->changed);
}

static void sample(struct port_reader *reader)
{
	const uint64_t request = reader->requested;
	const bool everything = reader->everything;
	const uint64_t began_ns = monotonic_ns();
	struct qp_reads reads = { 0 };
	struct port_reading reading;

	begin_work(reader);
	port_sampler_sample(&reader->sampler, everything, &reading, &reads);
	end_work(reader, &reads);
	reader->reading = reading;
	reader->answered = request;
	reader->last_read_took_ns = monotonic_ns() - began_ns;
	vec_free(&reader->holders);
	vec_copy(&reader->holders, &reader->sampler.holders);
}

static void revisit(struct port_reader *reader)
{
	const uint64_t next_sample_ns = reader->next_sample_ns;
	struct qp_reads reads = { 0 };

	begin_work(reader);
	port_sampler_revisit(&reader->sampler, next_sample_ns, &reads);
	end_work(reader, &reads);
}

/* 0 for never. None comes just before a sample, or once that is overdue and nobody collects. */
static uint64_t next_revisit(const struct port_reader *reader)
{
	const uint64_t period_ns = port_sampler_revisit_period(&reader->sampler);
	const uint64_t time_ns = monotonic_ns() + period_ns;

	return period_ns && time_ns + period_ns / 2 < reader->next_sample_ns ? time_ns : 0;
}

static void *run(void *argument)
{
	struct port_reader *reader = argument;
	uint64_t revisit_ns = 0;

	pthread_mutex_lock(&reader->lock);
	while (!reader->stopping) {
		if (reader->busy || (reader->answered == reader->requested && !revisit_ns)) {
			pthread_cond_wait(&reader->changed, &reader->lock);
		} else if (reader->answered != reader->requested) {
			sample(reader);
			revisit_ns = next_revisit(reader);
		} else if (monotonic_ns() >= revisit_ns) {
			revisit(reader);
			revisit_ns = next_revisit(reader);
		} else {
			wait_until(reader, revisit_ns);
		}
	}

	const bool abandoned = reader->abandoned;

	pthread_mutex_unlock(&reader->lock);
	if (abandoned)
		destroy(reader);
	return NULL;
}

struct port_reader *port_reader_start(const struct port_setup *setup)
{
	struct port_reader *reader = must_calloc(1, sizeof(*reader));
	pthread_attr_t attributes;

	port_sampler_init(&reader->sampler, setup);
	reader->reading = setup->known;
	pthread_mutex_init(&reader->lock, NULL);
	pthread_cond_init(&reader->changed, NULL);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);

	const int error = pthread_create(&reader->thread, &attributes, run, reader);

	pthread_attr_destroy(&attributes);
	if (error) {
		log_line("cannot start a thread to read %s: %s", setup->known.adapter.name,
		         strerror(error));
		reader->abandoned = reader->stuck = true;
	}
	return reader;
}

void port_reader_stop(struct port_reader *reader)
{
	const uint64_t deadline_ns = monotonic_ns() + STOP_PATIENCE_NS;

	pthread_mutex_lock(&reader->lock);
	reader->stopping = true;
	pthread_cond_broadcast(&reader->changed);
	while (reader->busy && !reader->stuck && wait_until(reader, deadline_ns))
		continue;

	const bool never_started = reader->abandoned;
	const bool busy = reader->busy;

	if (busy) {
		reader->abandoned = true;
		pthread_detach(reader->thread);
	}
	pthread_mutex_unlock(&reader->lock);
	if (busy)
		return;
	if (!never_started)
		pthread_join(reader->thread, NULL);
	destroy(reader);
}

void port_reader_request(struct port_reader *reader, bool everything, uint64_t next_sample_ns)
{
	pthread_mutex_lock(&reader->lock);
	reader->stuck = reader->answered != reader->requested;
	reader->requested++;
	reader->everything = everything;
	reader->next_sample_ns = next_sample_ns;
	pthread_mutex_unlock(&reader->lock);
	/* After the unlock, or the reader would wake only to wait for the lock. */
	pthread_cond_broadcast(&reader->changed);
}

/* An answer that came too late for its own sample is still the newest there is. */
static struct port_reading take_reading(struct port_reader *reader)
{
	struct port_reading reading = reader->reading;
	const bool is_news = reader->collected != reader->answered;

	reader->collected = reader->answered;
	reading.stale = reader->answered != reader->requested;
	if (is_news)
		return reading;
	memset(reading.traffic, 0, sizeof(reading.traffic));
	memset(reading.ipoib, 0, sizeof(reading.ipoib));
	reading.reads_served.taken = false;
	memset(reading.health, 0, sizeof(reading.health));
	return reading;
}

void port_reader_await(struct port_reader *reader, uint64_t requested_ns, uint64_t deadline_ns)
{
	pthread_mutex_lock(&reader->lock);

	/* A port that was late, or too slow last time, must not delay every report. */
	const bool worth_waiting =
		!reader->stuck && requested_ns + reader->last_read_took_ns < deadline_ns;

	while (worth_waiting && reader->answered != reader->requested &&
	       wait_until(reader, deadline_ns))
		continue;
	pthread_mutex_unlock(&reader->lock);
}

void port_reader_collect(struct port_reader *reader, struct observation *observation,
                         uint64_t lost[LOSS_COUNT])
{
	struct port_reading *reading = vec_push(&observation->ports);

	pthread_mutex_lock(&reader->lock);
	*reading = take_reading(reader);
	reading->qps = reader->reads.samples;
	lost[LOSS_QP_QUERIES_FAILED] += reader->reads.failed_queries;
	lost[LOSS_QPS_OVER_LIMIT] += reader->reads.over_limit;
	reader->reads = (struct qp_reads){ 0 };
	vec_each(holder, &reader->holders)
		*vec_push(&observation->holders) = *holder;
	pthread_mutex_unlock(&reader->lock);
}

bool port_reader_ask(struct port_reader *reader, uint32_t qpn, struct qp_sample *sample)
{
	const uint64_t deadline_ns = monotonic_ns() + ASK_PATIENCE_NS;
	bool answered = false;

	pthread_mutex_lock(&reader->lock);
	while (reader->busy && !reader->stuck && wait_until(reader, deadline_ns))
		continue;
	if (!reader->busy && reader->sampler.qps) {
		begin_work(reader);
		answered = qp_sampler_ask(reader->sampler.qps, qpn, sample);
		end_work(reader, &(struct qp_reads){ 0 });
	}
	pthread_mutex_unlock(&reader->lock);
	return answered;
}
