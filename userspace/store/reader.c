// SPDX-License-Identifier: Apache-2.0
#include "store/reader.h"

#include "base/file.h"
#include "store/line_stream.h"
#include "store/snapshot_codec.h"

enum {
	MAX_EVENTS = 1 << 17 /* between two snapshots */
};

struct reader {
	const struct recording *recording;
	flaw_handler *on_flaw;
	void *context;
	struct line_stream *stream;
	struct json_tape tape;
	size_t next_segment;
	struct snapshot *latest;
	uint64_t latest_run;

	const struct segment *segment; /* NULL between two */
	int file;
	uint32_t crc;
	struct segment header; /* as the latest header line has it */
	bool expects_changes;
	event_list events;
	uint64_t unknown_events;
};

struct reader *reader_new(const struct recording *recording, flaw_handler *on_flaw, void *context)
{
	struct reader *reader = must_calloc(1, sizeof(*reader));

	*reader = (struct reader){ .recording = recording,
		                   .on_flaw = on_flaw,
		                   .context = context,
		                   .stream = line_stream_new(MAX_LINE_BYTES),
		                   .file = -1 };
	return reader;
}

static void report(const struct reader *reader, struct flaw flaw)
{
	flaw.segment = reader->segment;
	flaw.path = reader->recording->files.items[reader->segment->file].path;
	flaw.after_ns = reader->latest ? reader->latest->wall_ns : 0;
	if (reader->on_flaw)
		reader->on_flaw(reader->context, &flaw);
}

static void leave_segment(struct reader *reader)
{
	if (reader->unknown_events)
		report(reader,
		       (struct flaw){ FLAW_UNKNOWN_EVENTS, .count = reader->unknown_events });
	reader->unknown_events = 0;
	reader->segment = NULL;
	descriptor_close(&reader->file);
	vec_free(&reader->events);
}

static void enter_segment(struct reader *reader)
{
	const struct segment *segment = &reader->recording->segments.items[reader->next_segment++];

	reader->segment = segment;
	reader->header = (struct segment){ 0 };
	reader->file = recording_open_file(reader->recording, segment->file);
	line_stream_start(reader->stream, reader->file, segment->offset, segment->end);
}

void reader_seek(struct reader *reader, size_t segment)
{
	leave_segment(reader);
	snapshot_release(reader->latest);
	reader->latest = NULL;
	reader->next_segment = segment;
}

/* Headers lie within a segment too, once a recording has been compressed again as a whole. */
static void take_header(struct reader *reader, const char *line, size_t length)
{
	struct recording_header header;

	reader->header = (struct segment){ 0 };
	reader->header.has_header =
		header_read(&header, line, length) && header.version <= RECORDING_VERSION;
	reader->header.run_started_ns = header.run_started_ns;
	reader->header.interval_ns = header.interval_ns;
	reader->expects_changes = false;
	reader->crc = 0;
	header_free(&header);
}

static bool take_event(struct reader *reader, const struct tape_value *line)
{
	struct event event;

	if (reader->events.count >= MAX_EVENTS || !event_read(&event, line))
		return false;
	if (event.kind == EVENT_KIND_COUNT)
		reader->unknown_events++;
	else
		*vec_push(&reader->events) = event;
	return true;
}

static bool continues_run(const struct reader *reader, const struct snapshot *snapshot)
{
	return reader->latest_run == reader->header.run_started_ns &&
	       snapshot->sequence > reader->latest->sequence &&
	       snapshot->monotonic_ns >= reader->latest->monotonic_ns;
}

static bool take_snapshot(struct reader *reader, const struct tape_value *line,
                          const struct snapshot *before, struct recorded_snapshot *next)
{
	struct snapshot *snapshot = snapshot_read(before, line);
	const struct tape_value *closes = tape_member(line, "closes_window");

	if (!snapshot)
		return false;
	snapshot->events = reader->events;
	reader->events = (event_list){ 0 };
	*next = (struct recorded_snapshot){
		.snapshot = snapshot,
		.closed_window = tape_is(closes, TAPE_BOOL) && closes->integer,
		.starts_run = reader->latest && !continues_run(reader, snapshot),
		.interval_ns = reader->header.interval_ns,
		.run_started_ns = reader->header.run_started_ns,
	};
	if (reader->latest && !next->starts_run &&
	    snapshot->sequence - reader->latest->sequence > 1)
		report(reader,
		       (struct flaw){ FLAW_GAP, .before_ns = snapshot->wall_ns,
		                      .count = snapshot->sequence - reader->latest->sequence - 1 });
	snapshot_release(reader->latest);
	reader->latest = snapshot_retain(snapshot);
	reader->latest_run = reader->header.run_started_ns;
	reader->expects_changes = true;
	return true;
}

/* False for damage. Lines of other types are left to the versions that know them. */
static bool take_line(struct reader *reader, const char *text, size_t length,
                      struct recorded_snapshot *next)
{
	static const char header_start[] = "{\"type\":\"header\"";
	const size_t start_length = strlen(header_start);

	if (length > start_length && memcmp(text, header_start, start_length) == 0)
		take_header(reader, text, length);
	if (!reader->header.has_header)
		return false;

	const struct tape_value *line = line_parse(&reader->tape, text, length, &reader->crc);
	bool is_sound = line != NULL;

	if (line_has_type(line, "event"))
		is_sound = take_event(reader, line);
	else if (line_has_type(line, "snapshot"))
		is_sound = take_snapshot(reader, line, NULL, next);
	else if (line_has_type(line, "changes"))
		is_sound = reader->expects_changes &&
		           take_snapshot(reader, line, reader->latest, next);
	return is_sound;
}

bool reader_next(struct reader *reader, struct recorded_snapshot *next)
{
	*next = (struct recorded_snapshot){ 0 };
	while (!next->snapshot) {
		const char *text;
		size_t length;

		if (!reader->segment && reader->next_segment >= reader->recording->segments.count)
			return false;
		if (!reader->segment)
			enter_segment(reader);

		const enum line_status status = line_stream_next(reader->stream, &text, &length);

		if (status == LINE_READ && take_line(reader, text, length, next))
			continue;
		if (status != LINE_END)
			report(reader, (struct flaw){ .kind = status == LINE_CUT ? FLAW_CUT
			                                                         : FLAW_DAMAGE });
		leave_segment(reader);
	}
	return true;
}

void reader_free(struct reader *reader)
{
	reader_seek(reader, 0);
	line_stream_free(reader->stream);
	tape_free(&reader->tape);
	free(reader);
}

struct recorded_snapshot recording_end(const struct recording *recording, bool last)
{
	struct recording part = *recording;
	struct reader *reader = reader_new(&part, NULL, NULL);
	struct recorded_snapshot next, end = { 0 };

	if (!last)
		reader_next(reader, &end);
	for (; last && !end.snapshot && part.segments.count; part.segments.count--) {
		reader_seek(reader, part.segments.count - 1);
		for (; reader_next(reader, &next); end = next)
			snapshot_release(end.snapshot);
	}
	reader_free(reader);
	return end;
}
