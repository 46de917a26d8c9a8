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

static void look_ahead(struct span *span)
{
	struct snapshot *next = span->next.snapshot;
	struct recorded_snapshot *after = &span->after_next;

	*after = (struct recorded_snapshot){ 0 };
	if (!next || next->wall_ns >= excess_u64(span->until_ns, span->until_slack_ns))
		return;
	if (reader_next(span->reader, after) && !after->starts_run &&
	    after->snapshot->sequence - next->sequence > 1)
		mark_departures(next, after->snapshot);
}

static void drop_events_outside(const struct span *span, event_list *events)
{
	size_t kept = 0;

	/* Times are printed in whole milliseconds, and an event's own must take it in. */
	vec_each(event, events) {
		if (event->wall_ns >= span->since_ns &&
		    event->wall_ns / NS_PER_MS <= span->until_ns / NS_PER_MS)
			events->items[kept++] = *event;
	}
	events->count = kept;
}

struct recorded_snapshot span_take(struct span *span)
{
	const struct recorded_snapshot taken = span->next;

	span->next = span->after_next;
	look_ahead(span);
	if (taken.snapshot)
		drop_events_outside(span, &taken.snapshot->events);
	return taken;
}

static void release_snapshots(struct span *span)
{
	snapshot_release(span->next.snapshot);
	snapshot_release(span->after_next.snapshot);
}

static bool lies_before(const struct span *span, uint64_t wall_ns)
{
	const struct recorded_snapshot *after = &span->after_next;

	/* A run's last snapshot starts no window, and the span's last must not become its first. */
	return after->snapshot &&
	       (after->starts_run ||
	        (after->snapshot->wall_ns <= wall_ns &&
	         after->snapshot->wall_ns + span->until_slack_ns < span->until_ns));
}

void span_seek(struct span *span, uint64_t wall_ns)
{
	/* After a stepped clock the start of a recording need not have its earliest time. */
	const bool is_start = wall_ns <= span->first_ns && !span->since_ns;
	const uint64_t segment_ns = max_u64(wall_ns, span->since_ns);
	const uint64_t target_ns =
		is_start ? 0 : max_u64(wall_ns, span->since_ns + span->since_slack_ns);

	release_snapshots(span);
	reader_seek(span->reader,
	            is_start ? 0 : recording_segment_at(&span->recording, segment_ns));
	reader_next(span->reader, &span->next);
	look_ahead(span);
	while (lies_before(span, target_ns))
		snapshot_release(span_take(span).snapshot);
}

/* A printed time has lost its fraction; a time from either end must allow for late samples. */
static uint64_t slack_of(const struct moment *moment, const struct recording_header *header)
{
	if (!moment->text)
		return 0;
	if (moment->kind == MOMENT_ABSOLUTE || moment->kind == MOMENT_TIME_OF_DAY)
		return NS_PER_MS;
	return min_u64(header->interval_ns, NS_PER_SECOND) / 4;
}

static int find_start(struct span *span, const struct recording_options *options)
{
	const struct recording_header *header = &span->recording.header;
	const uint64_t first_ns = header->wall_ns;
	const uint64_t last_ns = recording_last_wall_ns(&span->recording);

	if (options->since.text)
		span->since_ns =
			min_u64(moment_resolve(&options->since, first_ns, last_ns), INT64_MAX);
	if (options->until.text)
		span->until_ns = moment_resolve(&options->until, first_ns, last_ns);
	if (options->since.text && span->since_ns >= span->until_ns) {
		log_line("--since (%s) is not before --until (%s)",
		         format_timestamp(span->since_ns).text,
		         format_timestamp(span->until_ns).text);
		return STATUS_USAGE;
	}
	span->since_slack_ns = slack_of(&options->since, header);
	span->until_slack_ns = slack_of(&options->until, header);
	span->first_ns = max_u64(first_ns, span->since_ns);
	span->last_ns = min_u64(last_ns, span->until_ns);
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
	*span = (struct span){ .until_ns = UINT64_MAX };
	if (!recording_open(&span->recording, options->from))
		return STATUS_FAILED;
	span->reader = reader_new(&span->recording, say_flaw, NULL);

	const int status = find_start(span, options);

	if (status != STATUS_DONE)
		span_close(span);
	return status;
}

void span_close(struct span *span)
{
	release_snapshots(span);
	reader_free(span->reader);
	recording_close(&span->recording);
}
