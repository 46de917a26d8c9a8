// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

/* Walks the chains of work requests that kernel consumers post. */

#include "kernel/qps.h"
#include "walk.h"

enum {
	SCATTER_STRETCH = 8,
	SCATTER_LIMIT = 512,
	SEND_SIGNALLED = 2,
	/* Room for a work request or a completion, up to the last field that is read. */
	COPY_WORDS = 6,
};

/* struct ib_sge, which user space and adapters share. */
struct scatter_entry {
	__u64 address;
	__u32 length;
	__u32 key;
};

struct walk {
	__u64 next;
	__u64 now;     /* 0 when requests are only counted */
	__u64 address; /* the request to find, or the queue that receives are posted to */
	__u64 last_id; /* of the signalled requests that were taken back */
	__u32 taken_back;
	__s32 sign;
};

SHARED_HASH(receives, struct receive_key, __u32);

/* These values of enum ib_wr_opcode are user space's too, and have not moved. */
static __always_inline __u32 operation_of(__u32 opcode)
{
	switch (opcode) {
	case 0:  /* RDMA_WRITE */
	case 1:  /* RDMA_WRITE_WITH_IMM */
	case 15: /* ATOMIC_WRITE */
		return OP_WRITE;
	case 2:  /* SEND */
	case 3:  /* SEND_WITH_IMM */
	case 9:  /* SEND_WITH_INV */
	case 10: /* LSO */
		return OP_SEND;
	case 4:  /* RDMA_READ */
	case 11: /* RDMA_READ_WITH_INV */
		return OP_READ;
	case 5:  /* ATOMIC_CMP_AND_SWP */
	case 6:  /* ATOMIC_FETCH_AND_ADD */
	case 12: /* MASKED_ATOMIC_CMP_AND_SWP */
	case 13: /* MASKED_ATOMIC_FETCH_AND_ADD */
		return OP_ATOMIC;
	default:
		return OP_NONE;
	}
}

/* One read serves up to a stretch of entries. A request's length fits 32 bits. */
__noinline int stretch_bytes(__u64 list, __u64 entries)
{
	struct scatter_entry copy[SCATTER_STRETCH] = { 0 };
	__u32 bytes = 0;

	if (entries > SCATTER_STRETCH)
		entries = SCATTER_STRETCH;
	if (bpf_probe_read_kernel(copy, entries * sizeof(copy[0]), (const void *)list))
		count_loss(LOSS_UNREADABLE);
	for (__u32 i = 0; i < SCATTER_STRETCH; i++)
		bytes += copy[i].length;
	return (int)bytes;
}

__noinline int scatter_bytes(__u64 list, __u32 entries)
{
	__u32 bytes = 0;

	if (entries > SCATTER_LIMIT)
		count_loss(LOSS_SCATTER_TRUNCATED);
	for (__u32 done = 0; done < SCATTER_LIMIT && done < entries; done += SCATTER_STRETCH)
		bytes += stretch_bytes(list + done * sizeof(struct scatter_entry), entries - done);
	return (int)bytes;
}

static __always_inline bool copy_request(__u64 copy[COPY_WORDS], __u32 size, struct walk *walk)
{
	if (!bpf_probe_read_kernel(copy, size, (const void *)walk->next))
		return true;
	count_loss(LOSS_UNREADABLE);
	walk->next = 0;
	return false;
}

__noinline int send_step(struct qp_traffic *qp, struct walk *walk)
{
	__u64 copy[COPY_WORDS] = { 0 };

	if (!qp || !walk || !copy_request(copy, offset_of_SEND_FLAGS() + sizeof(__u32), walk))
		return 0;

	struct request request = {
		.id = LOAD(__u64, copy, SEND_ID),
		.operation = operation_of(LOAD(__u32, copy, SEND_OPCODE)),
		.flagged = LOAD(__u32, copy, SEND_FLAGS) & SEND_SIGNALLED,
	};

	walk->next = LOAD(__u64, copy, SEND_NEXT);
	/* The scatter list of a registration or an invalidation is not even initialised. */
	if (request.operation != OP_NONE)
		request.bytes = (__u32)scatter_bytes(LOAD(__u64, copy, SEND_LIST),
		                                     LOAD(__u32, copy, SEND_ENTRIES));
	count_request(qp, request.operation, request.bytes, walk->sign);
	if (walk->now && walk->sign > 0) {
		time_request(qp, &request, walk->now);
	} else if (walk->now && untime_request(qp, &request)) {
		walk->taken_back++;
		walk->last_id = request.id;
	}
	return walk->next != 0;
}

__noinline int find_step(struct walk *walk)
{
	if (!walk || !walk->next || walk->next == walk->address)
		return 0;
	walk->next = READ(__u64, walk->next, SEND_NEXT);
	return 1;
}

__noinline int receive_step(struct walk *walk)
{
	__u64 copy[COPY_WORDS] = { 0 };

	if (!walk || !copy_request(copy, offset_of_RECEIVE_ENTRIES() + sizeof(__u32), walk))
		return 0;

	const struct receive_key key = { walk->address, LOAD(__u64, copy, RECEIVE_ID) };
	const __u32 bytes =
		scatter_bytes(LOAD(__u64, copy, RECEIVE_LIST), LOAD(__u32, copy, RECEIVE_ENTRIES));
	const __u32 *known = bpf_map_lookup_elem(&receives, &key);

	if (!known || *known != bytes)
		bpf_map_update_elem(&receives, &key, &bytes, BPF_ANY);
	walk->next = LOAD(__u64, copy, RECEIVE_NEXT);
	return walk->next != 0;
}

DEFINE_WALK(send, (struct qp_traffic * qp, struct walk *walk), (qp, walk))
DEFINE_WALK(find, (struct walk * walk), (walk))
DEFINE_WALK(receive, (struct walk * walk), (walk))
