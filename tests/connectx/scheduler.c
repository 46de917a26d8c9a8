// SPDX-License-Identifier: GPL-2.0-only
/* Whose turn it is. Of the QPs with work, the one that was served longest ago goes first. */
#include "connectx.h"

/* So that traffic holds up neither commands nor the applications on this CPU. */
#define ROUND_NS (500 * NSEC_PER_USEC)

static LIST_HEAD(backlog);

static u64 *rung_at(struct cx_qp *qp, u16 block)
{
	return &qp->rung_at[block % BIT(QPC(qp, log_sq_size))];
}

void cx_read_doorbells(struct cx_adapter *adapter)
{
	unsigned long number;
	struct cx_qp *qp;

	xa_for_each(&adapter->objects[CX_QP], number, qp) {
		const u8 state = QPC(qp, state);
		u16 rung;
		u64 now;

		if (!qp->doorbell || (state != MLX5_QP_STATE_RTS && state != MLX5_QP_STATE_ERR))
			continue;
		if (state == MLX5_QP_STATE_ERR)
			cx_flush_receives(qp);
		rung = be32_to_cpu(smp_load_acquire(&qp->doorbell[MLX5_SND_DBR]));
		if (QPC(qp, no_sq) || rung == qp->sq_seen)
			continue;
		for (now = ktime_get_ns(); qp->sq_seen != rung; qp->sq_seen++)
			*rung_at(qp, qp->sq_seen) = now;
		if (list_empty(&qp->backlog))
			list_add_tail(&qp->backlog, &backlog);
	}
}

static void retire(struct cx_request *request, u8 syndrome)
{
	struct cx_qp *qp = request->qp;
	struct mlx5_cqe64 entry = cx_new_completion(qp, qp->sq_consumed, request->opcode, syndrome);
	const bool flushed = syndrome == MLX5_CQE_SYNDROME_WR_FLUSH_ERR;
	const u16 blocks = DIV_ROUND_UP(request->size, MLX5_SEND_WQE_BB) ?: 1;

	qp->sq_consumed += min_t(u16, blocks, qp->sq_seen - qp->sq_consumed);
	qp->head = (struct cx_progress){};
	if (syndrome) {
		CX_COUNT(qp, flushed, flushed);
		CX_COUNT(qp, failed, !flushed);
		CX_RAISE(qp, req_cqe_error, 1);
		CX_RAISE(qp, req_cqe_flush_error, flushed);
		cx_complete(qp->adapter, QPC(qp, cqn_snd), &entry, MLX5_CQE_REQ_ERR);
		cx_fail_qp(qp);
	} else if (request->control.fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE) {
		CX_COUNT(qp, signalled, 1);
		entry.byte_cnt = cpu_to_be32(request->local.length);
		cx_complete(qp->adapter, QPC(qp, cqn_snd), &entry, MLX5_CQE_REQ);
	}
}

/* Returns whether the QP got anywhere. Each entry has its own delay, so delays overlap. */
static bool serve(struct cx_qp *qp)
{
	static struct cx_request request;
	int result;

	cx_fetch(&request, qp);
	result = cx_take_turn(&request, *rung_at(qp, qp->sq_consumed) +
	                                        qp->adapter->delay_us * NSEC_PER_USEC);
	if (result >= CX_DONE)
		retire(&request, result);
	return result != CX_LATER;
}

/* Gives each QP one turn. One that sent nothing in it keeps its place at the front. */
static bool serve_each(u64 deadline)
{
	struct cx_qp *qp, *next;
	bool worked = false;
	LIST_HEAD(served);

	list_for_each_entry_safe(qp, next, &backlog, backlog) {
		const u32 psn = QPC(qp, next_send_psn);

		if (!serve(qp))
			continue;
		worked = true;
		if (qp->sq_consumed == qp->sq_seen)
			list_del_init(&qp->backlog);
		else if (QPC(qp, next_send_psn) != psn)
			list_move_tail(&qp->backlog, &served);
		if (ktime_get_ns() > deadline)
			break;
	}
	list_splice_tail(&served, &backlog);
	return worked;
}

bool cx_serve_backlog(void)
{
	const u64 deadline = ktime_get_ns() + ROUND_NS;
	bool worked = false;

	while (serve_each(deadline)) {
		worked = true;
		if (ktime_get_ns() > deadline)
			break;
	}
	return worked;
}
