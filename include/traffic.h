// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

/* What kernel and user probes keep for each QP, and the maps that both kinds use. */

#include <linux/types.h>

#include "loss.h"
#include "operation.h"
#include "raw_event.h"

enum {
	/* Work that moves no payload. It completes in its turn, so it is queued all the same. */
	OP_NONE = OP_COUNT,
	QUEUE_DEPTH_LIMIT = 32768,
};

/* Which requests of a QP complete. */
enum signalling {
	SIGNALLING_UNKNOWN,
	SIGNALLING_FLAGGED,
	SIGNALLING_ALL,
	/* By a query. That is also what a driver that leaves the answer zeroed appears to say. */
	SIGNALLING_ALL_REPORTED,
};

struct op_totals {
	__u64 count;
	__u64 bytes;
	__u64 packets;
};

/* The signalled requests seen and not yet completed are `pending` from `head` up to `tail`. */
struct send_queue {
	__u64 since_ns; /* no post or poll has been missed since */
	__u64 head;
	__u64 tail;
	__u64 taken_until; /* beyond `head` while a request has overtaken an earlier one */
	__u64 active_ns;
	__u64 last_id;
	__u64 completed_post_ns; /* when the request that completed last was posted */
	__u8 aligned;            /* nothing outstanding is missing from it */
	__u8 has_last_id;
	__u8 ids_vary;
	__u8 ids_recur;    /* a request has had the id of the one before it */
	__u8 ids_repeat;   /* two outstanding requests had the same one */
	__u8 ambiguous;    /* completions go untimed because their ids tell nothing */
	__u16 next_number; /* of the next request, signalled or not */
};

/* Whoever makes one zeroes it and sets the fields up to `ops`. */
struct qp_traffic {
	__u64 serial;     /* names it in the other maps; 0 while it is being made */
	__u64 created_ns; /* nothing was posted before; 0 when unknown */
	__u8 mtu_shift;   /* log2 of the MTU; 0 when unknown */
	__u8 signalling;
	__u8 unique_ids; /* the owner is known never to reuse the id of an outstanding request */
	__u8 padding[5];
	struct op_totals ops[OP_COUNT];
	__u64 flushes;
	__u64 last_flush_ns;
	struct send_queue queue;
};

struct pending_key {
	__u64 serial;
	__u64 slot; /* a place in the queue; with unique ids, the id */
};

struct pending_request {
	__u64 id;
	__u64 posted_ns;
	__u32 bytes;
	__u16 operation;
	__u16 number;
};

enum histogram_kind {
	HISTOGRAM_LATENCY,
	HISTOGRAM_SIZE
};

struct histogram_key {
	__u64 serial;
	__u16 kind;
	__u16 operation;
	__u32 bucket;
};

struct histogram_value {
	__u64 count;
	__u64 sum;
	__u64 max;
};

struct event_allowance {
	__u64 second;
	__u64 used;
};

/* The one value of the `state` map, which user space maps into its memory. */
struct probe_state {
	__u64 slow_ns; /* a slower completion is an event; 0: none is */
	__u64 events;  /* whether events are wanted */
	__u64 lost[LOSS_COUNT];
	struct event_allowance allowances[RAW_EVENT_KIND_COUNT];
};
