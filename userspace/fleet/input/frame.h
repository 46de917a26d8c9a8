// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * Finds where a JSON object ends in lines that come one by one, and keeps only the members that
 * fleet reads. Those are a tenth of a report, and json-c would take too long over the rest.
 */

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

enum frame_status {
	FRAME_OPEN,
	FRAME_WHOLE,
	FRAME_BROKEN,
	FRAME_TOO_DEEP,
	FRAME_TOO_LARGE,
};

/* A zeroed one waits for its opening brace. */
struct frame {
	VEC(char) kept; /* terminated */
	size_t size;    /* of all that it has taken */
	size_t items;
	uint64_t lists; /* a bit for each open bracket, innermost lowest: set for [ */
	unsigned int depth;
	unsigned int skipping_at; /* the depth of the member being left out; 0: none */
	size_t member_start;
	char last; /* the last character outside strings and white space */
	bool in_string;
	bool in_key;
	bool escaped;
};

/* Takes text up to the object's end, and moves `text` past it. */
enum frame_status frame_take(struct frame *frame, const char **text);
/* Whether a line may be the next of an open object, rather than a message or a new report. */
bool frame_continues_with(const struct frame *frame, const char *line);
void frame_reset(struct frame *frame);
