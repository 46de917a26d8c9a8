// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Where the segments of a recording are. Only their headers are read to find them. */

#include "store/line.h"

struct recording_file {
	char *path;
	int copy; /* of what came through a pipe; else -1 */
};

/* It reaches to the next header that is whole, so it also holds whatever damage lies before it. */
struct segment {
	size_t file;
	uint64_t offset;
	uint64_t end;
	bool has_header; /* false for the damaged start of a file */
	uint64_t run_started_ns;
	uint64_t wall_ns;
	uint64_t interval_ns;
};

struct recording {
	VEC(struct recording_file) files;
	VEC(struct segment) segments;
	struct recording_header header; /* the first */
	bool has_several_runs;
};

/* `path` is a file, a flight recorder's folder, or "-". False after saying why. */
bool recording_open(struct recording *recording, const char *path);
/* Whether that is a folder, or a plain file that starts as a recording does. */
bool recording_is_at(const char *path);
/* A descriptor for the caller to close, or -1. */
int recording_open_file(const struct recording *recording, size_t file);
/* The last segment that starts at or before that time; else the first. */
size_t recording_segment_at(const struct recording *recording, uint64_t wall_ns);
void recording_close(struct recording *recording);
