// SPDX-License-Identifier: Apache-2.0
#include "collect/rings/memory.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "base/lock.h"
#include "base/log.h"
#include "base/numbers.h"
#include "base/vec.h"

enum {
	MARKS_PER_CALL = 512
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VEC(uint8_t *) spare_copies;

void ring_memory_begin(struct ring_memory *memory)
{
	HOLD(&lock);
	memory->dirty_from = memory->dirty_to = 0;
	if (spare_copies.count) {
		memory->copy = spare_copies.items[--spare_copies.count];
		return;
	}
	memory->copy = mmap(NULL, LARGEST_RING_BYTES, PROT_READ | PROT_WRITE,
	                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory->copy == MAP_FAILED ||
	    madvise(memory->copy, LARGEST_RING_BYTES, MADV_DONTDUMP)) {
		log_line("out of memory");
		exit(1);
	}
}

void ring_memory_end(struct ring_memory *memory)
{
	explicit_bzero(memory->copy + memory->dirty_from, memory->dirty_to - memory->dirty_from);
	HOLD(&lock);
	*vec_push(&spare_copies) = memory->copy;
	memory->copy = NULL;
}

/* Unlike /proc/PID/mem, this call refuses a device's memory, where a read could have an effect. */
static size_t read_pieces(struct ring_memory *memory, const struct iovec *ours,
                          const struct iovec *theirs, size_t count)
{
	const ssize_t got = process_vm_readv((pid_t)memory->pid, ours, count, theirs, count, 0);

	memory->error = got < 0 ? errno : memory->error;
	return got < 0 ? 0 : (size_t)got;
}

static struct iovec piece_at(uint64_t address, size_t size)
{
	return (struct iovec){ (void *)(uintptr_t)address,
		               size }; // NOLINT(performance-no-int-to-ptr)
}

bool ring_memory_fetch(struct ring_memory *memory, const struct ring_place *place, uint32_t first,
                       uint32_t count)
{
	const size_t whole = (size_t)place->entries * place->entry_bytes;
	const size_t from = ring_offset(place, first);
	const size_t size = min_u64(count, place->entries) * place->entry_bytes;
	const size_t wrapped = excess_u64(from + size, whole);
	const struct iovec ours[] = { { memory->copy + from, size - wrapped },
		                      { memory->copy, wrapped } };
	const struct iovec theirs[] = { piece_at(place->address + from, size - wrapped),
		                        piece_at(place->address, wrapped) };

	memory->dirty_from = wrapped            ? 0
	                     : memory->dirty_to ? min_u64(memory->dirty_from, from)
	                                        : from;
	memory->dirty_to = max_u64(memory->dirty_to, from + size - wrapped);
	return read_pieces(memory, ours, theirs, wrapped ? 2 : 1) == size;
}

void ring_memory_peek(struct ring_memory *memory, struct ring_mark *marks, size_t count)
{
	struct ring_mark *asked[MARKS_PER_CALL];
	struct iovec ours[MARKS_PER_CALL], theirs[MARKS_PER_CALL];

	for (struct ring_mark *mark = marks; mark < marks + count;) {
		size_t pieces = 0;

		for (; mark < marks + count && pieces < MARKS_PER_CALL; mark++) {
			asked[pieces] = mark;
			ours[pieces] = (struct iovec){ mark->bytes, sizeof(mark->bytes) };
			theirs[pieces] = piece_at(mark->address, sizeof(mark->bytes));
			pieces += mark->address != 0;
		}

		const size_t got =
			pieces ? read_pieces(memory, ours, theirs, pieces) / sizeof(mark->bytes)
			       : 0;

		if (got < pieces) {
			asked[got]->address = 0;
			mark = asked[got] + 1;
		}
	}
}
