// SPDX-License-Identifier: Apache-2.0
#include "collect/survey/specimens.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/mlx5-abi.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "base/memory.h"

/* Of each specimen, a page apiece. */
enum page {
	CQ_PAGE,
	QP_PAGE,
	DOORBELL_PAGE,
	UMEM_PAGE,
	PAGE_COUNT
};

enum {
	RECEIVE_SHIFT = 4,
	STATE_INIT = 1,
	/* Of enum ib_qp_attr_mask: the state, access, partition key and port. */
	MASK_TO_INIT = 1 | 1 << 3 | 1 << 4 | 1 << 5,
	MAX_ATTRIBUTES = 5,
};

struct maker {
	struct specimens *made;
	int uverbs;
	bool is_mlx5;
	const volatile struct peek_state *seen;
	int error; /* the first */
	union {
		struct ib_uverbs_get_context_resp context;
		struct ib_uverbs_alloc_pd_resp pd;
		struct ib_uverbs_create_cq_resp cq;
		struct ib_uverbs_create_qp_resp qp;
		char with_the_drivers[256];
	} * reply;
};

static uint64_t page_of(const struct maker *maker, size_t which, enum page page)
{
	return (uintptr_t)maker->made->memory + (which * PAGE_COUNT + page) * (size_t)getpagesize();
}

/* Gives the uobject that it made. */
static uint64_t command(struct maker *maker, enum ib_uverbs_write_cmds id, const void *core,
                        size_t core_size, const void *of_mlx5, size_t mlx5_size)
{
	struct {
		struct ib_uverbs_cmd_hdr header;
		char body[192];
	} request = { .header = { .command = id, .out_words = sizeof(*maker->reply) / 4 } };
	const size_t size = sizeof(request.header) + core_size + (maker->is_mlx5 ? mlx5_size : 0);

	request.header.in_words = (uint16_t)(size / 4);
	memcpy(request.body, core, core_size);
	if (of_mlx5)
		memcpy(request.body + core_size, of_mlx5, mlx5_size);
	if (!maker->error && write(maker->uverbs, &request, size) < 0)
		maker->error = -errno;
	return maker->seen->uobject;
}

static void make_context(struct maker *maker)
{
	const struct ib_uverbs_get_context core = { .response = (uintptr_t)maker->reply };
	const struct mlx5_ib_alloc_ucontext_req_v2 mlx5 = {
		.total_num_bfregs = 2,
		.flags = maker->made->has_devx ? MLX5_IB_ALLOC_UCTX_DEVX : 0,
		.max_cqe_version = 1,
	};

	maker->error = 0;
	command(maker, IB_USER_VERBS_CMD_GET_CONTEXT, &core, sizeof(core), &mlx5, sizeof(mlx5));
	if (!maker->error)
		close((int)maker->reply->context.async_fd);
}

static uint32_t make_pd(struct maker *maker, size_t which)
{
	const struct ib_uverbs_alloc_pd core = { .response = (uintptr_t)maker->reply };

	maker->made->pds.uobject.of[which] =
		command(maker, IB_USER_VERBS_CMD_ALLOC_PD, &core, sizeof(core), NULL, 0);
	return maker->reply->pd.pd_handle;
}

static uint32_t make_cq(struct maker *maker, size_t which)
{
	const struct ib_uverbs_create_cq core = { .response = (uintptr_t)maker->reply,
		                                  .cqe = which ? 7 : 31,
		                                  .comp_channel = -1 };
	const struct mlx5_ib_create_cq mlx5 = { .buf_addr = page_of(maker, which, CQ_PAGE),
		                                .db_addr = page_of(maker, which, DOORBELL_PAGE),
		                                .cqe_size = which ? 128 : 64 };
	struct specimens *made = maker->made;

	made->cqs.uobject.of[which] = command(maker, IB_USER_VERBS_CMD_CREATE_CQ, &core,
	                                      sizeof(core), &mlx5, sizeof(mlx5));
	made->cqs.entries.of[which] = maker->reply->cq.cqe;
	made->cqs.entry_bytes.of[which] = mlx5.cqe_size;
	made->cqs.buffer.of[which] = mlx5.buf_addr;
	return maker->reply->cq.cq_handle;
}

/* The first is given a port, and the second stays in reset without one. */
static void make_qp(struct maker *maker, size_t which, uint32_t pd, const uint32_t cqs[2])
{
	const struct mlx5_ib_create_qp mlx5 = {
		.buf_addr = page_of(maker, which, QP_PAGE),
		.db_addr = page_of(maker, which, DOORBELL_PAGE) + (which ? 0x9c0 : 0x440),
		.sq_wqe_count = which ? 8 : 16,
		.rq_wqe_count = which ? 128 : 32,
		.rq_wqe_shift = RECEIVE_SHIFT,
	};
	const struct ib_uverbs_create_qp core = {
		.response = (uintptr_t)maker->reply,
		.user_handle = ~mlx5.buf_addr,
		.pd_handle = pd,
		.send_cq_handle = cqs[which],
		.recv_cq_handle = cqs[!which],
		.max_send_wr = 1,
		.max_recv_wr = 1,
		.max_send_sge = 1,
		.max_recv_sge = 1,
		.qp_type = which ? IB_UVERBS_QPT_UD : IB_UVERBS_QPT_RC,
	};
	struct specimens *made = maker->made;

	made->qps.uobject.of[which] = command(maker, IB_USER_VERBS_CMD_CREATE_QP, &core,
	                                      sizeof(core), &mlx5, sizeof(mlx5));
	made->qps.handle.of[which] = core.user_handle;
	made->qps.number.of[which] = maker->reply->qp.qpn;
	made->qps.type.of[which] = core.qp_type;
	made->qps.port.of[which] = !which;
	made->qps.buffer.of[which] = mlx5.buf_addr;
	made->qps.ring_offset.of[which] = mlx5.rq_wqe_count << RECEIVE_SHIFT;
	made->qps.ring_blocks.of[which] = mlx5.sq_wqe_count;
	made->qps.doorbell.of[which] = mlx5.db_addr;

	const struct ib_uverbs_modify_qp to_init = { .qp_handle = maker->reply->qp.qp_handle,
		                                     .attr_mask = MASK_TO_INIT,
		                                     .qp_state = STATE_INIT,
		                                     .port_num = 1 };

	if (!which)
		command(maker, IB_USER_VERBS_CMD_MODIFY_QP, &to_init, sizeof(to_init), NULL, 0);
}

#define ATTRIBUTE(id, bytes, value)                                                                \
	{                                                                                          \
		.attr_id = MLX5_IB_ATTR_DEVX_##id, .len = (bytes), .data = (uint64_t)(value)       \
	}

/* Gives the uobject that it made. */
static uint64_t devx_create(struct maker *maker, uint16_t object, uint16_t method,
                            const struct ib_uverbs_attr *attributes, size_t count)
{
	union {
		struct ib_uverbs_ioctl_hdr header;
		char room[sizeof(struct ib_uverbs_ioctl_hdr) +
		          MAX_ATTRIBUTES * sizeof(*attributes)];
	} request = { .header = {
			      .length = (uint16_t)(sizeof(request.header) +
		                                   count * sizeof(*attributes)),
			      .object_id = object,
			      .method_id = method,
			      .num_attrs = (uint16_t)count,
			      .driver_id = RDMA_DRIVER_MLX5,
		      } };

	memcpy(request.room + sizeof(request.header), attributes, count * sizeof(*attributes));
	maker->made->has_devx =
		maker->made->has_devx && ioctl(maker->uverbs, RDMA_VERBS_IOCTL, &request) == 0;
	return maker->seen->uobject;
}

static void make_devx(struct maker *maker, size_t which)
{
	struct specimens *made = maker->made;
	const uint64_t address = page_of(maker, which, UMEM_PAGE);
	const uint64_t length = which ? 0x700 : 0xb00;
	const uint32_t in[4] = { htobe32(DEVX_ALLOC_PD << 16) };
	uint32_t out[4] = { 0 };
	const struct ib_uverbs_attr umem[] = {
		ATTRIBUTE(UMEM_REG_HANDLE, 0, 0),
		ATTRIBUTE(UMEM_REG_ADDR, sizeof(address), address),
		ATTRIBUTE(UMEM_REG_LEN, sizeof(length), length),
		ATTRIBUTE(UMEM_REG_ACCESS, sizeof(uint32_t), which * IB_UVERBS_ACCESS_LOCAL_WRITE),
		ATTRIBUTE(UMEM_REG_OUT_ID, sizeof(out[0]), out),
	};
	const struct ib_uverbs_attr pd[] = {
		ATTRIBUTE(OBJ_CREATE_HANDLE, 0, 0),
		ATTRIBUTE(OBJ_CREATE_CMD_IN, sizeof(in), in),
		ATTRIBUTE(OBJ_CREATE_CMD_OUT, sizeof(out), out),
	};

	made->umems.uobject.of[which] =
		devx_create(maker, MLX5_IB_OBJECT_DEVX_UMEM, MLX5_IB_METHOD_DEVX_UMEM_REG, umem,
	                    ARRAY_SIZE(umem));
	made->umems.address.of[which] = address;
	made->umems.length.of[which] = length;
	made->umems.is_writable.of[which] = which;
	made->devx_pds.uobject.of[which] = devx_create(
		maker, MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_CREATE, pd, ARRAY_SIZE(pd));
	made->devx_pds.number.of[which] = be32toh(out[2]) & 0xffffff;
}

int specimens_make(struct specimens *made, int uverbs, bool is_mlx5,
                   const volatile struct peek_state *seen)
{
	const size_t page = (size_t)getpagesize();
	struct maker maker = { made, uverbs, is_mlx5, seen, .reply = NULL };
	__typeof__(*maker.reply) reply = { 0 };

	*made = (struct specimens){ .has_devx = is_mlx5,
		                    .memory = aligned_alloc(page, page * 2 * PAGE_COUNT) };
	if (!made->memory)
		return -ENOMEM;
	memset(made->memory, 0, page * 2 * PAGE_COUNT);
	maker.reply = &reply;
	make_context(&maker);
	if (maker.error && made->has_devx) {
		made->has_devx = false;
		make_context(&maker);
	}

	const uint32_t cqs[2] = { make_cq(&maker, 0), make_cq(&maker, 1) };

	for (size_t which = 0; which < 2; which++) {
		make_qp(&maker, which, make_pd(&maker, which), cqs);
		make_devx(&maker, which);
	}
	return maker.error;
}

void specimens_free(struct specimens *made)
{
	free(made->memory);
}
