// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * A JSON text as one array of values, each followed by those inside it. A day's recording has 10^8
 * values, and json-c's allocation and hash table for each would take most of the time to read it.
 */

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

enum tape_kind {
	TAPE_NULL,
	TAPE_BOOL,
	TAPE_INTEGER, /* modulo 2^64 */
	TAPE_FRACTION,
	TAPE_STRING,
	TAPE_ARRAY,
	TAPE_OBJECT,
};

struct tape_value {
	enum tape_kind kind;
	uint32_t span;   /* this value and all inside it */
	const char *key; /* empty outside an object */
	union {
		uint64_t integer; /* also a boolean */
		const char *string;
		size_t count; /* of the values directly inside */
	};
};

/* A zeroed one is ready, and can be used again. */
struct json_tape {
	VEC(struct tape_value) values;
	char *strings;
	size_t strings_size;
};

/* NULL when it is no JSON. The result holds until the tape's next use. */
const struct tape_value *tape_parse(struct json_tape *tape, const char *text, size_t length);
void tape_free(struct json_tape *tape);

#define tape_each(inner, outer)                                                                    \
	for (const struct tape_value *inner = (outer) + 1; inner < (outer) + (outer)->span;        \
	     inner += inner->span)

static inline bool tape_is(const struct tape_value *value, enum tape_kind kind)
{
	return value && value->kind == kind;
}

/* NULL when there is none, as in what is no object. */
const struct tape_value *tape_member(const struct tape_value *object, const char *key);
