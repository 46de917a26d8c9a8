// SPDX-License-Identifier: Apache-2.0
#include "collect/rings/reader.h"

#include <errno.h>

#include "base/clock.h"
#include "base/job.h"
#include "base/lock.h"

#define BUSY_PERIOD_NS (2 * NS_PER_MS)
#define IDLE_PERIOD_NS (50 * NS_PER_MS)
#define STAYS_BUSY_NS  NS_PER_SECOND

struct ring_reader {
	struct job job;
	bool reads_rings;
	bool is_late; /* the collector's */

	/* The job's. */
	struct queues queues;
	uint64_t busy_ns;
	double cost_ns; /* of a look, lately */
	unsigned int seed;

	pthread_mutex_t lock; /* over the rest */
	object_list objects;
	bool has_objects;
	double share;
	bool report_is_due;
	bool missed_a_report;
	owned_qp_list qps;
	event_list events;
	int error;
};

static double take_orders(struct ring_reader *reader, bool *reports)
{
	HOLD(&reader->lock);
	if (reader->has_objects)
		queues_update(&reader->queues, &reader->objects);
	vec_free(&reader->objects);
	*reports = reader->report_is_due;
	reader->has_objects = reader->report_is_due = false;
	return reader->share;
}

/* What was posted while it was stuck has been accounted for without it. */
static void report(struct ring_reader *reader)
{
	HOLD(&reader->lock);
	queues_report(&reader->queues, &reader->qps, &reader->events);
	vec_each(qp, &reader->qps)
		qp->ring.followed &= !reader->missed_a_report;
	reader->missed_a_report = false;
	reader->error = reader->queues.memory.error;
	reader->queues.memory.error = 0;
}

/* Looks come at uneven times, or they could keep step with the job and always find it idle. */
static uint64_t run(struct job *job)
{
	struct ring_reader *reader = (struct ring_reader *)job;
	const uint64_t began_ns = thread_cpu_ns();
	bool reports;
	const double share = take_orders(reader, &reports);
	const bool is_first = !reader->queues.looked_ns;

	if (reader->reads_rings && queues_look(&reader->queues, monotonic_ns()))
		reader->busy_ns = reader->queues.looked_ns;
	if (reports)
		report(reader);
	if (!reader->reads_rings || !reader->queues.qps.count)
		return 0;
	/* A first look copies whole rings, and says nothing of the cost of the next. */
	if (!is_first)
		reader->cost_ns += ((double)(thread_cpu_ns() - began_ns) - reader->cost_ns) / 4;

	const uint64_t now_ns = monotonic_ns();
	const uint64_t period_ns =
		max_u64((uint64_t)(reader->cost_ns / share),
	                now_ns < reader->busy_ns + STAYS_BUSY_NS ? BUSY_PERIOD_NS : IDLE_PERIOD_NS);

	return now_ns + period_ns / 2 + period_ns * (uint64_t)(rand_r(&reader->seed) % 1024) / 1024;
}

static void discard(struct job *job)
{
	struct ring_reader *reader = (struct ring_reader *)job;

	queues_free(&reader->queues);
	vec_free(&reader->objects);
	vec_free(&reader->qps);
	vec_free(&reader->events);
	free(reader);
}

struct ring_reader *ring_reader_new(uint32_t pid, bool reads_rings)
{
	struct ring_reader *reader = must_calloc(1, sizeof(*reader));

	*reader = (struct ring_reader){ .job = { .run = run, .discard = discard },
		                        .reads_rings = reads_rings && pid,
		                        .queues.memory.pid = pid,
		                        .seed = pid,
		                        .lock = PTHREAD_MUTEX_INITIALIZER };
	return reader;
}

void ring_reader_free(struct ring_reader *reader)
{
	job_end(&reader->job);
}

void ring_reader_list(struct ring_reader *reader, object_list objects, double share)
{
	HOLD(&reader->lock);
	vec_free(&reader->objects);
	reader->objects = objects;
	reader->has_objects = true;
	reader->share = share;
	job_submit(&reader->job);
}

void ring_reader_request(struct ring_reader *reader)
{
	reader->is_late &= !job_await(&reader->job, 0);
	HOLD(&reader->lock);
	reader->report_is_due = true;
	job_submit(&reader->job);
}

int ring_reader_collect(struct ring_reader *reader, struct observation *observation,
                        uint64_t deadline_ns)
{
	reader->is_late = !job_await(&reader->job, reader->is_late ? 0 : deadline_ns);
	HOLD(&reader->lock);
	reader->missed_a_report |= reader->is_late;
	if (reader->is_late)
		return ETIMEDOUT;
	vec_each(qp, &reader->qps)
		*vec_push(&observation->owned) = *qp;
	vec_each(event, &reader->events)
		*vec_push(&observation->events) = *event;
	vec_free(&reader->qps);
	vec_free(&reader->events);
	return reader->error;
}
