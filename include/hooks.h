// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

/* How the loader sets up an object of kernel probes. */

#include <linux/types.h>

#include "fields.h"

/* A hook NAME has the programs fentry_NAME and fexit_NAME, or kprobe_NAME and kretprobe_NAME. */
// clang-format off
#define HOOKS(X) \
	X(post_send) X(post_recv) X(post_srq_recv) X(poll_cq) X(create_kernel) X(create_user) \
	X(modify) X(modify_user) X(query) X(destroy) X(device_event) X(alloc_mr) \
	X(qp_event) X(pin) X(pin_peer) X(pin_dmabuf) X(pin_on_demand) X(cm_event) X(command)
// clang-format on

#define HOOK_ENUMERATOR(name) HOOK_##name,
enum hook_id {
	HOOKS(HOOK_ENUMERATOR) HOOK_COUNT
};

enum {
	UNIQUE_ID_OWNERS = 3,
	OWNER_NAME_WORDS = 2,
};

#define HOOK_CONFIG_SECTION ".rodata.config"
/* Not libbpf's own sections, since the loader finds the targets of these programs itself. */
#define FENTRY_SECTION "hook_entry"
#define FEXIT_SECTION  "hook_exit"

struct hook_config {
	__u64 unique_id_owners[UNIQUE_ID_OWNERS][OWNER_NAME_WORDS]; /* names, padded with zeros */
	__u64 pid_namespace_device;
	__u64 pid_namespace_inode;
	__u64 page_bytes;
	struct layout layout;
	__u8 argument_counts[HOOK_COUNT]; /* fexit finds the result after the arguments */
	__u8 driver_id;
	__u8 hides_qps; /* the driver does GSI and registration work on QPs of its own */
	__u8 padding[7];
};

/* A kretprobe finds the arguments that its kprobe saved by where the caller's stack was. */
struct call_key {
	__u64 stack_pointer;
	__u64 hook;
};

struct call {
	__u64 arguments[4];
	__u64 result;
};

/* A posted receive; the value is the size of its buffer. */
struct receive_key {
	__u64 queue; /* the address of a QP or of a shared receive queue */
	__u64 id;
};
