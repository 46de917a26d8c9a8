// SPDX-License-Identifier: Apache-2.0
#include "feed/read_ahead.h"

#include "base/clock.h"
#include "base/job.h"
#include "base/numbers.h"

/* A batch is measured in time, which also bounds its memory however large a snapshot is. */
#define BATCH_NS (8 * NS_PER_MS)

struct entry {
	bool is_flaw;
	struct flaw flaw;
	struct recorded_snapshot read; /* without a snapshot at the end */
};

typedef VEC(struct entry) batch;

struct read_ahead {
	struct job job;
	struct reader *reader; /* this and `filling` are the job's */
	batch filling, ready;
	size_t taken;
	flaw_handler *on_flaw;
};

static void keep_flaw(void *context, const struct flaw *flaw)
{
	struct read_ahead *ahead = context;

	*vec_push(&ahead->filling) = (struct entry){ .is_flaw = true, .flaw = *flaw };
}

static uint64_t fill(struct job *job)
{
	struct read_ahead *ahead = (struct read_ahead *)job;
	const uint64_t end_ns = monotonic_ns() + BATCH_NS;
	struct recorded_snapshot read;

	do {
		reader_next(ahead->reader, &read);
		vec_push(&ahead->filling)->read = read;
	} while (read.snapshot && monotonic_ns() < end_ns);
	return 0;
}

static void discard(struct job *job)
{
	free(job);
}

struct read_ahead *read_ahead_new(const struct recording *recording, flaw_handler *on_flaw)
{
	struct read_ahead *ahead = must_calloc(1, sizeof(*ahead));

	ahead->job = (struct job){ .run = fill, .discard = discard };
	ahead->reader = reader_new(recording, keep_flaw, ahead);
	ahead->on_flaw = on_flaw;
	return ahead;
}

/* Drops what is left of the ready batch, and waits for the next. */
static void turn(struct read_ahead *ahead)
{
	for (; ahead->taken < ahead->ready.count; ahead->taken++)
		snapshot_release(ahead->ready.items[ahead->taken].read.snapshot);
	vec_free(&ahead->ready);
	job_await(&ahead->job, UINT64_MAX);
	ahead->ready = ahead->filling;
	ahead->filling = (batch){ 0 };
	ahead->taken = 0;
}

void read_ahead_seek(struct read_ahead *ahead, size_t segment)
{
	turn(ahead);
	reader_seek(ahead->reader, segment);
	turn(ahead);
	turn(ahead);
}

bool read_ahead_next(struct read_ahead *ahead, struct recorded_snapshot *next)
{
	for (;;) {
		while (ahead->taken == ahead->ready.count) {
			turn(ahead);
			job_submit(&ahead->job);
			job_await(&ahead->job, 0);
		}

		const struct entry *entry = &ahead->ready.items[ahead->taken++];

		*next = entry->read;
		if (!entry->is_flaw)
			return next->snapshot != NULL;
		ahead->on_flaw(NULL, &entry->flaw);
	}
}

void read_ahead_free(struct read_ahead *ahead)
{
	read_ahead_seek(ahead, 0);
	reader_free(ahead->reader);
	job_end(&ahead->job);
}
