// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Lines of UTF-8 from a stream, whatever its encoding and line ends, without colour codes. */

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

enum text_encoding {
	ENCODING_UNDECIDED,
	ENCODING_UTF8,
	ENCODING_UTF16_LE,
	ENCODING_UTF16_BE
};

/* Start one as { .descriptor = descriptor }. */
struct line_reader {
	int descriptor;
	enum text_encoding encoding;
	uint64_t total;
	uint64_t number; /* of the line given last */
	char problem[96];

	VEC(char) text; /* decoded */
	size_t start;
	bool at_end;
	bool after_return;
	uint16_t units[2];
	size_t unit_count;
};

/* The next line, valid until the next call. NULL at the end, or with `problem` set. */
char *line_reader_next(struct line_reader *reader);
void line_reader_free(struct line_reader *reader);
