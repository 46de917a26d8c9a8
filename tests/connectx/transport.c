// SPDX-License-Identifier: GPL-2.0-only
/*
 * A request's way to its peer. Its packets cross a few at a time, which moves PSNs and counters.
 * After the last one the bytes are copied and the peer's completion is written, in one step.
 */
#include <rdma/ib_pack.h>

#include "connectx.h"

/* A paced port catches up on at most this much time in which the thread did not run. */
#define CATCH_UP_NS (20 * NSEC_PER_MSEC)
/* A turn on a paced port is one packet, or as many as fill this share of a second. */
#define TURNS_PER_SECOND 5000
#define RNR_PAUSE_NS     NSEC_PER_MSEC
#define RNR_FOR_EVER     7
#define DATAGRAM_MTU     4096

#define PACKET_HEADERS (IB_LRH_BYTES + IB_BTH_BYTES + IB_ICRC_BYTES)
#define RETH           16
#define AETH           4
#define ATOMIC_ETH     28
#define IMMEDIATE      4

#define ADVANCE(qp, field, amount) QPC_SET(qp, field, (QPC(qp, field) + (amount)) & 0xffffff)

/* What an opcode puts on the wire, besides its payload and each packet's own headers. */
static const struct shape {
	u8 out, back;
	bool reads;    /* the payload travels back */
	bool receives; /* it uses up one of the peer's receives */
} shapes[] = {
	[MLX5_OPCODE_SEND] = { 0, AETH, .receives = true },
	[MLX5_OPCODE_SEND_IMM] = { IMMEDIATE, AETH, .receives = true },
	[MLX5_OPCODE_SEND_INVAL] = { IMMEDIATE, AETH, .receives = true },
	[MLX5_OPCODE_RDMA_WRITE] = { RETH, AETH },
	[MLX5_OPCODE_RDMA_WRITE_IMM] = { RETH + IMMEDIATE, AETH, .receives = true },
	[MLX5_OPCODE_RDMA_READ] = { RETH, AETH, .reads = true },
	[MLX5_OPCODE_ATOMIC_CS] = { ATOMIC_ETH, AETH, .reads = true },
	[MLX5_OPCODE_ATOMIC_FA] = { ATOMIC_ETH, AETH, .reads = true },
};

/* Traffic between two QPs of one adapter is left out of its counters, which is a guess. */
void cx_count_packets(struct cx_adapter *from, struct cx_adapter *to, u32 packets, u64 bytes)
{
	bytes += packets * PACKET_HEADERS;
	if (from == to)
		return;
	if (from && cx_is_active(from)) {
		from->tx.count += packets;
		from->tx.bytes += bytes;
	}
	if (to) {
		to->rx.count += packets;
		to->rx.bytes += bytes;
	}
}

static u32 mtu_of(const struct cx_qp *qp)
{
	return cx_is_datagram(qp) ? DATAGRAM_MTU : 128 << QPC(qp, mtu);
}

static u32 packets_of(const struct cx_request *request)
{
	return DIV_ROUND_UP(request->local.length, mtu_of(request->qp)) ?: 1;
}

static struct cx_qp *find_peer(const struct cx_request *request)
{
	struct cx_adapter *adapter = cx_route(request->qp->adapter, request->lid);
	struct cx_qp *peer;

	if (!adapter)
		return NULL;
	peer = request->qpn == 1 ? adapter->gsi : cx_find(adapter, CX_QP, request->qpn);
	if (!peer ||
	    (QPC(peer, state) != MLX5_QP_STATE_RTR && QPC(peer, state) != MLX5_QP_STATE_RTS))
		return NULL;
	return peer;
}

static u64 waited_ns(struct cx_qp *qp)
{
	const u64 now = ktime_get_ns();

	qp->head.waiting_since = qp->head.waiting_since ?: now;
	return now - qp->head.waiting_since;
}

/* Each try sends the request's first packet. A timeout of 0 waits for ever. */
static int unanswered(const struct cx_request *request)
{
	const struct shape *shape = &shapes[request->opcode];
	struct cx_qp *qp = request->qp;
	const u32 timeout = QPC(qp, primary_address_path.ack_timeout);
	const u32 payload = shape->reads ? 0 : min(request->local.length, mtu_of(qp));

	if (qp->head.waiting_since) {
		if (!timeout || waited_ns(qp) < 4096ull << timeout)
			return CX_LATER;
		CX_RAISE(qp, local_ack_timeout_err, 1);
		if (qp->head.timeouts++ == QPC(qp, retry_count)) {
			CX_RAISE(qp, req_transport_retries_exceeded, 1);
			return MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR;
		}
	}
	qp->head.waiting_since = ktime_get_ns();
	cx_count_packets(qp->adapter, NULL, 1, ALIGN(payload, 4) + shape->out);
	return CX_LATER;
}

static int not_ready(const struct cx_request *request)
{
	struct cx_qp *qp = request->qp;
	const u32 retries = QPC(qp, rnr_retry);

	if (!qp->head.waiting_since) {
		CX_RAISE(request->peer, out_of_buffer, 1);
		CX_RAISE(qp, rnr_nak_retry_err, 1);
	}
	if (waited_ns(qp) < retries * RNR_PAUSE_NS || retries == RNR_FOR_EVER)
		return CX_LATER;
	return MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR;
}

/* Sends the next packets of the payload, if the port that they leave is free. */
static int send_packets(const struct cx_request *request, u64 ready_at)
{
	const struct shape *shape = &shapes[request->opcode];
	struct cx_qp *qp = request->qp, *peer = request->peer;
	struct cx_adapter *here = qp->adapter, *there = peer ? peer->adapter : NULL;
	struct cx_adapter *from = shape->reads && there ? there : here;
	const u32 mtu = mtu_of(qp), all = packets_of(request), done = qp->head.packets;
	const u32 turn = from->rate ? max_t(u32, from->rate / TURNS_PER_SECOND / mtu, 1) : all;
	const u32 packets = min(turn, all - done);
	const bool first = !done, last = done + packets == all;
	u64 bytes = ALIGN(min_t(u64, (u64)packets * mtu, request->local.length - done * mtu), 4);
	const u64 now = ktime_get_ns();

	if (from->rate && from->link_free_at > now)
		return CX_LATER;
	if (shape->reads) {
		cx_count_packets(here, there, first, first * shape->out);
		bytes += (first + (last && all > 1)) * shape->back;
	} else {
		bytes += first * shape->out + (cx_is_datagram(qp) ? IB_DETH_BYTES : 0);
		if (last && cx_is_reliable(qp))
			cx_count_packets(there, here, 1, shape->back);
	}
	cx_count_packets(from, from == here ? there : here, packets, bytes);
	if (from->rate) {
		from->link_free_at = max3(from->link_free_at, ready_at, now - CATCH_UP_NS) +
		                     (bytes + packets * PACKET_HEADERS) * NSEC_PER_SEC / from->rate;
		qp->head.sent_at = from->link_free_at;
	}
	qp->head.packets += packets;
	qp->head.waiting_since = qp->head.timeouts = 0;
	ADVANCE(qp, next_send_psn, packets);
	if (peer && !cx_is_datagram(qp))
		ADVANCE(peer, next_rcv_psn, packets);
	return CX_MORE;
}

static int refuse_access(const struct cx_request *request)
{
	if (!cx_is_reliable(request->qp))
		return CX_DONE;
	CX_RAISE(request->qp, req_remote_access_errors, 1);
	cx_fail_qp(request->peer);
	return MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR;
}

static void complete_at_peer(const struct cx_request *request, u16 index, u8 opcode, u32 length)
{
	const struct cx_qp *qp = request->qp;
	struct mlx5_cqe64 entry = cx_new_completion(request->peer, index, 0, 0);

	entry.slid = cpu_to_be16(cx_lid(qp->adapter));
	entry.flags_rqpn = cpu_to_be32(qp == qp->adapter->gsi ? 1 : qp->number);
	entry.inval_rkey = request->control.imm;
	cx_complete_receive(request->peer, &entry, opcode, length);
}

static int deliver_send(struct cx_request *request)
{
	const u32 skip = cx_is_datagram(request->qp) ? IB_GRH_BYTES : 0;
	const u32 length = skip + request->local.length;
	const int index = cx_take_receive(request->peer, &request->remote);
	u8 opcode = MLX5_CQE_RESP_SEND;
	enum cx_fault fault;

	if (length > request->remote.length) {
		cx_fail_receive(request->peer, index, MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR);
		return cx_is_reliable(request->qp) ? MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR
		                                   : CX_DONE;
	}
	fault = cx_copy(&request->remote, CX_LOCAL_WRITE, skip, &request->local, CX_LOCAL_READ);
	if (fault) {
		cx_fail_receive(request->peer, index, MLX5_CQE_SYNDROME_LOCAL_PROT_ERR);
		return fault == CX_BAD_SOURCE ? MLX5_CQE_SYNDROME_LOCAL_PROT_ERR
		                              : MLX5_CQE_SYNDROME_REMOTE_OP_ERR;
	}
	if (request->opcode == MLX5_OPCODE_SEND_IMM)
		opcode = MLX5_CQE_RESP_SEND_IMM;
	if (request->opcode == MLX5_OPCODE_SEND_INVAL) {
		opcode = MLX5_CQE_RESP_SEND_INV;
		cx_invalidate_mkey(request->peer->adapter, be32_to_cpu(request->control.imm));
	}
	complete_at_peer(request, index, opcode, length);
	return CX_DONE;
}

static int deliver_write(struct cx_request *request)
{
	const enum cx_fault fault =
		cx_copy(&request->remote, CX_REMOTE_WRITE, 0, &request->local, CX_LOCAL_READ);

	if (fault)
		return fault == CX_BAD_SOURCE ? MLX5_CQE_SYNDROME_LOCAL_PROT_ERR
		                              : refuse_access(request);
	CX_RAISE(request->peer, rx_write_requests, 1);
	if (request->opcode == MLX5_OPCODE_RDMA_WRITE_IMM)
		complete_at_peer(request, cx_take_receive(request->peer, &request->remote),
		                 MLX5_CQE_RESP_WR_IMM, request->local.length);
	return CX_DONE;
}

static int deliver_read(struct cx_request *request)
{
	const enum cx_fault fault =
		cx_copy(&request->local, CX_LOCAL_WRITE, 0, &request->remote, CX_REMOTE_READ);

	if (fault)
		return fault == CX_BAD_TARGET ? MLX5_CQE_SYNDROME_LOCAL_PROT_ERR
		                              : refuse_access(request);
	CX_RAISE(request->peer, rx_read_requests, 1);
	return CX_DONE;
}

static int deliver_atomic(struct cx_request *request)
{
	const struct cx_segment remote = request->remote.segments[0];
	const u64 operand = be64_to_cpu(request->atomic->swap_add);
	u32 length = sizeof(u64);
	u64 *target = cx_translate(request->peer->adapter, remote.key, remote.address,
	                           CX_REMOTE_ATOMIC, &length);
	u64 old;

	if (!target || !IS_ALIGNED(remote.address, sizeof(old)))
		return refuse_access(request);
	if (request->opcode == MLX5_OPCODE_ATOMIC_FA)
		old = atomic64_fetch_add((s64)operand, (atomic64_t *)target);
	else
		old = cmpxchg(target, be64_to_cpu(request->atomic->compare), operand);
	cx_list_of(&request->remote, &old, sizeof(old));
	if (cx_copy(&request->local, CX_LOCAL_WRITE, 0, &request->remote, CX_LOCAL_READ))
		return MLX5_CQE_SYNDROME_LOCAL_PROT_ERR;
	CX_RAISE(request->peer, rx_atomic_requests, 1);
	return CX_DONE;
}

static const struct delivery {
	int (*deliver)(struct cx_request *request);
	size_t total; /* where in cx_totals it counts */
} deliveries[] = {
#define DELIVERY(kind)                                                                             \
	{                                                                                          \
		deliver_##kind, offsetof(struct cx_totals, kind)                                   \
	}
	[MLX5_OPCODE_SEND] = DELIVERY(send),
	[MLX5_OPCODE_SEND_IMM] = DELIVERY(send),
	[MLX5_OPCODE_SEND_INVAL] = DELIVERY(send),
	[MLX5_OPCODE_RDMA_WRITE] = DELIVERY(write),
	[MLX5_OPCODE_RDMA_WRITE_IMM] = DELIVERY(write),
	[MLX5_OPCODE_RDMA_READ] = DELIVERY(read),
	[MLX5_OPCODE_ATOMIC_CS] = DELIVERY(atomic),
	[MLX5_OPCODE_ATOMIC_FA] = DELIVERY(atomic),
#undef DELIVERY
};

static void add_work(struct cx_totals *totals, const struct cx_request *request)
{
	struct cx_work *work = (void *)totals + deliveries[request->opcode].total;

	work->count++;
	work->bytes += request->local.length;
}

/* Whether real firmware keeps these three fields up to date is not known, hence the switch. */
static void acknowledge(struct cx_qp *qp, struct cx_qp *peer)
{
	qp->messages_sent++;
	peer->messages_received++;
	if (!qp->adapter->freeze) {
		QPC_SET(qp, ssn, qp->messages_sent & 0xffffff);
		QPC_SET(qp, last_acked_psn, (QPC(qp, next_send_psn) - 1) & 0xffffff);
	}
	if (!peer->adapter->freeze)
		QPC_SET(peer, rmsn, peer->messages_received & 0xffffff);
}

/* An unreliable request succeeds even when nobody takes it. */
static int arrive(struct cx_request *request)
{
	struct cx_qp *qp = request->qp, *peer = request->peer;
	int result = CX_DONE;

	if (!peer) {
		if (request->lid == CX_SM_LID && request->qpn == 1)
			cx_administer(qp->adapter, &request->local);
	} else if (shapes[request->opcode].receives && !cx_has_receive(peer)) {
		CX_RAISE(peer, out_of_buffer, 1);
	} else {
		request->remote.adapter = peer->adapter;
		result = deliveries[request->opcode].deliver(request);
	}
	if (result != CX_DONE)
		return result;
	if (peer && cx_is_reliable(qp))
		acknowledge(qp, peer);
	add_work(&qp->totals, request);
	add_work(&qp->adapter->totals, request);
	return CX_DONE;
}

int cx_take_turn(struct cx_request *request, u64 ready_at)
{
	struct cx_qp *qp = request->qp;

	if (QPC(qp, state) == MLX5_QP_STATE_ERR)
		return MLX5_CQE_SYNDROME_WR_FLUSH_ERR;
	if (request->opcode == MLX5_OPCODE_NOP)
		return CX_DONE;
	/* The driver registers memory with these, so even ibv_reg_mr needs the data path. */
	if (request->opcode == MLX5_OPCODE_UMR) {
		CX_COUNT(qp, registrations, 1);
		return cx_update_mkey(qp->adapter, request->wqe, request->size)
		               ? CX_DONE
		               : MLX5_CQE_SYNDROME_MW_BIND_ERR;
	}
	if (ktime_get_ns() < max(ready_at, qp->head.sent_at))
		return CX_LATER;
	if (!cx_parse(request))
		return MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;
	request->peer = find_peer(request);
	if (cx_is_reliable(qp)) {
		if (!request->peer)
			return unanswered(request);
		if (shapes[request->opcode].receives && !cx_has_receive(request->peer))
			return not_ready(request);
	}
	if (qp->head.packets < packets_of(request)) {
		const int result = send_packets(request, ready_at);

		if (result == CX_LATER || qp->head.packets < packets_of(request) ||
		    ktime_get_ns() < qp->head.sent_at)
			return result;
	}
	return arrive(request);
}
