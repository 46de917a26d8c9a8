// SPDX-License-Identifier: Apache-2.0
#include "rail_link.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	GID_INDEX = 1,
	ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ,
};

void require(bool holds, const char *what)
{
	if (!holds)
		err(1, "%s", what);
}

static struct ibv_context *open_device(const char *name)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);

	for (struct ibv_device **device = devices; device && *device; device++) {
		struct ibv_context *context = strcmp(ibv_get_device_name(*device), name)
		                                      ? NULL
		                                      : ibv_open_device(*device);

		if (context) {
			ibv_free_device_list(devices);
			return context;
		}
	}
	errx(1, "cannot open %s", name);
}

static void create_cq(struct link_end *end, const struct link_shape *shape)
{
	struct ibv_cq_init_attr_ex wanted = {
		.cqe = 2 * shape->depth, .wc_flags = IBV_WC_EX_WITH_BYTE_LEN | IBV_WC_EX_WITH_QP_NUM
	};

	if (shape->extended_polls) {
		end->extended_cq = ibv_create_cq_ex(end->context, &wanted);
		end->cq = ibv_cq_ex_to_cq(end->extended_cq);
	} else {
		end->cq = ibv_create_cq(end->context, (int)wanted.cqe, NULL, NULL, 0);
	}
	require(end->cq, "create a CQ");
}

void link_end_open(struct link_end *end, const char *device, const struct link_shape *shape)
{
	*end = (struct link_end){ .context = open_device(device) };
	create_cq(end, shape);

	struct ibv_qp_init_attr_ex wanted = {
		.send_cq = end->cq,
		.recv_cq = end->cq,
		.cap = { shape->depth, shape->depth, 2, 1, shape->inline_bytes },
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = shape->signal_all,
		.comp_mask = IBV_QP_INIT_ATTR_PD |
		             (shape->extended_posts ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0),
		.pd = ibv_alloc_pd(end->context),
		.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_SEND,
	};
	struct ibv_qp_attr init = { .qp_state = IBV_QPS_INIT,
		                    .port_num = 1,
		                    .qp_access_flags = ACCESS };
	void *buffer = calloc(1, shape->size);

	require(wanted.pd && buffer, "allocate");
	end->memory = ibv_reg_mr(wanted.pd, buffer, shape->size, ACCESS);
	end->qp = ibv_create_qp_ex(end->context, &wanted);
	require(end->memory && end->qp, "create a QP");
	end->buffer = (struct ibv_sge){ (uintptr_t)buffer, shape->size, end->memory->lkey };
	require(!ibv_modify_qp(end->qp, &init,
	                       IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
	                               IBV_QP_ACCESS_FLAGS),
	        "move to INIT");
}

struct link_address link_end_address(const struct link_end *end)
{
	struct link_address address = { end->qp->qp_num, .buffer = end->buffer.addr,
		                        .key = end->memory->rkey };
	struct ibv_port_attr port;

	require(!ibv_query_port(end->context, 1, &port), "read the port");
	address.lid = port.lid;
	require(port.lid || !ibv_query_gid(end->context, 1, GID_INDEX, &address.gid), "read a GID");
	return address;
}

void link_end_connect(struct link_end *end, struct link_address peer, uint8_t retries)
{
	struct ibv_qp_attr path = {
		.qp_state = IBV_QPS_RTR,
		.path_mtu = IBV_MTU_4096,
		.dest_qp_num = peer.qpn,
		.min_rnr_timer = 12,
		.ah_attr = { .grh = { .dgid = peer.gid, .sgid_index = GID_INDEX, .hop_limit = 1 },
		             .dlid = peer.lid,
		             .is_global = !peer.lid,
		             .port_num = 1 },
		/* 67 ms where the retries are to run out, else 4 s, so that a delay causes none. */
		.timeout = retries < 7 ? 14 : 20,
		.retry_cnt = retries,
		.rnr_retry = 7,
	};

	require(!ibv_modify_qp(end->qp, &path,
	                       IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
	                               IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
	                               IBV_QP_MIN_RNR_TIMER),
	        "move to RTR");
	path.qp_state = IBV_QPS_RTS;
	require(!ibv_modify_qp(end->qp, &path,
	                       IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
	                               IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC),
	        "move to RTS");
}

void rail_link_open(struct rail_link *link, const char *from, const char *to,
                    const struct link_shape *shape)
{
	link_end_open(&link->receiver, to, shape);
	link_end_open(&link->sender, from, shape);
	link_end_connect(&link->receiver, link_end_address(&link->sender), shape->retries);
	link_end_connect(&link->sender, link_end_address(&link->receiver), shape->retries);
}

struct ibv_send_wr rail_link_write(struct rail_link *link)
{
	return (struct ibv_send_wr){
		.sg_list = &link->sender.buffer,
		.num_sge = 1,
		.opcode = IBV_WR_RDMA_WRITE,
		.wr.rdma = { link->receiver.buffer.addr, link->receiver.memory->rkey },
	};
}

void await_file(const char *path)
{
	if (!path)
		return;
	puts("ready");
	fflush(stdout);
	while (access(path, F_OK))
		usleep(20000);
}
