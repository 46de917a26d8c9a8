// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

/*
 * Posts are counted as the call begins, so that a QP's packets are never behind its PSN, and
 * taken back as it returns if the provider refused them.
 */

#include "user/bindings.h"

enum {
	SCATTER_LIMIT = 64,
	SEND_SIGNALED = 2,
};

/* One call's way through its requests. */
struct posting {
	__u64 serial;
	__u64 timed_ns; /* 0 when it is not timed */
	__u64 next;     /* the address of a request; 0 at the end */
	__u64 refused;  /* when taking back: the first request to be, until it is reached */
	__u64 retracted;
	__u64 last_id;
	__u8 taking_back;
	__u8 receives;
	__u8 broken;    /* some request could not be read */
	__u8 unused[5]; /* early 5.15 refuses a global function's argument with unset padding */
};

/* enum ibv_wr_opcode, which parts from the kernel's at 11. */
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
	case 10: /* TSO */
		return OP_SEND;
	case 4:
		return OP_READ;
	case 5: /* ATOMIC_CMP_AND_SWP */
	case 6: /* ATOMIC_FETCH_AND_ADD */
		return OP_ATOMIC;
	default:
		return OP_NONE;
	}
}

/* Sets `total` and gives LOSS_COUNT, or gives the cause of the failure. */
__noinline int sum_pieces(__u64 list, __u64 count, __u64 *total)
{
	__u64 sum = 0;
	__u32 length;

	if (!total || count > SCATTER_LIMIT)
		return LOSS_SCATTER_TRUNCATED;
	for (__u64 i = 0; i < SCATTER_LIMIT && i < count; i++) {
		const __u64 at = list + i * USER_PIECE_SIZE + USER_PIECE_LENGTH_AT;

		if (bpf_probe_read_user(&length, sizeof(length), (const void *)at))
			return LOSS_UNREADABLE;
		sum += length;
	}
	*total = sum;
	return LOSS_COUNT;
}

static __always_inline void queue_request(struct probed_qp *qp, const struct posting *posting,
                                          struct request *request)
{
	struct send_queue *queue = &qp->traffic.queue;

	/* Ids that cycle faster than the queue drains meet the oldest one again. */
	if (!qp->ids_repeat && will_complete(&qp->traffic, request) &&
	    queue_holds(&qp->traffic, queue->head, request->id))
		qp->ids_repeat = queue->ids_repeat = true;
	time_request(&qp->traffic, request, posting->timed_ns);
}

__noinline int apply_request(struct posting *posting, struct request *request)
{
	struct probed_qp *qp = posting ? find_qp(posting->serial) : NULL;

	if (!qp || !request)
		return 0;

	const __s64 sign = posting->taking_back ? -1 : 1;

	if (posting->receives) {
		__sync_fetch_and_add(&qp->traffic.ops[OP_RECV].count, sign);
		return 0;
	}
	count_request(&qp->traffic, request->operation, request->bytes, sign);
	if (posting->timed_ns && !posting->taking_back) {
		queue_request(qp, posting, request);
	} else if (posting->timed_ns && untime_request(&qp->traffic, request)) {
		posting->retracted++;
		posting->last_id = request->id;
	}
	return 0;
}

/* The way back meets the same faults, which were counted on the way in. */
static __always_inline void break_posting(struct posting *posting, enum loss_cause cause)
{
	if (!posting->taking_back)
		count_loss(cause);
	posting->broken = true;
	posting->next = 0;
}

__noinline int follow_request(struct posting *posting)
{
	struct user_request theirs = { 0 };

	if (!posting)
		return 0;

	const __u64 address = posting->next;
	const __u32 size = posting->receives ? __builtin_offsetof(struct user_request, opcode)
	                                     : sizeof(theirs);

	if (bpf_probe_read_user(&theirs, size, (const void *)address)) {
		break_posting(posting, LOSS_UNREADABLE);
		return 0;
	}

	struct request request = { .id = theirs.wr_id,
		                   .operation = operation_of(theirs.opcode),
		                   .flagged = theirs.send_flags & SEND_SIGNALED };
	enum loss_cause fault = LOSS_COUNT;

	if (!posting->receives && request.operation != OP_NONE)
		fault = sum_pieces(theirs.sg_list, (__u32)theirs.num_sge, &request.bytes);
	if (fault == LOSS_UNREADABLE) {
		break_posting(posting, LOSS_UNREADABLE);
	} else if (fault != LOSS_COUNT) {
		break_posting(posting, LOSS_SCATTER_TRUNCATED);
	} else {
		posting->next = theirs.next;
		if (posting->refused == address)
			posting->refused = 0;
		if (!posting->refused)
			apply_request(posting, &request);
	}
	return 0;
}

__noinline int follow_some_requests(struct posting *posting)
{
	for (__u32 step = 0; step < WALK_STRETCH && posting && posting->next; step++)
		follow_request(posting);
	return 0;
}

static __always_inline void follow_chain(struct posting *posting)
{
	for (__u32 step = 0; step < WALK_STRETCHES && posting->next; step++)
		follow_some_requests(posting);
	if (posting->next)
		break_posting(posting, LOSS_CHAIN_TRUNCATED);
}

/* The provider's count is believed only while it rises exactly as posts are seen. */
static __always_inline void number_requests(struct probed_qp *qp, __u64 progress)
{
	struct send_queue *queue = &qp->traffic.queue;
	struct user_progress theirs;

	/* The count stands still until a batch is committed. */
	if (queue->aligned || !progress || qp->batch.count > 1 ||
	    bpf_probe_read_user(&theirs, sizeof(theirs), (const void *)progress))
		return;

	const bool agrees = queue->next_number == (__u16)theirs.posted;

	if (agrees != qp->numbered)
		queue_forget(queue);
	qp->numbered = agrees;
	queue->next_number = theirs.posted;
	if (agrees) {
		queue->ambiguous = false;
		queue_skip_to(&qp->traffic, theirs.reaped);
	}
}

/* Gets the QP's queue ready for a post. 0 when the post could never be timed. */
__noinline int prepare_queue(__u32 process, struct user_binding *binding, __u64 now)
{
	const struct user_process *gates = find_process(process);

	if (!binding || !gates)
		return 0;

	const __u64 polls_since_ns = gates->polls_since_ns;

	if (!polls_since_ns && (!binding->progress || gates->counts_posted_receives))
		return 0;

	struct probed_qp *qp = find_qp(binding->serial);
	const struct user_cq *cq = find_cq(process, binding->send_cq);

	if (!qp || !cq)
		return 0;

	const struct send_queue *queue = &qp->traffic.queue;

	watch_queue(qp, binding, cq, process, polls_since_ns);
	if (polls_since_ns)
		queue_note_reaped(&qp->traffic, cq->empty_ns);
	if (polls_since_ns && !queue->aligned && queue->head == queue->tail &&
	    now > queue->active_ns + QUIET_NS)
		qp->idle_ns = queue->active_ns + QUIET_NS;
	number_requests(qp, binding->progress);
	return 1;
}

__noinline int finish_posting(struct posting *posting)
{
	struct probed_qp *qp = posting && posting->timed_ns ? find_qp(posting->serial) : NULL;

	if (!qp)
		return 0;
	if (posting->broken) {
		queue_forget(&qp->traffic.queue);
		qp->idle_ns = 0;
	} else {
		queue_retract(&qp->traffic, posting->retracted, posting->last_id);
	}
	return 0;
}

static __always_inline struct request request_of(const struct user_staged_request *staged)
{
	return (struct request){ staged->id, staged->bytes, staged->operation, staged->flagged };
}

static __always_inline void clear_batch(struct user_batch *batch)
{
	batch->count = batch->committed = batch->overflowed = batch->awaits_data = 0;
}

__noinline int take_back_batch(__u64 serial)
{
	struct posting posting = { .serial = serial, .taking_back = true };
	struct probed_qp *qp = find_qp(serial);

	if (!qp)
		return 0;

	struct user_batch *batch = &qp->batch;

	for (__u32 i = 0; i < USER_BATCH_LIMIT && i + batch->awaits_data < batch->count; i++) {
		struct request request = request_of(&batch->requests[i]);

		posting.timed_ns = batch->requests[i].timed;
		apply_request(&posting, &request);
	}
	queue_retract(&qp->traffic, posting.retracted, posting.last_id);
	if (batch->overflowed) {
		count_loss(LOSS_CHAIN_TRUNCATED);
		queue_forget(&qp->traffic.queue);
	}
	clear_batch(batch);
	return 0;
}

static __always_inline void stage_request(struct user_batch *batch, __u32 role, __u64 object)
{
	if (batch->count >= USER_BATCH_LIMIT) {
		batch->count = 0;
		batch->overflowed = true;
	}

	struct user_staged_request *staged = &batch->requests[batch->count % USER_BATCH_LIMIT];
	__u32 flags = 0;

	read_user(&staged->id, sizeof(staged->id), object + layout.request_id_at);
	read_user(&flags, sizeof(flags), object + layout.request_flags_at);
	staged->operation = role == ROLE_BUILD_OTHER ? OP_NONE : role - ROLE_BUILD_SEND;
	staged->flagged = flags & SEND_SIGNALED;
	batch->count++;
	batch->awaits_data = true;
}
