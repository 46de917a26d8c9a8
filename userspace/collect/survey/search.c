// SPDX-License-Identifier: Apache-2.0
#include "collect/survey/search.h"

#include <stdbool.h>

#include "probe/layout.h"

enum {
	/* Beyond the largest, which is an ib_device with the start of its driver's. */
	OBJECT_REACH = 16384,
};

static uint64_t read_u64(const struct search *search, uint64_t address)
{
	const uint64_t low = search->read(search->context, address);

	return low | (uint64_t)search->read(search->context, address + 4) << 32;
}

static bool is_in_kernel(uint64_t address)
{
	return address >> 63 && address % sizeof(uint64_t) == 0;
}

static bool is_link(const struct search *search, uint64_t address)
{
	const uint64_t next = read_u64(search, address);

	return is_in_kernel(next) && read_u64(search, next + sizeof(next)) == address;
}

static bool holds(const struct search *search, struct pair objects, int offset,
                  const struct clue *clues, size_t count)
{
	for (size_t which = 0; which < 2; which++) {
		for (const struct clue *clue = clues; clue < clues + count; clue++) {
			const uint64_t address = objects.of[which] + (uint64_t)(offset + clue->at);

			if (clue->bits ? (read_u64(search, address) ^ clue->value.of[which]) &
			                         clue->bits
			               : !is_link(search, address))
				return false;
		}
	}
	return true;
}

/* The first, since a driver's structure starts with ib_core's, and may repeat its values. */
static int first_offset(const struct search *search, struct pair objects, size_t reach,
                        const struct clue *clues, size_t count)
{
	for (int offset = 0;
	     is_in_kernel(objects.of[0]) && is_in_kernel(objects.of[1]) && offset < (int)reach;
	     offset += 4) {
		if (holds(search, objects, offset, clues, count))
			return offset;
	}
	return NOT_OVERRIDDEN;
}

static struct pair pointers_at(const struct search *search, struct pair objects, int offset)
{
	return (struct pair){ { read_u64(search, objects.of[0] + (uint64_t)offset),
		                read_u64(search, objects.of[1] + (uint64_t)offset) } };
}

/* What is kept is the offset that the probes will use, so that is the one to verify. */
static void keep(struct search *search, enum field field, struct pair objects, int offset,
                 const struct clue *clues, size_t count)
{
	const int used = offset + layout_forced_shift(field);

	if (offset != NOT_OVERRIDDEN && holds(search, objects, used, clues, count))
		search->layout.offsets[field] = used;
	else if (search->missing == FIELD_COUNT)
		search->missing = field;
}

void search_by_clues(struct search *search, enum field field, struct pair objects,
                     const struct clue *clues, size_t count)
{
	keep(search, field, objects, first_offset(search, objects, OBJECT_REACH, clues, count),
	     clues, count);
}

void search_u32(struct search *search, enum field field, struct pair objects, struct pair value)
{
	search_by_clues(search, field, objects, &(struct clue){ value, UINT32_MAX, 0 }, 1);
}

void search_u64(struct search *search, enum field field, struct pair objects, struct pair value)
{
	search_by_clues(search, field, objects, &(struct clue){ value, UINT64_MAX, 0 }, 1);
}

struct pair search_pointer(struct search *search, enum field field, struct pair objects,
                           struct clue within, size_t reach)
{
	for (int offset = 0; is_in_kernel(objects.of[0]) && offset < OBJECT_REACH; offset += 8) {
		const struct pair targets = pointers_at(search, objects, offset);

		/* A list leads into the middle of an object, from where `reach` covers the next. */
		if (is_link(search, objects.of[0] + (uint64_t)offset)) {
			offset += 8;
		} else if (first_offset(search, targets, reach, &within, 1) != NOT_OVERRIDDEN) {
			keep(search, field, objects, offset,
			     &(struct clue){ targets, UINT64_MAX, 0 }, 1);
			return targets;
		}
	}
	keep(search, field, objects, NOT_OVERRIDDEN, NULL, 0);
	return BOTH(0);
}

struct pair search_read(const struct search *search, enum field field, struct pair objects)
{
	const int offset = search->layout.offsets[field];

	return offset == NOT_OVERRIDDEN ? BOTH(0) : pointers_at(search, objects, offset);
}
