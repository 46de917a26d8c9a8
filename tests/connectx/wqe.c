// SPDX-License-Identifier: GPL-2.0-only
/* Reading a send queue's entries. */
#include "connectx.h"

#define COMPACT_ADDRESS_SIZE 16

void cx_list_start(struct cx_list *list, struct cx_adapter *adapter)
{
	list->adapter = adapter;
	list->count = list->length = 0;
}

static void add_segment(struct cx_list *list, struct cx_segment segment)
{
	if (list->count == CX_MAX_SEGMENTS)
		return;
	list->segments[list->count++] = segment;
	list->length += segment.length;
}

void cx_list_add(struct cx_list *list, const struct mlx5_wqe_data_seg *data)
{
	add_segment(list, (struct cx_segment){ .key = be32_to_cpu(data->lkey),
	                                       .length = be32_to_cpu(data->byte_count),
	                                       .address = be64_to_cpu(data->addr) });
}

void cx_list_of(struct cx_list *list, void *memory, u32 length)
{
	cx_list_start(list, NULL);
	add_segment(list, (struct cx_segment){ .length = length, .inline_data = memory });
}

/* Copies the QP's oldest entry, which may wrap around the end of the ring. */
void cx_fetch(struct cx_request *request, struct cx_qp *qp)
{
	const u32 mask = BIT(QPC(qp, log_sq_size)) - 1;
	u32 block = 0;

	do {
		const u32 offset = ((qp->sq_consumed + block) & mask) * MLX5_SEND_WQE_BB;

		memcpy(request->wqe + block * MLX5_SEND_WQE_BB,
		       cx_buffer_at(&qp->buffer, qp->sq_offset + offset), MLX5_SEND_WQE_BB);
		request->size = 16 * (be32_to_cpu(request->control.qpn_ds) & MLX5_WQE_CTRL_DS_MASK);
	} while (++block * MLX5_SEND_WQE_BB < request->size);
	request->qp = qp;
	request->opcode = be32_to_cpu(request->control.opmod_idx_opcode);
	cx_list_start(&request->local, qp->adapter);
}

/* A datagram and a DC request carry their destination; any other goes where its QP leads. */
static void *parse_destination(struct cx_request *request, void *next)
{
	const struct cx_qp *qp = request->qp;
	const struct mlx5_av *address = next;
	const u32 word = be32_to_cpu(address->dqp_dct);

	if (!cx_is_datagram(qp) && QPC(qp, st) != MLX5_QP_ST_DCI) {
		request->lid = QPC(qp, primary_address_path.rlid);
		request->qpn = QPC(qp, remote_qpn);
		return next;
	}
	request->lid = be16_to_cpu(address->rlid);
	request->qpn = word & 0xffffff;
	return next + (word & MLX5_EXTENDED_UD_AV ? sizeof(*address) : COMPACT_ADDRESS_SIZE);
}

static bool parse_data(struct cx_request *request, void *next)
{
	const void *end = request->wqe + request->size;

	while (next < end) {
		const struct mlx5_wqe_data_seg *data = next;
		const u32 word = be32_to_cpu(data->byte_count), length = word & ~MLX5_INLINE_SEG;

		if (word & MLX5_INLINE_SEG) {
			add_segment(&request->local,
			            (struct cx_segment){ .length = length,
			                                 .inline_data = next + sizeof(word) });
			next += ALIGN(sizeof(word) + length, 16);
		} else {
			cx_list_add(&request->local, data);
			next += sizeof(*data);
		}
	}
	return next == end;
}

bool cx_parse(struct cx_request *request)
{
	void *next = parse_destination(request, request->wqe + sizeof(request->control));
	struct mlx5_wqe_raddr_seg *remote = NULL;

	switch (request->opcode) {
	case MLX5_OPCODE_SEND:
	case MLX5_OPCODE_SEND_IMM:
	case MLX5_OPCODE_SEND_INVAL:
		break;
	case MLX5_OPCODE_RDMA_WRITE:
	case MLX5_OPCODE_RDMA_WRITE_IMM:
	case MLX5_OPCODE_RDMA_READ:
		remote = next;
		next = remote + 1;
		break;
	case MLX5_OPCODE_ATOMIC_CS:
	case MLX5_OPCODE_ATOMIC_FA:
		remote = next;
		request->atomic = (void *)(remote + 1);
		next = request->atomic + 1;
		break;
	default:
		pr_info_ratelimited("WQE opcode %#x is not emulated\n", request->opcode);
		return false;
	}
	if (!parse_data(request, next))
		return false;
	cx_list_start(&request->remote, NULL);
	if (remote)
		add_segment(&request->remote,
		            (struct cx_segment){ .key = be32_to_cpu(remote->rkey),
		                                 .length = request->local.length,
		                                 .address = be64_to_cpu(remote->raddr) });
	return true;
}
