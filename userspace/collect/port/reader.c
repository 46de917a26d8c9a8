// SPDX-License-Identifier: Apache-2.0
#include "collect/port/reader.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/job.h"
#include "base/lock.h"
#include "base/numbers.h"

#define ASK_PATIENCE_NS (500 * NS_PER_MS)
/* A port that was late last time must not delay every report. */
#define LATE_PATIENCE_NS (50 * NS_PER_MS)

struct port_reader {
	struct job job;
	struct port_sampler sampler; /* the job's; the lock guards the rest */
	pthread_mutex_t lock;

	bool sample_is_due;
	bool everything;
	uint64_t next_sample_ns;
	struct qp_question *question;
	bool is_late; /* the caller's */

	bool has_news;
	struct port_reading reading;
	struct qp_reads reads;
	holder_list holders;
};

static void discard(struct job *job)
{
	struct port_reader *reader = (struct port_reader *)job;

	port_sampler_free(&reader->sampler);
	vec_free(&reader->reads.samples);
	vec_free(&reader->holders);
	free(reader);
}

/* These take the lock held, and let go of it while they read. */

static void answer(struct port_reader *reader)
{
	const struct qp_question *question = reader->question;
	const struct qp_key key = question->key;
	struct qp_sample reply = { 0 };

	*question->thread = (uint32_t)gettid();
	pthread_mutex_unlock(&reader->lock);

	const bool answered =
		reader->sampler.qps && qp_sampler_ask(reader->sampler.qps, key.qpn, &reply);

	pthread_mutex_lock(&reader->lock);
	if (!reader->question || reader->question->key.qpn != key.qpn)
		return;
	/* This thread goes on to other queries, whose answers must not pass for this one's. */
	*reader->question->thread = 0;
	if (answered)
		reader->question->reply = reply;
}

static void sample(struct port_reader *reader, struct qp_reads *reads)
{
	const bool everything = reader->everything;
	struct port_reading reading;

	reader->sample_is_due = false;
	pthread_mutex_unlock(&reader->lock);
	port_sampler_sample(&reader->sampler, everything, &reading, reads);
	pthread_mutex_lock(&reader->lock);
	reader->reading = reading;
	reader->has_news = true;
	vec_free(&reader->holders);
	vec_copy(&reader->holders, &reader->sampler.holders);
}

static void revisit(struct port_reader *reader, struct qp_reads *reads)
{
	const uint64_t next_sample_ns = reader->next_sample_ns;

	pthread_mutex_unlock(&reader->lock);
	port_sampler_revisit(&reader->sampler, next_sample_ns, reads);
	pthread_mutex_lock(&reader->lock);
}

/* Ports revisit their QPs at the same moments, and never just before a sample. */
static uint64_t run(struct job *job)
{
	struct port_reader *reader = (struct port_reader *)job;
	struct qp_reads reads = { 0 };

	HOLD(&reader->lock);
	if (reader->sample_is_due)
		sample(reader, &reads);
	else if (reader->question)
		answer(reader);
	else if (reader->sampler.qps && !reader->has_news) /* a reading ends with its own samples */
		revisit(reader, &reads);
	vec_each(sample, &reads.samples)
		*vec_push(&reader->reads.samples) = *sample;
	vec_free(&reads.samples);
	reader->reads.failed_queries += reads.failed_queries;
	reader->reads.over_limit += reads.over_limit;

	const uint64_t period_ns = port_sampler_revisit_period(&reader->sampler);
	const uint64_t left_ns = excess_u64(reader->next_sample_ns, monotonic_ns() + period_ns / 4);
	const uint64_t due_ns = period_ns && left_ns > period_ns
	                                ? reader->next_sample_ns - left_ns / period_ns * period_ns
	                                : 0;

	return due_ns;
}

struct port_reader *port_reader_new(const struct port_setup *setup)
{
	struct port_reader *reader = must_calloc(1, sizeof(*reader));

	reader->job = (struct job){ .run = run, .discard = discard };
	reader->reading = setup->known;
	port_sampler_init(&reader->sampler, setup);
	pthread_mutex_init(&reader->lock, NULL);
	return reader;
}

void port_reader_free(struct port_reader *reader)
{
	job_end(&reader->job);
}

void port_reader_request(struct port_reader *reader, bool everything, uint64_t next_sample_ns)
{
	pthread_mutex_lock(&reader->lock);
	reader->sample_is_due = true;
	reader->everything = everything;
	reader->next_sample_ns = next_sample_ns;
	pthread_mutex_unlock(&reader->lock);
	job_submit(&reader->job);
}

void port_reader_await(struct port_reader *reader, uint64_t deadline_ns)
{
	job_await(&reader->job, reader->is_late
	                                ? min_u64(deadline_ns, monotonic_ns() + LATE_PATIENCE_NS)
	                                : deadline_ns);
}

void port_reader_collect(struct port_reader *reader, struct observation *observation,
                         uint64_t lost[LOSS_COUNT])
{
	struct port_reading *reading = vec_push(&observation->ports);

	reader->is_late = !job_await(&reader->job, 0);
	HOLD(&reader->lock);
	/* An answer that came too late for its own sample is still the newest there is. */
	*reading = reader->reading;
	if (!reader->has_news) {
		memset(reading->traffic, 0, sizeof(reading->traffic));
		memset(reading->ipoib, 0, sizeof(reading->ipoib));
		memset(reading->health, 0, sizeof(reading->health));
		memset(reading->packets_after, 0, sizeof(reading->packets_after));
		reading->reads_served.taken = false;
	}
	reader->has_news = false;
	reading->stale = reader->is_late;
	reading->qps = reader->reads.samples;
	lost[LOSS_QP_QUERIES_FAILED] += reader->reads.failed_queries;
	lost[LOSS_QPS_OVER_LIMIT] += reader->reads.over_limit;
	reader->reads = (struct qp_reads){ 0 };
	vec_each(holder, &reader->holders)
		*vec_push(&observation->holders) = *holder;
}

static void put_question(struct port_reader *reader, struct qp_question *question)
{
	HOLD(&reader->lock);
	reader->question = question;
}

void port_reader_ask(struct port_reader *reader, struct qp_question *question)
{
	if (reader->is_late)
		return;
	put_question(reader, question);
	job_submit(&reader->job);
	reader->is_late = !job_await(&reader->job, monotonic_ns() + ASK_PATIENCE_NS);
	put_question(reader, NULL);
}
