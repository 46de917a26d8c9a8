// SPDX-License-Identifier: Apache-2.0
#include "collect/survey/offsets.h"

#include <endian.h>
#include <unistd.h>

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/mlx5_user_ioctl_cmds.h>

#include "objects.h"

enum {
	NEAR = 512,
	FAR = 8192,
};

/* The kernel's addresses of the specimens, as far as they have been followed. */
struct found {
	struct pair device, cqs, qps;
};

/* No specimen has these, so they keep their distance from a neighbour. Checks judge the first two.
 */
static const struct {
	enum field field, neighbour;
	int distance;
} followers[] = {
	{ FIELD_PD_NAME, FIELD_PD_TASK, 8 },
	{ FIELD_QP_GID, FIELD_QP_NUMBER, -16 },
	{ FIELD_QP_SRQ, FIELD_QP_SEND_CQ, 56 },
};

static struct clue pointer_to(struct pair value)
{
	return (struct clue){ value, UINT64_MAX, 0 };
}

/* A small number is everywhere, so the index is also known by the lists of CQs that follow it. */
static struct pair find_device(struct search *search, const struct peek_state *seen,
                               const struct rdma_device *device, bool is_mlx5)
{
	const struct pair file = BOTH(seen->file);
	const struct pair context =
		search_pointer(search, FIELD_FILE_CONTEXT, file, pointer_to(file), NEAR);
	const struct clue index[] = {
		{ BOTH(device->index), UINT32_MAX, 0 }, { .at = 8 }, { .at = 24 }, { .at = 40 }
	};
	const size_t length = strnlen(device->name, sizeof(uint64_t));
	struct clue name = { .bits = 0 };

	memcpy(&name.value.of[0], device->name, length);
	memset(&name.bits, 0xff, length);
	name.value.of[1] = name.value.of[0];

	const struct pair found = search_pointer(search, FIELD_CONTEXT_DEVICE, context, name, FAR);

	search_u64(search, FIELD_CONTEXT_FILE, context, file);
	search_u64(search, FIELD_CONTEXT_TASK, context, BOTH(seen->task));
	search_by_clues(search, FIELD_DEVICE_INDEX, found, index, ARRAY_SIZE(index));
	search_u32(search, FIELD_DEVICE_DRIVER, found,
	           BOTH(is_mlx5 ? RDMA_DRIVER_MLX5 : RDMA_DRIVER_RXE));
	return found;
}

static void find_verbs(struct search *search, const struct specimens *made,
                       const struct peek_state *seen, struct found *found)
{
	const struct pair qps = search_pointer(search, FIELD_UOBJECT_OBJECT, made->qps.uobject,
	                                       pointer_to(made->qps.uobject), NEAR);
	const struct pair pds = search_read(search, FIELD_UOBJECT_OBJECT, made->pds.uobject);

	found->qps = qps;
	found->cqs = search_read(search, FIELD_UOBJECT_OBJECT, made->cqs.uobject);
	search_u64(search, FIELD_UOBJECT_HANDLE, made->qps.uobject, made->qps.handle);
	search_u64(search, FIELD_QP_UOBJECT, qps, made->qps.uobject);
	search_u64(search, FIELD_QP_DEVICE, qps, found->device);
	search_u64(search, FIELD_QP_PD, qps, pds);
	search_u64(search, FIELD_QP_SEND_CQ, qps, found->cqs);
	search_u64(search, FIELD_QP_TASK, qps, BOTH(seen->task));
	search_u32(search, FIELD_QP_NUMBER, qps, made->qps.number);
	search_u32(search, FIELD_QP_TYPE, qps, made->qps.type);
	search_u32(search, FIELD_QP_PORT, qps, made->qps.port);
	search_u64(search, FIELD_PD_DEVICE, pds, found->device);
	search_u64(search, FIELD_PD_TASK, pds, BOTH(seen->task));
	search_u64(search, FIELD_CQ_DEVICE, found->cqs, found->device);
	search_u32(search, FIELD_CQ_ENTRIES, found->cqs, made->cqs.entries);
}

static void find_rings(struct search *search, const struct specimens *made,
                       const struct peek_state *seen, const struct found *found)
{
	const uint64_t within_page = (uint64_t)getpagesize() - 1;
	const struct pair doorbell = made->qps.doorbell;
	const struct pair page = { { doorbell.of[0] & ~within_page,
		                     doorbell.of[1] & ~within_page } };
	const struct pair pages = search_pointer(search, FIELD_MLX5_DOORBELL_PAGE, found->qps,
	                                         pointer_to(page), NEAR);

	search_u64(search, FIELD_MLX5_PAGE_ADDRESS, pages, page);
	search_by_clues(search, FIELD_MLX5_DOORBELL_DMA, found->qps,
	                &(struct clue){ doorbell, within_page, 0 }, 1);
	search_u64(search, FIELD_MLX5_BUFFER, found->qps, made->qps.buffer);
	search_u32(search, FIELD_MLX5_RING_OFFSET, found->qps, made->qps.ring_offset);
	search_u32(search, FIELD_MLX5_RING_BLOCKS, found->qps, made->qps.ring_blocks);
	search_pointer(search, FIELD_MLX5_CQ_UMEM, found->cqs, pointer_to(made->cqs.buffer), NEAR);
	search_u32(search, FIELD_MLX5_CQ_ENTRY_BYTES, found->cqs, made->cqs.entry_bytes);
	search_u64(search, FIELD_MLX5_ADAPTER, seen->adapter ? found->device : BOTH(0),
	           BOTH(seen->adapter));
}

static void find_devx(struct search *search, const struct specimens *made)
{
	const struct pair objects =
		search_read(search, FIELD_UOBJECT_OBJECT, made->devx_pds.uobject);
	const struct pair umems =
		search_pointer(search, FIELD_DEVX_UMEM,
	                       search_read(search, FIELD_UOBJECT_OBJECT, made->umems.uobject),
	                       pointer_to(made->umems.address), NEAR);
	const struct clue address[] = {
		pointer_to(made->umems.address),
		{ made->umems.is_writable, UMEM_WRITABLE | UMEM_DMABUF, sizeof(uint64_t) },
	};
	struct clue destroy[] = { { BOTH(htobe16(DEVX_DEALLOC_PD)), UINT16_MAX, 0 },
		                  { .bits = UINT32_MAX, .at = COMMAND_NUMBER_AT } };
	struct pair id;

	for (size_t which = 0; which < 2; which++) {
		id.of[which] = (uint64_t)DEVX_ALLOC_PD << 32 | made->devx_pds.number.of[which];
		destroy[1].value.of[which] = htobe32((uint32_t)made->devx_pds.number.of[which]);
	}
	search_u64(search, FIELD_DEVX_ID, objects, id);
	search_by_clues(search, FIELD_DEVX_DESTROY, objects, destroy, ARRAY_SIZE(destroy));
	search_by_clues(search, FIELD_UMEM_ADDRESS, umems, address, ARRAY_SIZE(address));
	search_u64(search, FIELD_UMEM_LENGTH, umems, made->umems.length);
}

/* A file's list starts at the object that was made last. */
static void find_list(struct search *search, const struct specimens *made,
                      const struct peek_state *seen)
{
	const struct pair unlike = { { made->qps.uobject.of[0], made->umems.uobject.of[0] } };
	const struct pair ids = { { UVERBS_OBJECT_QP, MLX5_IB_OBJECT_DEVX_UMEM } };
	const struct pair classes = search_pointer(search, FIELD_UOBJECT_CLASS, unlike,
	                                           (struct clue){ ids, UINT32_MAX, 0 }, NEAR);

	search_u32(search, FIELD_CLASS_ID, classes, ids);
	search_by_clues(search, FIELD_UOBJECT_LIST, unlike, &(struct clue){ .at = 0 }, 1);
	search_u64(search, FIELD_FILE_OBJECTS, BOTH(seen->file),
	           BOTH(seen->uobject + (uint64_t)search->layout.offsets[FIELD_UOBJECT_LIST]));
}

void find_offsets(struct search *search, const struct specimens *made,
                  const struct peek_state *seen, const struct rdma_device *device, bool is_mlx5)
{
	struct found found = { .device = find_device(search, seen, device, is_mlx5) };
	int *offsets = search->layout.offsets;

	find_verbs(search, made, seen, &found);
	for (size_t i = 0; i < ARRAY_SIZE(followers); i++) {
		if (offsets[followers[i].neighbour] != NOT_OVERRIDDEN)
			offsets[followers[i].field] =
				offsets[followers[i].neighbour] + followers[i].distance;
	}
	if (!made->has_devx)
		return;
	find_rings(search, made, seen, &found);
	find_devx(search, made);
	find_list(search, made, seen);
}
