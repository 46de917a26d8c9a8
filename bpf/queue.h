// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

/*
 * Matches completions to posts. A QP completes its signalled requests in order, so the match is
 * certain while the queue is aligned: while it holds all that is outstanding. It is aligned from
 * the QP's creation, once the QP has drained, once a distinct id has matched, or by the provider's
 * own count.
 *
 * Functions that are not static are verified once, on their own, however often a loop calls them.
 * The verifier then takes their pointers for possibly NULL.
 */

#include "state.h"

/* A QP has drained when it is this long without a post or a completion. */
#define QUIET_NS 200000000ULL

enum {
	/* How far from the head an id is looked for. */
	QUEUE_SEARCH = 32,
	/* More than a poll or a chain usually holds. */
	QUEUE_SKIP = 128,
	/* Posts are seen before the driver's lock orders them, so one can overtake a few others. */
	QUEUE_OVERTAKE = 16,
};

SHARED_HASH(pending, struct pending_key, struct pending_request);

/* User space removes the entries left behind the head. */
static __always_inline void queue_forget(struct send_queue *queue)
{
	queue->head = queue->tail;
	queue->aligned = false;
	queue->has_last_id = false;
	queue->ids_vary = false;
	queue->ids_repeat = false;
}

/*
 * Comes before the timing of each post or poll call. Every post and poll of the QP has been seen
 * from `since_ns` on; when that changes, what the queue holds no longer counts.
 */
static __always_inline void queue_watch(struct qp_traffic *qp, __u64 since_ns)
{
	struct send_queue *queue = &qp->queue;

	if (queue->since_ns == since_ns)
		return;
	queue_forget(queue);
	queue->aligned = !queue->since_ns && qp->created_ns >= since_ns;
	queue->since_ns = since_ns;
	queue->active_ns = since_ns;
}

/* Comes before a post, with a time at which the send CQ was known to be empty. */
static __always_inline void queue_note_reaped(struct qp_traffic *qp, __u64 reaped_ns)
{
	struct send_queue *queue = &qp->queue;

	if (!queue->aligned && queue->head == queue->tail &&
	    reaped_ns > queue->active_ns + QUIET_NS)
		queue->aligned = true;
}

static __always_inline void queue_push(struct qp_traffic *qp, const struct pending_request *request)
{
	struct send_queue *queue = &qp->queue;
	struct pending_key key = { qp->serial, request->id };

	if (!qp->unique_ids) {
		if (queue->tail - queue->head >= QUEUE_DEPTH_LIMIT)
			queue_forget(queue);
		if (queue->has_last_id && queue->last_id != request->id) {
			queue->ids_vary = true;
		} else if (queue->has_last_id) {
			queue->ids_recur = true;
			queue->ids_repeat |= queue->head != queue->tail;
		}
		queue->last_id = request->id;
		queue->has_last_id = true;
		key.slot = __sync_fetch_and_add(&queue->tail, 1);
	}
	if (bpf_map_update_elem(&pending, &key, request, BPF_ANY)) {
		count_loss(LOSS_MAP_FULL);
		queue_forget(queue);
	}
}

/*
 * Takes back the last `count` requests, which the driver refused; the very last had `last_id`.
 * With unique ids, queue_drop() each instead.
 */
static __always_inline void queue_retract(struct qp_traffic *qp, __u64 count, __u64 last_id)
{
	struct send_queue *queue = &qp->queue;
	const __u64 tail = queue->tail;

	if (!count || qp->unique_ids)
		return;
	if (tail - queue->head < count || queue->last_id != last_id ||
	    __sync_val_compare_and_swap(&queue->tail, tail, tail - count) != tail)
		queue_forget(queue);
}

static __always_inline struct pending_request *queue_at(const struct qp_traffic *qp, __u64 slot)
{
	const struct pending_key key = { qp->serial, slot };

	return bpf_map_lookup_elem(&pending, &key);
}

/* Of two CPUs that drop the same entry, one gets true. */
static __always_inline bool queue_drop(const struct qp_traffic *qp, __u64 slot)
{
	const struct pending_key key = { qp->serial, slot };

	return !bpf_map_delete_elem(&pending, &key);
}

/* 1 when the request at `slot` is outstanding and has this id. */
__noinline int queue_holds(struct qp_traffic *qp, __u64 slot, __u64 id)
{
	if (!qp || slot >= qp->queue.tail)
		return 0;

	const struct pending_request *request = queue_at(qp, slot);

	return request && request->id == id;
}

/* A bit for each of the first requests that has this id. */
static __always_inline __u32 queue_search(struct qp_traffic *qp, __u64 head, __u64 id)
{
	__u32 found = 0;

	for (__u32 place = 0; place < QUEUE_SEARCH; place++)
		found |= (__u32)queue_holds(qp, head + place, id) << place;
	return found;
}

/* Moves the head over what completed out of turn, and over what has been overtaken too often. */
__noinline int queue_close_gaps(struct qp_traffic *qp)
{
	if (!qp)
		return 0;
	for (__u32 step = 0; step < QUEUE_SEARCH; step++) {
		const __u64 head = qp->queue.head;

		if (head >= qp->queue.taken_until ||
		    (qp->queue.taken_until - head <= QUEUE_OVERTAKE && queue_at(qp, head)))
			break;
		qp->queue.head = head + 1;
	}
	return 0;
}

/* Drops some of the requests numbered before this one. 1 when that one is then the oldest. */
__noinline int queue_skip_to(struct qp_traffic *qp, __u32 number)
{
	for (__u32 step = 0; qp && step < QUEUE_SKIP; step++) {
		const __u64 head = qp->queue.head;
		const struct pending_request *oldest = queue_at(qp, head);

		if (!oldest || head == qp->queue.tail || (__s16)(oldest->number - number) > 0)
			break;
		if (oldest->number == (__u16)number)
			return 1;
		if (queue_drop(qp, head))
			qp->queue.head = head + 1;
	}
	return 0;
}

static __always_inline __u32 lowest_bit(__u32 bits)
{
	const __u32 below = (bits & -bits) - 1;
	const __u32 pairs = below - ((below >> 1) & 0x55555555);
	const __u32 nibbles = (pairs & 0x33333333) + ((pairs >> 2) & 0x33333333);

	return (((nibbles + (nibbles >> 4)) & 0x0f0f0f0f) * 0x01010101) >> 24;
}

/* How far from the head the request with this id is; negative when that is not certain. */
__noinline int queue_place(struct qp_traffic *qp, __u64 id)
{
	if (!qp)
		return -1;

	struct send_queue *queue = &qp->queue;
	const __u64 head = queue->head;

	if (queue->aligned && head >= queue->taken_until && queue_holds(qp, head, id))
		return 0;

	const __u32 found = head == queue->tail ? 0 : queue_search(qp, head, id);
	const bool several = found & (found - 1);

	if (queue->aligned) {
		if (found && !several)
			return (int)lowest_bit(found);
		queue_forget(queue);
		return -1;
	}
	if (several)
		queue->ids_repeat = true;
	/* Any but the first would have been posted before the probes. */
	if (!(found & 1))
		return -1;
	/* An id that recurs is a slot only if it differs from another that is outstanding. */
	if (queue->ids_vary && !queue->ids_repeat &&
	    (!queue->ids_recur || queue->tail - head > 1)) {
		queue->aligned = true;
		return 0;
	}
	queue->ambiguous = true;
	if (queue_drop(qp, head))
		queue->head = head + 1;
	return -1;
}

/* Takes out the request that a completion belongs to. 0 when that is not certain. */
__noinline int queue_take(struct qp_traffic *qp, __u64 id, struct pending_request *taken)
{
	__u64 slot = id;

	if (!qp || !taken)
		return 0;
	if (!qp->unique_ids) {
		const int place = queue_place(qp, id);

		if (place < 0)
			return 0;
		slot = qp->queue.head + place;
	}

	const struct pending_request *request = queue_at(qp, slot);

	if (!request)
		return 0;
	*taken = *request;
	if (!queue_drop(qp, slot) || taken->id != id)
		return 0;
	qp->queue.completed_post_ns = taken->posted_ns;
	qp->queue.ambiguous = false;
	if (!qp->unique_ids) {
		if (qp->queue.taken_until <= slot)
			qp->queue.taken_until = slot + 1;
		queue_close_gaps(qp);
	}
	return 1;
}
