// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

/* Counts and times requests and completions, whether they were read from kernel or user memory. */

#include "bucket.h"
#include "queue.h"

enum {
	STATUS_SUCCESS = 0,
	STATUS_FLUSHED = 5,
};

struct request {
	__u64 id;
	__u64 bytes;
	__u32 operation; /* or OP_NONE */
	__u32 flagged;   /* it asks for a completion */
};

struct completion {
	__u64 id;
	__u64 polled_ns; /* 0 when the QP is not being timed */
	__u32 status;
	__u32 vendor_error;
	__u32 is_receive; /* never from the opcode of a failed completion, which is stale */
	__u32 bytes;      /* of a receive: its payload, or the size of its buffer if it failed */
};

SHARED_HASH(histograms, struct histogram_key, struct histogram_value);

/* `sign` is 1, or -1 to take back a request that the driver refused. */
static __always_inline void count_request(struct qp_traffic *qp, __u64 operation, __u64 bytes,
                                          __s64 sign)
{
	barrier_var(operation);
	if (operation >= OP_COUNT)
		return;

	struct op_totals *totals = &qp->ops[operation];
	const __u32 shift = qp->mtu_shift & 31;

	__sync_fetch_and_add(&totals->count, sign);
	__sync_fetch_and_add(&totals->bytes, sign * bytes);
	if (shift)
		__sync_fetch_and_add(&totals->packets,
		                     sign * (bytes ? ((bytes - 1) >> shift) + 1 : 1));
}

__noinline int histogram_note(__u64 serial, __u32 kind, __u32 operation, __u64 value, __s64 sign)
{
	const struct histogram_key key = { serial, kind, operation, bucket_of(value) };
	struct histogram_value *bucket = bpf_map_lookup_elem(&histograms, &key);

	if (!bucket && sign > 0) {
		const struct histogram_value empty = { 0 };

		bpf_map_update_elem(&histograms, &key, &empty, BPF_NOEXIST);
		bucket = bpf_map_lookup_elem(&histograms, &key);
		if (!bucket)
			count_loss(LOSS_MAP_FULL);
	}
	if (!bucket)
		return 0;
	if (bucket->max < value)
		bucket->max = value;
	__sync_fetch_and_add(&bucket->sum, sign * value);
	__sync_fetch_and_add(&bucket->count, sign);
	return 0;
}

static __always_inline bool will_complete(const struct qp_traffic *qp,
                                          const struct request *request)
{
	return request->flagged || qp->signalling >= SIGNALLING_ALL;
}

/* Notes a request's size, and queues it if it will complete. queue_watch() comes first. */
__noinline int time_request(struct qp_traffic *qp, struct request *request, __u64 now)
{
	if (!qp || !request || !qp->serial)
		return 0;
	if (request->operation < OP_COUNT)
		histogram_note(qp->serial, HISTOGRAM_SIZE, request->operation, request->bytes, 1);
	/* A QP that completes everything has no use for the flag, so the report was wrong. */
	if (request->flagged && qp->signalling == SIGNALLING_ALL_REPORTED) {
		qp->signalling = SIGNALLING_UNKNOWN;
		if (qp->queue.head != qp->queue.tail)
			queue_forget(&qp->queue);
	}
	qp->queue.active_ns = now;

	const __u16 number = qp->queue.next_number++;

	if (will_complete(qp, request)) {
		const struct pending_request entry = { request->id, now, request->bytes,
			                               request->operation, number };

		queue_push(qp, &entry);
	} else if (qp->signalling == SIGNALLING_UNKNOWN) {
		qp->queue.aligned = false;
	}
	return 0;
}

/* Undoes time_request() for a refused request. Pass the sum of the results to queue_retract(). */
__noinline int untime_request(struct qp_traffic *qp, struct request *request)
{
	if (!qp || !request || !qp->serial)
		return 0;
	if (request->operation < OP_COUNT)
		histogram_note(qp->serial, HISTOGRAM_SIZE, request->operation, request->bytes, -1);
	if (!will_complete(qp, request))
		return 0;
	if (qp->unique_ids)
		queue_drop(qp, request->id);
	return 1;
}

static __always_inline void describe_request(struct raw_event *event,
                                             const struct pending_request *request, __u64 now)
{
	event->latency_ns = now - request->posted_ns;
	event->operation = request->operation;
	event->bytes = request->bytes;
	event->has |= RAW_HAS_LATENCY;
	if (request->operation < OP_COUNT)
		event->has |= RAW_HAS_OPERATION | RAW_HAS_BYTES;
}

__noinline int account_failure(struct qp_traffic *qp, struct completion *completion)
{
	struct pending_request request = { 0 };

	if (!qp || !completion)
		return 0;

	const bool sent = completion->polled_ns && queue_take(qp, completion->id, &request);

	/* All that is outstanding is flushed now, unsignalled requests and receives too. */
	queue_forget(&qp->queue);
	qp->queue.ambiguous = false;
	if (completion->status == STATUS_FLUSHED) {
		qp->last_flush_ns = bpf_ktime_get_ns();
		__sync_fetch_and_add(&qp->flushes, 1);
		return 0;
	}

	struct raw_event *event = event_begin(RAW_COMPLETION_ERROR, qp->serial);

	if (!event)
		return 0;
	event->status = (__s32)completion->status;
	event->vendor_error = completion->vendor_error;
	if (sent && !completion->is_receive) {
		describe_request(event, &request, completion->polled_ns);
	} else if (!sent && completion->is_receive) {
		event->operation = OP_RECV;
		event->bytes = completion->bytes;
		event->has = RAW_HAS_OPERATION | RAW_HAS_BYTES;
	}
	event_send(event);
	return 0;
}

__noinline int time_completion(struct qp_traffic *qp, __u64 id, __u64 now)
{
	const struct probe_state *shared = shared_value(&state);
	struct pending_request request = { 0 };

	if (!qp || !shared)
		return 0;
	qp->queue.active_ns = now;
	if (!queue_take(qp, id, &request) || request.posted_ns > now) {
		count_loss(LOSS_UNMATCHED_COMPLETIONS);
		return 0;
	}
	if (request.operation >= OP_COUNT)
		return 0;

	const __u64 latency = now - request.posted_ns;

	histogram_note(qp->serial, HISTOGRAM_LATENCY, request.operation, latency, 1);
	if (shared->slow_ns && latency > shared->slow_ns) {
		struct raw_event *event = event_begin(RAW_COMPLETION_SLOW, qp->serial);

		if (event) {
			describe_request(event, &request, now);
			event_send(event);
		}
	}
	return 0;
}

/* Counts a receive, times a request or reports a failure. If timed, queue_watch() comes first. */
static __always_inline void account_completion(struct qp_traffic *qp, struct completion *completion)
{
	if (completion->status != STATUS_SUCCESS)
		account_failure(qp, completion);
	else if (completion->is_receive)
		count_request(qp, OP_RECV, completion->bytes, 1);
	else if (completion->polled_ns)
		time_completion(qp, completion->id, completion->polled_ns);
}
