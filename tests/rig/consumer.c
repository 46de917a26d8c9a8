// SPDX-License-Identifier: GPL-2.0-only
/* A reliable connection between two InfiniBand devices, and its polling. */
#include "rig.h"

#include <linux/delay.h>
#include <linux/sched/signal.h>

#define STALE_BYTE_LEN 0x7777777

static const struct rig_word mtus[] = {
	{ "256", IB_MTU_256 },   { "512", IB_MTU_512 },   { "1024", IB_MTU_1024 },
	{ "2048", IB_MTU_2048 }, { "4096", IB_MTU_4096 }, {},
};

static LIST_HEAD(consumers);

struct rig_consumer *rig_consumer_find(const char *name)
{
	struct rig_consumer *consumer;

	list_for_each_entry(consumer, &consumers, link) {
		if (strcmp(consumer->name, name) == 0)
			return consumer;
	}
	return NULL;
}

static void close_end(struct rig_end *end)
{
	struct ib_device *device;

	if (IS_ERR_OR_NULL(end->pd))
		return;
	device = end->pd->device;
	if (!IS_ERR_OR_NULL(end->qp))
		ib_destroy_qp(end->qp);
	if (!IS_ERR_OR_NULL(end->srq))
		ib_destroy_srq(end->srq);
	if (!IS_ERR_OR_NULL(end->cq))
		ib_destroy_cq(end->cq);
	if (!IS_ERR_OR_NULL(end->mr))
		ib_dereg_mr(end->mr);
	if (end->buffer.length) {
		ib_dma_unmap_sg(device, &end->buffer, 1, DMA_BIDIRECTIONAL);
		kfree(sg_virt(&end->buffer));
	}
	ib_dealloc_pd(end->pd);
}

void rig_consumer_remove(struct rig_consumer *consumer)
{
	list_del(&consumer->link);
	close_end(&consumer->near);
	close_end(&consumer->far);
	kvfree(consumer);
}

void rig_consumers_remove(void)
{
	while (!list_empty(&consumers))
		rig_consumer_remove(list_first_entry(&consumers, struct rig_consumer, link));
}

static int add_buffer(struct rig_end *end)
{
	void *memory = kzalloc(RIG_BUFFER_SIZE, GFP_KERNEL);

	if (!memory)
		return -ENOMEM;
	sg_init_one(&end->buffer, memory, RIG_BUFFER_SIZE);
	if (!ib_dma_map_sg(end->pd->device, &end->buffer, 1, DMA_BIDIRECTIONAL))
		return -ENOMEM;
	end->mr = ib_alloc_mr(end->pd, IB_MR_TYPE_MEM_REG, RIG_BUFFER_SIZE / PAGE_SIZE);
	if (IS_ERR(end->mr))
		return (int)PTR_ERR(end->mr);
	return ib_map_mr_sg(end->mr, &end->buffer, 1, NULL, PAGE_SIZE) == 1 ? 0 : -EINVAL;
}

static int open_end(struct rig_end *end, struct ib_device *device, const char *owner,
                    struct ib_qp_init_attr init, bool shared)
{
	struct ib_cq_init_attr cq_attr = { .cqe = 2 * init.cap.max_send_wr };
	struct ib_srq_init_attr srq_attr = { .attr = { init.cap.max_recv_wr, RIG_MAX_SGES } };

	end->depth = init.cap.max_send_wr;
	end->pd = __ib_alloc_pd(device, IB_PD_UNSAFE_GLOBAL_RKEY, owner);
	if (IS_ERR(end->pd))
		return (int)PTR_ERR(end->pd);
	end->cq = ib_create_cq(device, NULL, NULL, NULL, &cq_attr);
	if (IS_ERR(end->cq))
		return (int)PTR_ERR(end->cq);
	if (shared)
		end->srq = ib_create_srq(end->pd, &srq_attr);
	if (IS_ERR(end->srq))
		return (int)PTR_ERR(end->srq);
	init.send_cq = init.recv_cq = end->cq;
	init.srq = end->srq;
	end->qp = ib_create_qp_kernel(end->pd, &init, owner);
	return PTR_ERR_OR_ZERO(end->qp) ?: add_buffer(end);
}

static int move_to(struct ib_qp *qp, struct ib_qp_attr *attr, enum ib_qp_state state, int mask)
{
	attr->qp_state = state;
	return ib_modify_qp(qp, attr, IB_QP_STATE | mask);
}

static int connect(struct ib_qp *qp, const struct ib_qp *peer, struct ib_qp_attr attr)
{
	struct ib_port_attr port;
	const int error = ib_query_port(peer->device, RIG_PORT, &port);

	if (error)
		return error;
	attr.dest_qp_num = peer->qp_num;
	rdma_ah_set_dlid(&attr.ah_attr, port.lid);
	return move_to(qp, &attr, IB_QPS_INIT, IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS) ?:
	       move_to(qp, &attr, IB_QPS_RTR,
	               IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
	                       IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER) ?:
	       move_to(qp, &attr, IB_QPS_RTS,
	               IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
	                       IB_QP_MAX_QP_RD_ATOMIC);
}

int rig_consumer_add(const char *name, struct rig_arguments *arguments)
{
	struct ib_device *near = rig_device(rig_text(arguments, "device", "mlx5_0"));
	struct ib_device *far = rig_device(rig_text(arguments, "peer", "mlx5_1"));
	const u64 depth = rig_number(arguments, "depth", 256);
	const u64 sges = rig_number(arguments, "sges", RIG_MAX_SGES);
	const bool shared = rig_number(arguments, "srq", 0);
	const bool signals_all = rig_number(arguments, "sig_all", 0);
	const struct ib_qp_init_attr init = {
		.qp_type = IB_QPT_RC,
		.sq_sig_type = signals_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.cap = { depth, depth, sges, sges },
	};
	const struct ib_qp_attr attr = {
		.port_num = RIG_PORT,
		.qp_access_flags = IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE,
		.path_mtu = rig_choice(arguments, "mtu", mtus, IB_MTU_4096),
		.timeout = rig_number(arguments, "timeout", 0),
		.rnr_retry = 7,
		.ah_attr = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = RIG_PORT },
	};
	struct rig_consumer *consumer;
	int error;

	if (rig_arguments_check(arguments))
		return -EINVAL;
	if (!near || !far || rig_consumer_find(name))
		return rig_refuse("a device is missing, or the name '%s' is taken", name);
	if (!depth || depth > RIG_MAX_DEPTH || !sges || sges > RIG_MAX_SGES)
		return rig_refuse("depth is 1 to 8192, and sges 1 to 30");
	consumer = kvzalloc(sizeof(*consumer), GFP_KERNEL);
	if (!consumer)
		return -ENOMEM;
	strscpy(consumer->name, name, sizeof(consumer->name));
	consumer->signals_all = signals_all;
	list_add_tail(&consumer->link, &consumers);
	error = open_end(&consumer->near, near, consumer->name, init, shared) ?:
	        open_end(&consumer->far, far, "peer", init, false) ?:
	        connect(consumer->near.qp, consumer->far.qp, attr) ?:
	        connect(consumer->far.qp, consumer->near.qp, attr);
	if (error)
		rig_consumer_remove(consumer);
	return error;
}

/* mlx5 leaves these fields alone where they mean nothing. What an earlier receive would have left
 * there is the worst case for a tracer that reads them. */
static void make_stale(struct rig_end *end)
{
	for (size_t i = 0; i < ARRAY_SIZE(end->completions); i++) {
		end->completions[i].opcode = IB_WC_RECV;
		end->completions[i].byte_len = STALE_BYTE_LEN;
	}
}

void rig_poll(struct rig_end *end)
{
	const int batch = ARRAY_SIZE(end->completions);

	for (int count = batch; count == batch;) {
		make_stale(end);
		count = ib_poll_cq(end->cq, batch, end->completions);
		for (int i = 0; i < count; i++) {
			if (!(end->completions[i].wr_id & RIG_RECEIVE_ID) &&
			    end->marks_used != READ_ONCE(end->marks_added))
				WRITE_ONCE(end->completed,
				           end->marks[end->marks_used++ % RIG_MAX_DEPTH]);
		}
	}
}

int rig_wait(struct rig_end *end, u32 outstanding)
{
	for (;;) {
		rig_poll(end);
		if (signal_pending(current))
			return -EINTR;
		if (end->posted - end->completed <= outstanding ||
		    end->marks_used == end->marks_added)
			return 0;
		usleep_range(100, 200);
	}
}
