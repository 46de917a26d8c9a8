// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * The lines of a recording. Each is an object with a "type", and ends with a checksum that
 * continues the one of the line before. zstd checks only whole frames, and the frame that
 * matters most, the last before a crash, is never whole.
 */

#include "model/identity.h"
#include "store/codec.h"

enum {
	RECORDING_VERSION = 1,
	MAX_LINE_BYTES = 32 << 20,
	MAX_HEADER_BYTES = 64 << 10,
	MAX_SELECTED = 256, /* processes, and jobs */
};

struct job_name {
	char name[64];
};

/* The first line of each segment. */
struct recording_header {
	char format[24];
	uint32_t version;
	char program_version[32];
	uint64_t run_started_ns; /* wall clock; it tells one run of `record` from another */
	uint64_t wall_ns;        /* of the segment's first snapshot */
	uint64_t interval_ns;
	bool lists_qps;
	VEC(struct process_id) selected_processes;
	VEC(struct job_name) selected_jobs;
};

extern const struct codec_schema recording_header_schema;

void header_init(struct recording_header *header, uint64_t interval_ns, bool lists_qps,
                 const struct selection *selection);
/* Of a later version, it reads the version alone. Free the header whatever the result. */
bool header_read(struct recording_header *header, const char *line, size_t length);
void header_free(struct recording_header *header);

/* Returns where the line starts, for line_end(). */
size_t line_begin(struct json_writer *json, const char *type);
/* False when the line is more than a reader would take. `crc` is 0 before a header. */
bool line_end(struct json_writer *json, size_t start, uint32_t *crc);

/* `line` lacks its newline. NULL when it is damaged; else it lies on the tape. */
const struct tape_value *line_parse(struct json_tape *tape, const char *line, size_t length,
                                    uint32_t *crc);
bool line_has_type(const struct tape_value *line, const char *type);
