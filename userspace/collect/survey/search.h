// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * Finds a field by its value. An offset counts only if it gives the right value in both of two
 * objects, which rules out a neighbour in memory, and a value that one holds by chance.
 */

#include <stddef.h>
#include <stdint.h>

#include "fields.h"

struct pair {
	uint64_t of[2];
};

#define BOTH(value) ((struct pair){ { (value), (value) } })

/* What lies `at` bytes from the field: these bits of a value, or, with no bits, a list's link. */
struct clue {
	struct pair value;
	uint64_t bits;
	int at;
};

struct search {
	uint32_t (*read)(void *context, uint64_t address);
	void *context;
	struct layout layout; /* NOT_OVERRIDDEN for what was not found */
	enum field missing;   /* the first of those; FIELD_COUNT while there is none */
};

void search_by_clues(struct search *search, enum field field, struct pair objects,
                     const struct clue *clues, size_t count);
void search_u32(struct search *search, enum field field, struct pair objects, struct pair value);
void search_u64(struct search *search, enum field field, struct pair objects, struct pair value);
/* Finds the pointer whose target has the value in its first `reach` bytes, and gives the targets.
 */
struct pair search_pointer(struct search *search, enum field field, struct pair objects,
                           struct clue within, size_t reach);
/* What the objects hold in a pointer that was found; zeros if it was not. */
struct pair search_read(const struct search *search, enum field field, struct pair objects);
