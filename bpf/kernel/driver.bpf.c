// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

/* A driver's post and poll functions. The loader makes one instance for each driver. */

#include "kernel/chain.h"

enum {
	/* Requests that fentry counts with plain loads, before it turns to the general walk. */
	DIRECT_REQUESTS = 3,
	OPCODE_RECEIVE = 1 << 7,
	/* A datagram's buffer starts with room for a route header, which its length includes. */
	ROUTE_HEADER_BYTES = 40,
};

struct poll {
	__u64 cq;
	__u64 next;
	__u64 now;
	__u32 left;
	__u32 unused; /* early 5.15 refuses a global function's argument with unset padding */
};

/* mlx5 posts a GSI request again on a hidden QP, where it is counted. UMR work has no payload. */
static __always_inline bool is_passed_over(const struct kernel_qp *qp,
                                           const struct kernel_state *shared)
{
	return config.hides_qps && !shared->type_is_wrong &&
	       (qp->type == RAW_TYPE_GSI || qp->type == RAW_TYPE_MLX5_UMR);
}

/* NULL when its work is not to be counted. */
static __always_inline struct kernel_qp *counted(struct kernel_qp *qp,
                                                 const struct kernel_state *shared)
{
	if (!qp || is_passed_over(qp, shared))
		return NULL;
	if (!qp->hooked) {
		qp->driver_id = config.driver_id;
		qp->hooked = true;
	}
	return qp;
}

/* Kernel consumers reap on interrupts, so quiet means drained. mlx5 can say so for certain. */
static __always_inline __u64 reaped_ns(__u64 address, __u64 now)
{
	if (!HAS_FIELD(MLX5_POSTED) || !HAS_FIELD(MLX5_COMPLETED))
		return now;
	return READ(__u32, address, MLX5_POSTED) == READ(__u32, address, MLX5_COMPLETED) ? ~0ULL
	                                                                                 : 0;
}

/* At the entry: once the doorbell has rung, another CPU can complete a request and reuse it. */
static __always_inline void on_post(__u64 address, struct walk *walk)
{
	const struct kernel_state *shared = shared_value(&kernel_state);
	struct kernel_qp *qp = shared ? counted(find_or_add_qp(address), shared) : NULL;

	if (!qp)
		return;

	const __u64 since_ns = shared->timing_since_ns;

	if (since_ns) {
		walk->now = bpf_ktime_get_ns();
		queue_watch(&qp->traffic, since_ns);
		if (!qp->traffic.queue.aligned)
			queue_note_reaped(&qp->traffic, reaped_ns(address, walk->now));
	}
	send_walk(&qp->traffic, walk);
}

/* Counts the first requests that have at most one scatter entry, and gives the rest. */
static __always_inline const void *count_directly(struct qp_traffic *qp, const void *request)
{
#pragma unroll
	for (__u32 i = 0; i < DIRECT_REQUESTS; i++) {
		const __u32 operation = operation_of(LOAD(__u32, request, SEND_OPCODE));

		if (operation != OP_NONE) {
			const __u32 entries = LOAD(__u32, request, SEND_ENTRIES);
			const struct scatter_entry *list = LOAD(void *, request, SEND_LIST);

			if (entries > 1)
				break;
			count_request(qp, operation, entries ? list->length : 0, 1);
		}
		request = LOAD(void *, request, SEND_NEXT);
		if (!request)
			break;
	}
	return request;
}

/* A post without a request is an application ringing Soft-RoCE's doorbell. */
PROGRAM(fentry, post_send, __u64 *context)
{
	const struct kernel_state *shared = shared_value(&kernel_state);
	const void *request = (const void *)context[1];

	if (!request || !shared)
		return 0;
	if (!shared->timing_since_ns) {
		struct kernel_qp *qp = counted(find_qp(context[0]), shared);

		if (qp)
			request = count_directly(&qp->traffic, request);
		if (!request)
			return 0;
	}

	struct walk walk = { .next = (__u64)request, .sign = 1 };
	__u64 address;

	bpf_probe_read_kernel(&address, sizeof(address), context);
	on_post(address, &walk);
	return 0;
}

PROGRAM(kprobe, post_send, struct pt_regs *registers)
{
	struct call call = { 0 };
	struct walk walk = { .next = PT_REGS_PARM2(registers), .sign = 1 };

	if (!walk.next)
		return 0;
	call_save(&call, registers, HOOK_post_send);
	on_post(call.arguments[0], &walk);
	return 0;
}

/*
 * The requests from *bad_wr on were not posted, and are still the caller's. A driver that refuses
 * the whole chain may leave *bad_wr unset, so it counts only if it is in the chain.
 */
static __always_inline void on_refused_post(const struct call *call)
{
	const struct kernel_state *shared = shared_value(&kernel_state);
	struct kernel_qp *qp = shared ? counted(find_qp(call->arguments[0]), shared) : NULL;
	struct walk walk = { .next = call->arguments[1], .sign = -1 };

	if (!qp || !walk.next)
		return;
	bpf_probe_read_kernel(&walk.address, sizeof(walk.address),
	                      (const void *)call->arguments[2]);
	find_walk(&walk);
	if (!walk.next)
		walk.next = call->arguments[1];
	walk.now = shared->timing_since_ns;
	send_walk(&qp->traffic, &walk);
	queue_retract(&qp->traffic, walk.taken_back, walk.last_id);
}

RETURN_PROGRAMS(post_send, IS_NOT_ZERO, on_refused_post)

/* A posted receive is a buffer, not traffic. It is noted only to explain a failed completion. */
static __always_inline void on_post_receive(const struct call *call)
{
	struct walk walk = { .next = call->arguments[1], .address = call->arguments[0] };

	if (walk.next)
		receive_walk(&walk);
}

ON_ENTRY(post_recv, on_post_receive)
ON_ENTRY(post_srq_recv, on_post_receive)

__noinline int recognise_receive(struct completion *completion, __u64 address)
{
	if (!completion)
		return 0;

	const __u64 shared_queue = READ(__u64, address, QP_SRQ);
	const struct receive_key key = { shared_queue ? shared_queue : address, completion->id };
	const __u32 *bytes = bpf_map_lookup_elem(&receives, &key);

	completion->is_receive = bytes != NULL;
	completion->bytes = bytes ? *bytes : 0;
	return 0;
}

/* A QP that no probe has met must at least be on the CQ's device. */
__noinline int add_polled_qp(__u64 address, __u64 cq)
{
	if (READ(__u64, address, QP_DEVICE) == READ(__u64, cq, CQ_DEVICE))
		add_qp(address, 0);
	else
		count_loss(LOSS_UNREADABLE);
	return 0;
}

/* mlx5 leaves byte_len stale but for receives, and the opcode too when the completion failed. */
__noinline int poll_step(struct poll *poll)
{
	const struct kernel_state *shared = shared_value(&kernel_state);
	__u64 copy[COPY_WORDS] = { 0 };

	if (!poll || !shared || !poll->left)
		return 0;
	if (bpf_probe_read_kernel(copy, offset_of_WC_QP() + sizeof(__u64), (void *)poll->next)) {
		count_losses(LOSS_UNREADABLE, poll->left);
		return 0;
	}
	poll->next += completion_size();
	poll->left--;

	const __u64 address = LOAD(__u64, copy, WC_QP);
	struct completion completion = {
		.id = LOAD(__u64, copy, WC_ID),
		.polled_ns = poll->now,
		.status = LOAD(__u32, copy, WC_STATUS),
		.vendor_error = LOAD(__u32, copy, WC_VENDOR_ERROR),
		.is_receive = LOAD(__u32, copy, WC_OPCODE) & OPCODE_RECEIVE,
		.bytes = LOAD(__u32, copy, WC_BYTES),
	};

	if (!completion.status && !completion.is_receive && !completion.polled_ns)
		return 1;

	struct kernel_qp *qp = find_qp(address);

	if (!qp) {
		add_polled_qp(address, poll->cq);
		qp = find_qp(address);
	}
	qp = counted(qp, shared);
	if (!qp)
		return 1;
	if (completion.status)
		recognise_receive(&completion, address);
	else if (is_datagram(qp) && !shared->type_is_wrong &&
	         completion.bytes >= ROUTE_HEADER_BYTES)
		completion.bytes -= ROUTE_HEADER_BYTES;
	if (completion.polled_ns)
		queue_watch(&qp->traffic, shared->timing_since_ns);
	account_completion(&qp->traffic, &completion);
	/* A datagram QP survives a failed send. */
	if (completion.status && !is_datagram(qp))
		note_failure(qp);
	return 1;
}

DEFINE_WALK(poll, (struct poll * poll), (poll))

static __always_inline void on_poll(const struct call *call)
{
	const struct kernel_state *shared = shared_value(&kernel_state);
	struct poll poll = { call->arguments[0], call->arguments[2], 0, call->result, 0 };

	if (shared && shared->timing_since_ns)
		poll.now = bpf_ktime_get_ns();
	poll_walk(&poll);
}

ON_RETURN(poll_cq, IS_POSITIVE, on_poll)
