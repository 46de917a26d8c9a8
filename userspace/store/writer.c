// SPDX-License-Identifier: Apache-2.0
#include "store/writer.h"

#include <errno.h>
#include <zstd.h>

#include "base/file.h"
#include "store/snapshot_codec.h"

/* A segment is what damage can cost and what a seek must decode; each costs a whole snapshot. */
enum {
	SEGMENT_SNAPSHOTS = 120,
	SEGMENT_TEXT_BYTES = 16 << 20,
	LARGE_SNAPSHOT_BYTES = 256 << 10,
};

struct writer {
	struct recording_header header;
	ZSTD_CCtx *zstd;
	struct json_writer text;
	uint64_t bytes_written;

	/* Of the open segment. */
	struct snapshot *latest; /* NULL when there is none */
	uint32_t crc;
	size_t snapshot_count;
	size_t text_bytes;
};

struct writer *writer_new(const struct recording_header *header)
{
	struct writer *writer = must_calloc(1, sizeof(*writer));

	writer->header = *header;
	writer->zstd = ZSTD_createCCtx();
	return writer;
}

static int compress_text(struct writer *writer, int file, ZSTD_EndDirective how)
{
	ZSTD_inBuffer input = { writer->text.text, writer->text.length, 0 };
	char bytes[16384];
	size_t left;
	int error;

	writer->text_bytes += writer->text.length;
	writer->text.length = 0;
	do {
		ZSTD_outBuffer output = { bytes, sizeof(bytes), 0 };

		left = ZSTD_compressStream2(writer->zstd, &output, &input, how);
		error = ZSTD_isError(left) ? ENOMEM : file_write_all(file, bytes, output.pos);
		writer->bytes_written += output.pos;
	} while (left && !error);
	return error;
}

int writer_end_segment(struct writer *writer, int file)
{
	if (!writer->latest)
		return 0;
	snapshot_release(writer->latest);
	writer->latest = NULL;
	return compress_text(writer, file, ZSTD_e_end);
}

/*
 * A usual node's lines are short enough for zstd's most thorough search, which saves a quarter;
 * a large node's would make it costly. Tables stay small: a line is like the one before it, and
 * little else is worth finding.
 */
static void choose_effort(ZSTD_CCtx *zstd, size_t snapshot_bytes)
{
	const bool is_large = snapshot_bytes > LARGE_SNAPSHOT_BYTES;

	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, is_large ? 6 : 18);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_windowLog, is_large ? 21 : 19);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_chainLog, 16);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_hashLog, 16);
}

static void begin_segment(struct writer *writer, const struct snapshot *first)
{
	struct recording_header *header = &writer->header;
	const size_t start = line_begin(&writer->text, "header");

	writer->crc = 0;
	writer->snapshot_count = 0;
	writer->text_bytes = 0;
	header->wall_ns = first->wall_ns;
	if (!header->run_started_ns)
		header->run_started_ns = first->wall_ns;
	codec_write(&writer->text, &recording_header_schema, header, NULL);
	line_end(&writer->text, start, &writer->crc);
}

static bool add_lines(struct writer *writer, const struct snapshot *snapshot, bool closes_window)
{
	struct json_writer *text = &writer->text;

	vec_each(event, &snapshot->events) {
		const size_t start = line_begin(text, "event");

		codec_write(text, &event_schema, event, NULL);
		line_end(text, start, &writer->crc);
	}

	const size_t start = line_begin(text, writer->latest ? "changes" : "snapshot");

	json_put_bool(text, "closes_window", closes_window);
	snapshot_write(text, snapshot, writer->latest);
	return line_end(text, start, &writer->crc);
}

int writer_add(struct writer *writer, int file, struct snapshot *snapshot, bool closes_window)
{
	if (!writer->zstd)
		return ENOMEM;
	if (writer->snapshot_count >= SEGMENT_SNAPSHOTS ||
	    writer->text_bytes >= SEGMENT_TEXT_BYTES) {
		const int error = writer_end_segment(writer, file);

		if (error)
			return error;
	}
	if (!writer->latest)
		begin_segment(writer, snapshot);
	if (!add_lines(writer, snapshot, closes_window))
		return EOVERFLOW;
	if (!writer->latest)
		choose_effort(writer->zstd, writer->text.length);
	snapshot_release(writer->latest);
	writer->latest = snapshot_retain(snapshot);
	writer->snapshot_count++;
	return compress_text(writer, file, ZSTD_e_flush);
}

uint64_t writer_bytes_written(const struct writer *writer)
{
	return writer->bytes_written;
}

void writer_free(struct writer *writer)
{
	header_free(&writer->header);
	ZSTD_freeCCtx(writer->zstd);
	json_writer_free(&writer->text);
	snapshot_release(writer->latest);
	free(writer);
}
