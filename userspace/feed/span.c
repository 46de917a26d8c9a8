// SPDX-License-Identifier: Apache-2.0
#include "feed/span.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/numbers.h"
#include "model/format.h"

static void say_flaw(void *context, const struct flaw *flaw)
{
	const struct label after =
		flaw->after_ns ? format_timestamp(flaw->after_ns) : label_of("the start");

	(void)context;
	switch (flaw->kind) {
	case FLAW_CUT:
		log_line("%s is cut short after %s: it is still being written, its recorder was "
		         "killed, or a part is lost",
		         flaw->path, after.text);
		break;
	case FLAW_DAMAGE:
		log_line("%s is damaged or edited after %s: skipped to byte %" PRIu64, flaw->path,
		         after.text, flaw->segment->end);
		break;
	case FLAW_GAP:
		log_line("%s lacks %" PRIu64 " snapshots between %s and %s: their events are lost, "
		         "and their traffic counts in one long window",
		         flaw->path, flaw->count, after.text,
		         format_timestamp(flaw->before_ns).text);
		break;
	case FLAW_UNKNOWN_EVENTS:
		log_line("%s holds %" PRIu64 " events that only a newer ibtrace can show",
		         flaw->path, flaw->count);
		break;
	}
}

/* A consumer that left within a gap would take its totals along, unless it is known to leave. */
static void mark_departures(struct snapshot *before_gap, const struct snapshot *after_gap)
{
	vec_each(consumer, &before_gap->consumers)
		consumer->gone |= !snapshot_consumer(after_gap, consumer->serial);
}

/* A wall time in or near that snapshot, on the clock of the bound. */
static uint64_t time_by(const struct bound *bound, const struct recorded_snapshot *at,
                        uint64_t wall_ns)
{
	if (!bound->epoch_ns || bound->run_started_ns != at->run_started_ns)
		return wall_ns;
	return wall_ns - at->snapshot->wall_ns + at->snapshot->monotonic_ns + bound->epoch_ns;
}

static bool reaches_until(const struct span *span, const struct recorded_snapshot *at)
{
	return time_by(&span->until, at, at->snapshot->wall_ns) >=
	       excess_u64(span->until.ns, span->until.slack_ns);
}

static void look_ahead(struct span *span)
{
	struct snapshot *next = span->next.snapshot;
	struct recorded_snapshot *after = &span->after_next;

	*after = (struct recorded_snapshot){ 0 };
	if (!next || reaches_until(span, &span->next))
		return;
	if (read_ahead_next(span->reader, after) && !after->starts_run &&
	    after->snapshot->sequence - next->sequence > 1)
		mark_departures(next, after->snapshot);
}

static void drop_events_outside(const struct span *span, const struct recorded_snapshot *at)
{
	/* Times are printed in whole milliseconds, and an event's own must take it in. */
	vec_keep(event, &at->snapshot->events,
	         time_by(&span->since, at, event->wall_ns) >= span->since.ns &&
	                 time_by(&span->until, at, event->wall_ns) / NS_PER_MS <=
	                         span->until.ns / NS_PER_MS);
}

struct recorded_snapshot span_take(struct span *span)
{
	const struct recorded_snapshot taken = span->next;

	span->next = span->after_next;
	look_ahead(span);
	if (taken.snapshot)
		drop_events_outside(span, &taken);
	return taken;
}

static void release_snapshots(struct span *span)
{
	snapshot_release(span->next.snapshot);
	snapshot_release(span->after_next.snapshot);
}

static bool is_by(const struct span *span, const struct recorded_snapshot *at, uint64_t wall_ns)
{
	return time_by(&span->since, at, at->snapshot->wall_ns) <= wall_ns;
}

void span_seek(struct span *span, uint64_t wall_ns)
{
	const struct recorded_snapshot *after = &span->after_next;
	/* After a stepped clock the start of a recording need not have its earliest time. */
	const bool is_start = wall_ns <= span->first_ns && !span->since.ns;
	const uint64_t target_ns =
		is_start ? 0 : max_u64(wall_ns, span->since.ns + span->since.slack_ns);
	size_t segment =
		is_start ? 0
			 : recording_segment_at(&span->recording, max_u64(wall_ns, span->since.ns));

	/* Segments are found by the wall clock, which may have stepped. */
	do {
		release_snapshots(span);
		read_ahead_seek(span->reader, segment);
		read_ahead_next(span->reader, &span->next);
		look_ahead(span);
	} while (span->since.epoch_ns && span->next.snapshot &&
	         !is_by(span, &span->next, target_ns) && segment--);
	/* A run's last snapshot starts no window, and the span's last must not become its first. */
	while (after->snapshot && (after->starts_run ||
	                           (is_by(span, after, target_ns) && !reaches_until(span, after))))
		snapshot_release(span_take(span).snapshot);
}

void span_look_behind(const struct span *span, void (*take)(void *context, struct snapshot *),
                      void *context)
{
	const uint64_t lead_in_ns = 120 * NS_PER_SECOND;
	const struct snapshot *first = span->next.snapshot;
	struct reader *reader = reader_new(&span->recording, NULL, NULL);
	struct recorded_snapshot at;
	bool goes_on = true;

	reader_seek(reader,
	            recording_segment_at(&span->recording, excess_u64(first->wall_ns, lead_in_ns)));
	while (goes_on && reader_next(reader, &at)) {
		const bool is_own_run = at.run_started_ns == span->next.run_started_ns;

		goes_on = is_own_run ? at.snapshot->sequence < first->sequence
		                     : at.snapshot->wall_ns < first->wall_ns;
		if (goes_on && is_own_run)
			take(context, at.snapshot);
		snapshot_release(at.snapshot);
	}
	reader_free(reader);
}

/* A printed time has lost its fraction; a time from either end must allow for late samples. */
static struct bound bound_of(const struct moment *moment, const struct recording *recording,
                             uint64_t last_ns)
{
	struct bound bound = { moment_resolve(moment, recording->header.wall_ns, last_ns),
		               .slack_ns = NS_PER_MS };

	if (moment->kind == MOMENT_ABSOLUTE || moment->kind == MOMENT_TIME_OF_DAY)
		return bound;

	const struct recorded_snapshot end =
		recording_end(recording, moment->kind == MOMENT_BEFORE_END);

	bound.slack_ns = min_u64(recording->header.interval_ns, NS_PER_SECOND) / 4;
	bound.run_started_ns = end.run_started_ns;
	bound.epoch_ns = end.snapshot ? end.snapshot->wall_ns - end.snapshot->monotonic_ns : 0;
	snapshot_release(end.snapshot);
	return bound;
}

static int find_start(struct span *span, const struct recording_options *options)
{
	struct snapshot *last = recording_end(&span->recording, true).snapshot;
	const uint64_t first_ns = span->recording.header.wall_ns,
		       last_ns = last ? last->wall_ns : 0;
	struct bound *since = &span->since, *until = &span->until;

	snapshot_release(last);
	if (options->since.text)
		*since = bound_of(&options->since, &span->recording, last_ns);
	if (options->until.text)
		*until = bound_of(&options->until, &span->recording, last_ns);
	since->ns = min_u64(since->ns, INT64_MAX);

	const bool one_run = since->epoch_ns && until->epoch_ns &&
	                     since->run_started_ns == until->run_started_ns;

	if (options->since.text &&
	    since->ns + (one_run ? until->epoch_ns - since->epoch_ns : 0) >= until->ns) {
		log_line("--since (%s) is not before --until (%s)",
		         format_timestamp(since->ns).text, format_timestamp(until->ns).text);
		return STATUS_USAGE;
	}
	span->first_ns = max_u64(first_ns, since->ns);
	span->last_ns = min_u64(last_ns, until->ns);
	span_seek(span, 0);
	if (span->after_next.snapshot)
		return STATUS_DONE;
	if (last_ns && (options->since.text || options->until.text))
		log_line("%s has nothing in that time: it runs from %s to %s", options->from,
		         format_timestamp(first_ns).text, format_timestamp(last_ns).text);
	else
		log_line("%s has no two snapshots that can be read, and a report needs two",
		         options->from);
	return STATUS_FAILED;
}

int span_open(struct span *span, const struct recording_options *options)
{
	*span = (struct span){ .until.ns = UINT64_MAX };
	if (!recording_open(&span->recording, options->from))
		return STATUS_FAILED;
	span->reader = read_ahead_new(&span->recording, say_flaw);

	const int status = find_start(span, options);

	if (status != STATUS_DONE)
		span_close(span);
	return status;
}

void span_close(struct span *span)
{
	release_snapshots(span);
	read_ahead_free(span->reader);
	recording_close(&span->recording);
}
