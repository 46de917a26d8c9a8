// SPDX-License-Identifier: Apache-2.0
/* The input is a list of writes to a process's send ring, CQ and doorbell record, between looks. */

#include <unistd.h>

#include "base/numbers.h"
#include "collect/rings/queues.h"
#include "support/input.h"

enum {
	RING_BYTES = 1024,
	DOORBELL_AT = 2 * RING_BYTES,
	HEADER = 3, /* where, and how many bytes; none is a look */
};

static uint8_t memory[DOORBELL_AT + 8];

static void list_objects(struct queues *queues, uint8_t shape)
{
	const bool is_devx = shape & 1;
	const struct user_object objects[] = {
		{ .kind = is_devx ? OBJECT_DEVX_QP : OBJECT_VERBS_QP,
		  .number = 1,
		  .type = shape & 2 ? QP_UD : QP_RC,
		  .address = (uintptr_t)memory,
		  .length = RING_BYTES,
		  .doorbell = (uintptr_t)memory + DOORBELL_AT },
		{ .kind = shape & 2 ? OBJECT_DEVX_TARGET : OBJECT_DEVX_CQ, .number = 2 },
		{ .kind = OBJECT_READ_ONLY_MEMORY,
		  .address = (uintptr_t)memory,
		  .length = RING_BYTES },
		{ .kind = is_devx ? OBJECT_WRITABLE_MEMORY : OBJECT_VERBS_CQ,
		  .type = shape & 4 ? 128 : 64,
		  .address = (uintptr_t)memory + RING_BYTES,
		  .length = RING_BYTES },
	};
	object_list list = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(objects); i++)
		*vec_push(&list) = objects[i];
	queues_update(queues, &list);
	vec_free(&list);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct queues queues = { .memory.pid = (uint32_t)getpid() };
	owned_qp_list qps = { 0 };
	event_list events = { 0 };

	memset(memory, 0, sizeof(memory));
	list_objects(&queues, size ? data[0] : 0);
	for (size_t at = 1; at + HEADER <= size;) {
		const size_t to = (size_t)(data[at] << 8 | data[at + 1]) % sizeof(memory);
		const size_t count =
			min_u64(min_u64(data[at + 2], size - at - HEADER), sizeof(memory) - to);

		memcpy(memory + to, data + at + HEADER, count);
		at += HEADER + count;
		if (!count)
			queues_look(&queues, at * NS_PER_MS);
	}
	queues_report(&queues, &qps, &events);
	vec_free(&qps);
	vec_free(&events);
	queues_free(&queues);
	return 0;
}
