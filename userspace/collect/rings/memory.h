// SPDX-License-Identifier: Apache-2.0
#pragma once

/* A copy of part of one of a process's rings. It holds payload, so it is wiped and never dumped. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	LARGEST_RING_BYTES = 4 << 20
};

/* A ring has a power of two of entries. */
struct ring_place {
	uint64_t address;
	uint32_t entries;
	uint32_t entry_bytes;
};

/* Eight bytes whose change shows that a ring has moved. An address of 0 is none. */
struct ring_mark {
	uint64_t address;
	uint8_t bytes[8];
};

struct ring_memory {
	uint32_t pid;
	int error;     /* the errno of the last read that failed */
	uint8_t *copy; /* each entry is where the ring has it */
	size_t dirty_from, dirty_to;
};

/* These borrow and return the space for the copy. */
void ring_memory_begin(struct ring_memory *memory);
void ring_memory_end(struct ring_memory *memory);
/* Copies `count` entries from the one with the index `first`, round the ring's end. */
bool ring_memory_fetch(struct ring_memory *memory, const struct ring_place *place, uint32_t first,
                       uint32_t count);
/* Reads many marks in few calls. One that cannot be read loses its address. */
void ring_memory_peek(struct ring_memory *memory, struct ring_mark *marks, size_t count);

static inline size_t ring_offset(const struct ring_place *place, uint32_t index)
{
	return (size_t)(index & (place->entries - 1)) * place->entry_bytes;
}

/* The adapter's numbers are big-endian. */
static inline uint32_t ring_number(const uint8_t *bytes, size_t size)
{
	uint32_t number = 0;

	while (size--)
		number = number << 8 | *bytes++;
	return number;
}
