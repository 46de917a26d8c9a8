// SPDX-License-Identifier: GPL-2.0-only
/* Receive queues, a QP's own or shared, and their completions. */
#include "connectx.h"

#define END_OF_LIST_KEY 0x100

static struct cx_srq *shared_queue(struct cx_qp *qp)
{
	if (QPC(qp, rq_type) != MLX5_SRQ_RQ)
		return NULL;
	return cx_find(qp->adapter, CX_SRQ, QPC(qp, srqn_rmpn_xrqn));
}

static u16 posted(const __be32 *doorbell)
{
	return be32_to_cpu(smp_load_acquire(doorbell));
}

bool cx_has_receive(struct cx_qp *qp)
{
	const struct cx_srq *srq = shared_queue(qp);

	if (srq)
		return srq->doorbell && posted(srq->doorbell) != srq->consumed;
	return QPC(qp, rq_type) == MLX5_NON_ZERO_RQ && qp->doorbell &&
	       posted(&qp->doorbell[MLX5_RCV_DBR]) != qp->rq_consumed;
}

static void gather(struct cx_list *list, const struct mlx5_wqe_data_seg *data, u32 size)
{
	for (; size >= sizeof(*data) && be32_to_cpu(data->lkey) != END_OF_LIST_KEY;
	     size -= sizeof(*data))
		cx_list_add(list, data++);
}

/* Consumes a receive, which must be there, and returns the index that its completion names. */
int cx_take_receive(struct cx_qp *qp, struct cx_list *list)
{
	struct cx_srq *srq = shared_queue(qp);
	struct mlx5_wqe_srq_next_seg *link;
	u16 index;

	cx_list_start(list, qp->adapter);
	if (!srq) {
		const u32 stride = 16 << QPC(qp, log_rq_stride);

		index = qp->rq_consumed % BIT(QPC(qp, log_rq_size));
		gather(list, cx_buffer_at(&qp->buffer, index * stride), stride);
		return qp->rq_consumed++;
	}
	index = srq->cyclic ? srq->consumed : srq->head;
	link = cx_buffer_at(&srq->buffer, index % BIT(srq->log_size) << srq->log_stride);
	gather(list, (void *)(link + 1), BIT(srq->log_stride) - sizeof(*link));
	srq->head = be16_to_cpu(link->next_wqe_index);
	srq->consumed++;
	return index;
}

/* In version 1 of the format, the QP's user index lies where the SRQ's number was. */
struct mlx5_cqe64 cx_new_completion(const struct cx_qp *qp, u16 index, u8 opcode, u8 syndrome)
{
	struct mlx5_cqe64 entry = {
		.srqn = cpu_to_be32(QPC(qp, user_index)),
		.sop_drop_qpn = cpu_to_be32(opcode << 24 | qp->number),
		.wqe_counter = cpu_to_be16(index),
	};

	((struct mlx5_err_cqe *)&entry)->syndrome = syndrome;
	return entry;
}

void cx_complete_receive(struct cx_qp *qp, struct mlx5_cqe64 *entry, u8 opcode, u32 length)
{
	entry->byte_cnt = cpu_to_be32(length);
	/* The GSI QP is told the packet's P_Key in place of immediate data. */
	if (qp == qp->adapter->gsi)
		entry->inval_rkey = cpu_to_be32(0xffff);
	CX_COUNT_WORK(qp, recv, length);
	cx_complete(qp->adapter, QPC(qp, cqn_rcv), entry, opcode);
}

void cx_fail_receive(struct cx_qp *qp, u16 index, u8 syndrome)
{
	struct mlx5_cqe64 entry = cx_new_completion(qp, index, 0, syndrome);

	CX_RAISE(qp, resp_cqe_error, 1);
	CX_RAISE(qp, resp_cqe_flush_error, syndrome == MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
	cx_complete(qp->adapter, QPC(qp, cqn_rcv), &entry, MLX5_CQE_RESP_ERR);
	cx_fail_qp(qp);
}

void cx_flush_receives(struct cx_qp *qp)
{
	static struct cx_list unused;

	while (!shared_queue(qp) && cx_has_receive(qp))
		cx_fail_receive(qp, cx_take_receive(qp, &unused), MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
}
