// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

/* What the walk of mlx5's uverbs objects finds, and what the firmware's commands tell of QPs. */

#include <linux/types.h>

enum object_kind {
	OBJECT_OPEN_FILE,
	OBJECT_BROKEN_FILE, /* its list changed under the walk, or did not fit */
	OBJECT_VERBS_QP,
	OBJECT_DEVX_QP,
	OBJECT_DEVX_TARGET, /* a DCT, which only answers */
	OBJECT_VERBS_CQ,
	OBJECT_DEVX_CQ, /* its ring is among the writable memory */
	OBJECT_READ_ONLY_MEMORY,
	OBJECT_WRITABLE_MEMORY,
};

/* The firmware's service types. */
enum {
	SERVICE_RC = 0,
	SERVICE_UC = 1,
	SERVICE_UD = 2,
	SERVICE_DC = 5,
};

enum {
	COMMAND_NUMBER_AT = 8, /* the byte of a firmware command at which it names its object */
	/* The flags of a struct ib_umem, which are bit fields after its address. */
	UMEM_WRITABLE = 1,
	UMEM_DMABUF = 4,
};

struct context_key {
	__u64 adapter; /* the address of its struct mlx5_core_dev */
	__u64 qpn;
};

/* A stamp is the count of changes at that moment; 0 when it was before the hook. */
struct qp_context {
	__u64 created;
	__u64 readied; /* it moved to RTS, so its send ring starts at 0 */
	__u32 psns[2]; /* these three are of the last query, and the pairs are TX and RX */
	__u32 messages[2];
	__u32 acked_psn;
	__u32 peer_qpn;
	__u8 peer_gid[16];
	__u16 peer_lid;
	__u8 is_global;
	__u8 mtu;     /* enum ib_mtu; 0 until it is connected */
	__u8 service; /* once `created` */
	__u8 state;   /* one more than its enum ib_qp_state; 0 until a command changes it */
	__u8 padding[2];
};

/* In `objects`, by its address in the kernel. Those in the value are the process's. */
struct user_object {
	__u64 adapter;
	__u64 address;
	__u64 length;
	__u64 doorbell;
	__u64 cq_address;
	__u32 kind;
	__u32 tgid;
	__u32 device_index;
	__u32 port; /* 0 when unknown */
	__u32 number;
	__u32 type; /* of a verbs QP its enum ib_qp_type, of a CQ the size of an entry */
	char process_name[16];
	struct qp_context context;
};
