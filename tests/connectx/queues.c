// SPDX-License-Identifier: GPL-2.0-only
/* The commands for queue pairs, DC targets and shared receive queues, from verbs or from DEVX. */
#include "connectx.h"

#define CREATE_QP_UMEM_ID         0x840
#define CREATE_QP_UMEM_OFFSET_LOW 0x820
#define WQ_DBR_UMEM_ID            0x140
#define WQ_UMEM_ID                0x160
#define WQ_UMEM_OFFSET_LOW        0x1a0
#define QPC_DBR_UMEM_ID           0x720
#define WQ_TYPE_CYCLIC            1
#define TYPE_DCT                  6

static u8 add_qp(struct cx_command *command, struct cx_qp *qp)
{
	const u8 status = cx_add_object(command, qp);

	if (status)
		return status;
	qp->adapter = command->adapter;
	qp->number = MLX5_GET(create_qp_out, command->out, qpn);
	INIT_LIST_HEAD(&qp->backlog);
	return MLX5_CMD_STAT_OK;
}

u8 cx_create_qp(struct cx_command *command)
{
	void *in = command->in, *context = MLX5_ADDR_OF(create_qp_in, in, qpc);
	bool devx = MLX5_GET(create_qp_in, in, wq_umem_valid);
	struct cx_adapter *adapter = command->adapter;
	struct cx_qp *qp;
	const size_t size = struct_size(qp, rung_at, BIT(MLX5_GET(qpc, context, log_sq_size)));
	u8 status;

	if (devx)
		qp = cx_new_with_umem(command, size, CX_WORD_AT(in, CREATE_QP_UMEM_ID),
		                      CX_WORD_AT(in, CREATE_QP_UMEM_OFFSET_LOW));
	else
		qp = cx_new_with_pages(command, size, MLX5_ADDR_OF(create_qp_in, in, pas),
		                       MLX5_GET(qpc, context, log_page_size),
		                       MLX5_GET(qpc, context, page_offset));
	status = add_qp(command, qp);
	if (status)
		return status;
	memcpy(qp->context, context, sizeof(qp->context));
	qp->devx = devx;
	qp->doorbell =
		cx_doorbell(adapter, QPC(qp, dbr_umem_valid), CX_WORD_AT(context, QPC_DBR_UMEM_ID),
	                    MLX5_GET64(qpc, context, dbr_addr));
	if (QPC(qp, rq_type) == MLX5_NON_ZERO_RQ)
		qp->sq_offset = 16 << QPC(qp, log_rq_size) << QPC(qp, log_rq_stride);
	QPC_SET(qp, state, MLX5_QP_STATE_RST);
	if (QPC(qp, st) == MLX5_QP_ST_QP1)
		adapter->gsi = qp;
	return MLX5_CMD_STAT_OK;
}

u8 cx_destroy_qp(struct cx_command *command)
{
	struct cx_qp *qp = cx_named_object(command);

	if (qp)
		list_del(&qp->backlog);
	if (qp == command->adapter->gsi)
		command->adapter->gsi = NULL;
	return cx_destroy_object(command);
}

/* What is posted is flushed in the next round of the data path. */
void cx_fail_qp(struct cx_qp *qp)
{
	struct mlx5_eqe event = {
		.type = MLX5_EVENT_TYPE_SRQ_LAST_WQE,
		.data.qp_srq.qp_srq_n = cpu_to_be32(qp->number),
	};

	if (QPC(qp, state) == MLX5_QP_STATE_ERR)
		return;
	QPC_SET(qp, state, MLX5_QP_STATE_ERR);
	if (QPC(qp, rq_type) == MLX5_SRQ_RQ)
		cx_event(qp->adapter, &event);
}

#define TAKE(field) QPC_SET(qp, field, MLX5_GET(qpc, new, field))

static void take_optional(struct cx_qp *qp, const void *new, u32 optional)
{
	if (optional & MLX5_QP_OPTPAR_RRE)
		TAKE(rre);
	if (optional & MLX5_QP_OPTPAR_RWE)
		TAKE(rwe);
	if (optional & MLX5_QP_OPTPAR_RAE)
		TAKE(rae);
	if (optional & MLX5_QP_OPTPAR_Q_KEY)
		TAKE(q_key);
	if (optional & MLX5_QP_OPTPAR_RNR_TIMEOUT)
		TAKE(min_rnr_nak);
	if (optional & MLX5_QP_OPTPAR_COUNTER_SET_ID)
		TAKE(counter_set_id);
}

static void take_receiving(struct cx_qp *qp, const void *new)
{
	u8 port = QPC(qp, primary_address_path.vhca_port_num);

	memcpy(MLX5_ADDR_OF(qpc, qp->context, primary_address_path),
	       MLX5_ADDR_OF(qpc, new, primary_address_path), MLX5_ST_SZ_BYTES(ads));
	QPC_SET(qp, primary_address_path.vhca_port_num, port);
	TAKE(mtu);
	TAKE(log_msg_max);
	TAKE(remote_qpn);
	TAKE(next_rcv_psn);
	TAKE(log_rra_max);
	TAKE(min_rnr_nak);
}

static void take_sending(struct cx_qp *qp, const void *new)
{
	TAKE(next_send_psn);
	QPC_SET(qp, last_acked_psn, (QPC(qp, next_send_psn) - 1) & 0xffffff);
	TAKE(log_sra_max);
	TAKE(retry_count);
	TAKE(rnr_retry);
	TAKE(primary_address_path.ack_timeout);
}

/* All transitions share one layout. The state that one starts from is not checked. */
u8 cx_modify_qp(struct cx_command *command)
{
	const void *new = MLX5_ADDR_OF(init2rtr_qp_in, command->in, qpc);
	u32 optional = MLX5_GET(init2rtr_qp_in, command->in, opt_param_mask);
	struct cx_qp *qp = cx_named_object(command);

	if (!qp)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	switch (command->opcode) {
	case MLX5_CMD_OP_RST2INIT_QP:
		optional = U32_MAX;
		TAKE(primary_address_path.vhca_port_num);
		TAKE(primary_address_path.pkey_index);
		TAKE(pm_state);
		QPC_SET(qp, state, MLX5_QP_STATE_INIT);
		break;
	case MLX5_CMD_OP_INIT2RTR_QP:
		take_receiving(qp, new);
		QPC_SET(qp, state, MLX5_QP_STATE_RTR);
		break;
	case MLX5_CMD_OP_RTR2RTS_QP:
		take_sending(qp, new);
		QPC_SET(qp, state, MLX5_QP_STATE_RTS);
		break;
	case MLX5_CMD_OP_2ERR_QP:
		cx_fail_qp(qp);
		return MLX5_CMD_STAT_OK;
	case MLX5_CMD_OP_2RST_QP:
		qp->sq_consumed = qp->sq_seen = qp->rq_consumed = 0;
		qp->messages_sent = qp->messages_received = 0;
		qp->head = (struct cx_progress){};
		list_del_init(&qp->backlog);
		QPC_SET(qp, state, MLX5_QP_STATE_RST);
		return MLX5_CMD_STAT_OK;
	}
	take_optional(qp, new, optional);
	return MLX5_CMD_STAT_OK;
}

u8 cx_query_qp(struct cx_command *command)
{
	struct cx_qp *qp = cx_named_object(command);

	if (!qp)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	if (qp->number == command->adapter->refused_qpn)
		return MLX5_CMD_STAT_BAD_RES_STATE_ERR;
	QPC_SET(qp, hw_sq_wqebb_counter, qp->sq_consumed);
	QPC_SET(qp, sw_sq_wqebb_counter, qp->sq_seen);
	QPC_SET(qp, hw_rq_counter, qp->rq_consumed);
	memcpy(MLX5_ADDR_OF(query_qp_out, command->out, qpc), qp->context, sizeof(qp->context));
	return MLX5_CMD_STAT_OK;
}

/* A DC target is kept as a QP that only receives, and shares the QPs' numbers. */
u8 cx_create_dct(struct cx_command *command)
{
	const void *context = MLX5_ADDR_OF(create_dct_in, command->in, dct_context_entry);
	struct cx_qp *qp = kzalloc(sizeof(*qp), GFP_KERNEL);
	const u8 status = add_qp(command, qp);

	if (status)
		return status;
	QPC_SET(qp, st, TYPE_DCT);
	QPC_SET(qp, state, MLX5_QP_STATE_RTR);
	QPC_SET(qp, no_sq, 1);
	QPC_SET(qp, rq_type, MLX5_SRQ_RQ);
	QPC_SET(qp, srqn_rmpn_xrqn, MLX5_GET(dctc, context, srqn_xrqn));
	QPC_SET(qp, cqn_rcv, MLX5_GET(dctc, context, cqn));
	QPC_SET(qp, user_index, MLX5_GET(dctc, context, user_index));
	QPC_SET(qp, counter_set_id, MLX5_GET(dctc, context, counter_set_id));
	QPC_SET(qp, mtu, MLX5_GET(dctc, context, mtu));
	return MLX5_CMD_STAT_OK;
}

u8 cx_query_dct(struct cx_command *command)
{
	void *context = MLX5_ADDR_OF(query_dct_out, command->out, dct_context_entry);
	const struct cx_qp *qp = cx_named_object(command);

	if (!qp)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	MLX5_SET(dctc, context, port, 1);
	MLX5_SET(dctc, context, mtu, QPC(qp, mtu));
	return MLX5_CMD_STAT_OK;
}

u8 cx_drain_dct(struct cx_command *command)
{
	struct mlx5_eqe event = { .type = MLX5_EVENT_TYPE_DCT_DRAINED };
	struct cx_qp *qp = cx_named_object(command);

	if (!qp)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	QPC_SET(qp, state, MLX5_QP_STATE_ERR);
	event.data.dct.dctn = cpu_to_be32(qp->number);
	cx_event(qp->adapter, &event);
	return MLX5_CMD_STAT_OK;
}

u8 cx_create_srq(struct cx_command *command)
{
	void *wq = MLX5_ADDR_OF(create_rmp_in, command->in, ctx.wq);
	__be32 *doorbell =
		cx_doorbell(command->adapter, MLX5_GET(wq, wq, dbr_umem_valid),
	                    CX_WORD_AT(wq, WQ_DBR_UMEM_ID), MLX5_GET64(wq, wq, dbr_addr));
	struct cx_srq *srq;

	if (!doorbell)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	if (MLX5_GET(wq, wq, wq_umem_valid))
		srq = cx_new_with_umem(command, sizeof(*srq), CX_WORD_AT(wq, WQ_UMEM_ID),
		                       CX_WORD_AT(wq, WQ_UMEM_OFFSET_LOW));
	else
		srq = cx_new_with_pages(command, sizeof(*srq), MLX5_ADDR_OF(wq, wq, pas),
		                        MLX5_GET(wq, wq, log_wq_pg_sz),
		                        MLX5_GET(wq, wq, page_offset));
	if (srq) {
		srq->doorbell = doorbell;
		srq->log_size = MLX5_GET(wq, wq, log_wq_sz);
		srq->log_stride = MLX5_GET(wq, wq, log_wq_stride);
		srq->cyclic = MLX5_GET(wq, wq, wq_type) == WQ_TYPE_CYCLIC;
	}
	return cx_add_object(command, srq);
}

u8 cx_query_srq(struct cx_command *command)
{
	struct cx_srq *srq = cx_named_object(command);

	if (!srq)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	MLX5_SET(query_rmp_out, command->out, rmp_context.state, MLX5_RMPC_STATE_RDY);
	MLX5_SET(query_rmp_out, command->out, rmp_context.wq.log_wq_sz, srq->log_size);
	MLX5_SET(query_rmp_out, command->out, rmp_context.wq.log_wq_stride, srq->log_stride);
	return MLX5_CMD_STAT_OK;
}
