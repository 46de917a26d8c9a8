// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * mlx5: lists what applications have made, DEVX objects too, and reads QPs' contexts off the
 * firmware's commands. The walk takes no lock, so any pointer may be stale; it only reads.
 */

#include "kernel/read.h"

#include <bpf/bpf_endian.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_cmds.h>

#include "objects.h"

enum command {
	CREATE_CQ = 0x400,
	MODIFY_CQ = 0x403,
	CREATE_QP = 0x500,
	DESTROY_QP,
	RESET_TO_INIT,
	INIT_TO_RTR,
	RTR_TO_RTS,
	TO_ERROR = 0x507,
	TO_RESET = 0x50a,
	QUERY_QP,
	CREATE_DCT = 0x710,
	DESTROY_DCT,
};

/* Byte offsets in a command, and in the QP's context that follows. Numbers are big-endian. */
enum {
	CONTEXT_AT = 24,
	SERVICE_AT = 0,
	MTU_AT = 8,
	PEER_QPN_AT = 20,
	PEER_LID_AT = 28,
	PEER_GID_AT = 40,
	SEND_PSN_AT = 120,
	ACKED_PSN_AT = 136,
	SENT_MESSAGES_AT = 140,
	RECEIVE_PSN_AT = 148,
	RECEIVED_MESSAGES_AT = 176,
};

enum {
	DRIVER_MLX5 = 1,
	LOW_24 = 0xffffff,
	BLOCK_BYTES = 64,
	LIST_STRETCH = 256,
	LIST_STRETCHES = 1024,
};

#define GROWING_HASH(name, key_type, value_type, limit)                                            \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_HASH);                                                   \
		__uint(map_flags, BPF_F_NO_PREALLOC);                                              \
		__uint(max_entries, limit);                                                        \
		__uint(key_size, sizeof(key_type));                                                \
		__uint(value_size, sizeof(value_type));                                            \
	} name SEC(".maps")

GROWING_HASH(contexts, struct context_key, struct qp_context, 65536);
GROWING_HASH(objects, __u64, struct user_object, 131072);
SHARED_VALUE(changes, __u64);

static __always_inline __u32 word_at(__u64 address)
{
	__u32 word;

	bpf_probe_read_kernel(&word, sizeof(word), (const void *)address);
	return bpf_ntohl(word);
}

static __always_inline void read_path(struct qp_context *qp, __u64 context)
{
	const __u32 path = word_at(context + PEER_LID_AT);

	qp->mtu = word_at(context + MTU_AT) >> 29;
	qp->peer_qpn = word_at(context + PEER_QPN_AT) & LOW_24;
	qp->peer_lid = path;
	qp->is_global = path >> 23 & 1;
	bpf_probe_read_kernel(qp->peer_gid, sizeof(qp->peer_gid),
	                      (const void *)(context + PEER_GID_AT));
}

static __always_inline void read_progress(struct qp_context *qp, __u64 context)
{
	qp->psns[0] = word_at(context + SEND_PSN_AT) & LOW_24;
	qp->psns[1] = word_at(context + RECEIVE_PSN_AT) & LOW_24;
	qp->messages[0] = word_at(context + SENT_MESSAGES_AT) & LOW_24;
	qp->messages[1] = word_at(context + RECEIVED_MESSAGES_AT) & LOW_24;
	qp->acked_psn = word_at(context + ACKED_PSN_AT) & LOW_24;
}

__noinline int note_command(__u64 adapter, __u64 in, __u64 out)
{
	const __u32 command = word_at(in) >> 16;
	const bool names_qp = command >= CREATE_QP && command <= QUERY_QP;
	__u64 *count = shared_value(&changes);

	if (!count ||
	    !(names_qp || command == MODIFY_CQ || command == CREATE_DCT || command == DESTROY_DCT))
		return 0;

	const struct context_key key = {
		adapter, word_at((command == CREATE_QP ? out : in) + COMMAND_NUMBER_AT) & LOW_24
	};
	const struct qp_context blank = { 0 };

	if (command != QUERY_QP)
		__sync_fetch_and_add(count, 1);
	if (command == DESTROY_QP)
		bpf_map_delete_elem(&contexts, &key);
	if (!names_qp || command == DESTROY_QP)
		return 0;
	bpf_map_update_elem(&contexts, &key, &blank, command == CREATE_QP ? BPF_ANY : BPF_NOEXIST);

	struct qp_context *qp = bpf_map_lookup_elem(&contexts, &key);

	if (!qp)
		return 0;
	if (command == CREATE_QP) {
		qp->created = *count;
		qp->service = word_at(in + CONTEXT_AT + SERVICE_AT) >> 16;
	} else if (command == INIT_TO_RTR) {
		read_path(qp, in + CONTEXT_AT);
	} else if (command == RTR_TO_RTS) {
		qp->readied = *count;
	} else if (command == QUERY_QP) {
		read_path(qp, out + CONTEXT_AT);
		read_progress(qp, out + CONTEXT_AT);
	}
	if (command == CREATE_QP || command == TO_RESET)
		qp->state = 1;
	else if (command <= RTR_TO_RTS || command == TO_ERROR)
		qp->state = command - CREATE_QP; /* these commands are numbered as the states are */
	return 0;
}

static __always_inline void on_command(const struct call *call)
{
	note_command(call->arguments[0], call->arguments[1], call->arguments[3]);
}

ON_RETURN(command, IS_ZERO, on_command)

static __always_inline __u64 cq_address(__u64 cq)
{
	return READ(__u64, READ(__u64, cq, MLX5_CQ_UMEM), UMEM_ADDRESS);
}

static __always_inline void describe_verbs_qp(struct user_object *found, __u64 qp)
{
	found->kind = OBJECT_VERBS_QP;
	found->number = READ(__u32, qp, QP_NUMBER);
	found->port = READ(__u32, qp, QP_PORT);
	found->type = READ(__u32, qp, QP_TYPE);
	found->address = READ(__u64, qp, MLX5_BUFFER) + READ(__u32, qp, MLX5_RING_OFFSET);
	found->length = (__u64)READ(__u32, qp, MLX5_RING_BLOCKS) * BLOCK_BYTES;
	found->doorbell = READ(__u64, READ(__u64, qp, MLX5_DOORBELL_PAGE), MLX5_PAGE_ADDRESS) +
	                  READ(__u64, qp, MLX5_DOORBELL_DMA) % config.page_bytes;
	found->cq_address = cq_address(READ(__u64, qp, QP_SEND_CQ));
}

/* The command that will destroy it repeats its number, which one that was freed may not. */
static __always_inline bool describe_devx(struct user_object *found, __u64 object)
{
	const __u64 id = READ(__u64, object, DEVX_ID);
	const __u32 command = id >> 32;

	found->kind = command == CREATE_QP    ? OBJECT_DEVX_QP
	              : command == CREATE_DCT ? OBJECT_DEVX_TARGET
	                                      : OBJECT_DEVX_CQ;
	found->number = id & LOW_24;
	return (command == CREATE_QP || command == CREATE_DCT || command == CREATE_CQ) &&
	       (word_at(object + offset_of_DEVX_DESTROY() + COMMAND_NUMBER_AT) & LOW_24) ==
	               found->number;
}

/* A dma-buf's address is no pointer. */
static __always_inline bool describe_memory(struct user_object *found, __u64 umem)
{
	const __u8 flags = READ(__u8, umem + sizeof(__u64), UMEM_ADDRESS);

	found->kind = flags & UMEM_WRITABLE ? OBJECT_WRITABLE_MEMORY : OBJECT_READ_ONLY_MEMORY;
	found->address = READ(__u64, umem, UMEM_ADDRESS);
	found->length = READ(__u64, umem, UMEM_LENGTH);
	return !(flags & UMEM_DMABUF);
}

struct list_walk {
	__u64 head;
	__u64 link;
	struct user_object file;
};

/* 0 at the end, and where the walk cannot go on. */
__noinline int list_step(struct list_walk *walk)
{
	if (!walk || !walk->link || walk->link == walk->head)
		return 0;

	const __u64 uobject = walk->link - offset_of_UOBJECT_LIST();
	const __u64 object = READ(__u64, uobject, UOBJECT_OBJECT);
	struct user_object found = walk->file;
	bool matters = true;

	switch (READ(__u32, READ(__u64, uobject, UOBJECT_CLASS), CLASS_ID)) {
	case UVERBS_OBJECT_QP:
		describe_verbs_qp(&found, object);
		break;
	case UVERBS_OBJECT_CQ:
		found.kind = OBJECT_VERBS_CQ;
		found.address = cq_address(object);
		found.type = READ(__u32, object, MLX5_CQ_ENTRY_BYTES);
		found.length = (READ(__u32, object, CQ_ENTRIES) + 1ULL) * found.type;
		break;
	case MLX5_IB_OBJECT_DEVX_OBJ:
		matters = describe_devx(&found, object);
		break;
	case MLX5_IB_OBJECT_DEVX_UMEM:
		matters = describe_memory(&found, READ(__u64, object, DEVX_UMEM));
		break;
	default:
		matters = false;
	}

	const struct context_key key = { found.adapter, found.number };
	const struct qp_context *context = bpf_map_lookup_elem(&contexts, &key);
	__u64 next;

	if (context && (found.kind == OBJECT_VERBS_QP || found.kind == OBJECT_DEVX_QP))
		found.context = *context;
	bpf_probe_read_kernel(&next, sizeof(next), (const void *)walk->link);
	if (next == walk->link ||
	    (matters && object && bpf_map_update_elem(&objects, &uobject, &found, BPF_ANY)))
		return 0;
	walk->link = next;
	return 1;
}

__noinline int list_stretch(struct list_walk *walk)
{
	for (__u32 i = 0; i < LIST_STRETCH; i++) {
		if (!list_step(walk))
			return 0;
	}
	return 1;
}

/* A uverbs file is known by its context, which points back to it. Forks share one. */
SEC("iter/task_file")
int list_objects(struct bpf_iter__task_file *iteration)
{
	const struct file *open_file = iteration->file;

	if (!open_file)
		return 0;

	const __u64 file = (__u64)BPF_CORE_READ(open_file, private_data);
	const __u64 context = file ? READ(__u64, file, FILE_CONTEXT) : 0;

	if (!context || READ(__u64, context, CONTEXT_FILE) != file)
		return 0;

	const __u64 device = READ(__u64, context, CONTEXT_DEVICE);
	const __u64 task = READ(__u64, context, CONTEXT_TASK);
	struct list_walk walk = { .head = file + offset_of_FILE_OBJECTS(),
		                  .link = READ(__u64, file, FILE_OBJECTS) };

	if (READ(__u32, device, DEVICE_DRIVER) != DRIVER_MLX5 ||
	    bpf_map_lookup_elem(&objects, &file))
		return 0;
	walk.file.adapter = READ(__u64, device, MLX5_ADAPTER);
	walk.file.device_index = READ(__u32, device, DEVICE_INDEX);
	walk.file.tgid = tgid_of(task);
	read_process_name(walk.file.process_name, task);
	walk.file.kind = OBJECT_BROKEN_FILE;
	bpf_map_update_elem(&objects, &file, &walk.file, BPF_ANY);
	for (__u32 i = 0; i < LIST_STRETCHES && list_stretch(&walk); i++)
		continue;

	struct user_object *noted = bpf_map_lookup_elem(&objects, &file);

	if (noted && walk.link == walk.head)
		noted->kind = OBJECT_OPEN_FILE;
	return 0;
}
