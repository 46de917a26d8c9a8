// SPDX-License-Identifier: Apache-2.0
#include "store/line.h"

#include <inttypes.h>
#include <zlib.h>

#include "base/text.h"
#include "store/schemas.h"

#define FORMAT_NAME "ibtrace-recording"
#define CRC_KEY     ",\"crc\":"

enum {
	MAX_VALUES = 5 << 20 /* of a line; each takes 24 bytes on the tape */
};

#define CODEC_TYPE job_name
CODEC_SCHEMA(job_name, static, (), CODEC_TEXT(name));
#undef CODEC_TYPE

#define CODEC_TYPE recording_header
CODEC_SCHEMA(recording_header, , (), CODEC_TEXT(format), CODEC_NUMBER(version),
             CODEC_TEXT(program_version), CODEC_NUMBER(run_started_ns), CODEC_NUMBER(wall_ns),
             CODEC_NUMBER(interval_ns), CODEC_BOOL(lists_qps),
             CODEC_LIST(selected_processes, &process_id_schema, MAX_SELECTED),
             CODEC_LIST(selected_jobs, &job_name_schema, MAX_SELECTED));
#undef CODEC_TYPE

void header_init(struct recording_header *header, uint64_t interval_ns, bool lists_qps,
                 const struct selection *selection)
{
	*header = (struct recording_header){
		.format = FORMAT_NAME,
		.version = RECORDING_VERSION,
		.program_version = IBTRACE_VERSION,
		.interval_ns = interval_ns,
		.lists_qps = lists_qps,
	};
	/* Snapshots hold every consumer, so a selection too long to keep hides nothing. */
	if (selection->processes.count + selection->jobs.count > MAX_SELECTED / 2)
		return;
	vec_copy(&header->selected_processes, &selection->processes);
	vec_each(job, &selection->jobs) {
		struct job_name *kept = vec_push(&header->selected_jobs);

		TEXT_COPY(kept->name, *job);
	}
}

bool header_read(struct recording_header *header, const char *line, size_t length)
{
	uint32_t crc = 0;
	size_t budget = MAX_HEADER_BYTES;
	struct json_tape tape = { 0 };
	const struct tape_value *source = line_parse(&tape, line, length, &crc);

	*header = (struct recording_header){ 0 };

	const bool is_read = line_has_type(source, "header") &&
	                     codec_read(&recording_header_schema, header, NULL, source, &budget);

	tape_free(&tape);
	return text_equal(header->format, FORMAT_NAME) &&
	       (header->version > RECORDING_VERSION || (is_read && header->version));
}

void header_free(struct recording_header *header)
{
	vec_free(&header->selected_processes);
	vec_free(&header->selected_jobs);
}

static bool is_within_limits(const char *line, size_t length)
{
	size_t values = 0;

	for (size_t i = 0; length > MAX_VALUES && i < length; i++)
		values += line[i] == '{' || line[i] == '[' || line[i] == ',';
	return length < MAX_LINE_BYTES && values <= MAX_VALUES;
}

static uint32_t checksum(uint32_t before, const char *text, size_t length)
{
	return (uint32_t)crc32_z(before, (const unsigned char *)text, length);
}

size_t line_begin(struct json_writer *json, const char *type)
{
	const size_t start = json->length;

	json_begin_object(json, NULL);
	json_put_string(json, "type", type);
	return start;
}

bool line_end(struct json_writer *json, size_t start, uint32_t *crc)
{
	*crc = checksum(*crc, json->text + start, json->length - start);
	json_put_u64(json, "crc", *crc);
	json_end_object(json);
	json_end_line(json);
	return is_within_limits(json->text + start, json->length - start);
}

static bool has_checksum(const char *line, size_t length, uint32_t *crc)
{
	const char *comma = memrchr(line, ',', length);
	char expected[sizeof(CRC_KEY "4294967295}")];

	if (!comma)
		return false;

	const size_t covered = (size_t)(comma - line);

	*crc = checksum(*crc, line, covered);
	TEXT_FORMAT(expected, CRC_KEY "%" PRIu32 "}", *crc);
	return length - covered == strlen(expected) && !memcmp(comma, expected, length - covered);
}

const struct tape_value *line_parse(struct json_tape *tape, const char *line, size_t length,
                                    uint32_t *crc)
{
	return has_checksum(line, length, crc) && is_within_limits(line, length)
	               ? tape_parse(tape, line, length)
	               : NULL;
}

bool line_has_type(const struct tape_value *line, const char *type)
{
	const struct tape_value *value = tape_member(line, "type");

	return tape_is(value, TAPE_STRING) && text_equal(value->string, type);
}
