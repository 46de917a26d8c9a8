// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

/* Reads kernel structures, at the offsets that CO-RE or the loader gives. */

#include "kernel/hook.h"

#include <bpf/bpf_core_read.h>

#include "vmlinux.h"

enum {
	PID_NAMESPACE_LEVELS = 8
};

/* The configuration is frozen, so the verifier sees a constant, and only one of the branches. */
#define DEFINE_OFFSET(id, type, path)                                                              \
	static __always_inline __u32 offset_of_##id(void)                                          \
	{                                                                                          \
		const int own = config.layout.offsets[FIELD_##id];                                 \
		return own != NOT_OVERRIDDEN ? (__u32)own                                          \
		                             : bpf_core_field_offset(struct type, path);           \
	}
KERNEL_FIELDS(DEFINE_OFFSET)

#define DEFINE_MODULE_OFFSET(id, type, path)                                                       \
	static __always_inline __u32 offset_of_##id(void)                                          \
	{                                                                                          \
		return (__u32)config.layout.offsets[FIELD_##id];                                   \
	}
MODULE_FIELDS(DEFINE_MODULE_OFFSET)

#define HAS_FIELD(id) (config.layout.offsets[FIELD_##id] != NOT_OVERRIDDEN)

/* From a copy of the structure, or through a pointer that fentry was given. */
#define LOAD(type, base, id) (*(type const *)((const char *)(base) + offset_of_##id()))

/* From any address; zero when it cannot be read. */
#define READ(type, address, id)                                                                    \
	({                                                                                         \
		type value_;                                                                       \
		READ_INTO(&value_, address, id);                                                   \
		value_;                                                                            \
	})

#define READ_INTO(to, address, id)                                                                 \
	bpf_probe_read_kernel(to, sizeof(*(to)), (const void *)((address) + offset_of_##id()))

static __always_inline __u32 completion_size(void)
{
	const int own = config.layout.completion_size;

	return own != NOT_OVERRIDDEN ? (__u32)own : bpf_core_type_size(struct ib_wc);
}

/*
 * The process of a thread, as our pid namespace numbers it; 0 if it has no number there. A thread
 * that has exited has lost its own pids, but holds on to its process's signal_struct.
 */
__noinline int tgid_of(__u64 task_address)
{
	const struct task_struct *task = (const struct task_struct *)task_address;
	const struct pid *pid = BPF_CORE_READ(task, signal, pids[PIDTYPE_TGID]);
	const __u32 deepest = BPF_CORE_READ(pid, level);
	const char *numbers = (const char *)pid + bpf_core_field_offset(struct pid, numbers);

	for (__u32 level = 0; pid && level <= deepest && level < PID_NAMESPACE_LEVELS; level++) {
		const struct upid *number =
			(const struct upid *)(numbers + level * bpf_core_type_size(struct upid));

		if (BPF_CORE_READ(number, ns, ns.inum) == config.pid_namespace_inode)
			return BPF_CORE_READ(number, nr);
	}
	return 0;
}

static __always_inline void read_process_name(char name[16], __u64 task)
{
	BPF_CORE_READ_STR_INTO((char(*)[16])name, (const struct task_struct *)task, group_leader,
	                       comm);
}

/* The module that allocated a protection domain: the QP itself often names only rdma_cm. */
static __always_inline void read_pd_owner(char name[MODULE_NAME_SIZE], __u64 pd)
{
	bpf_probe_read_kernel_str(name, MODULE_NAME_SIZE, READ(const void *, pd, PD_NAME));
}

static __always_inline void event_set_device(struct raw_event *event, __u64 device)
{
	if (device && !READ_INTO(&event->device_index, device, DEVICE_INDEX))
		event->has |= RAW_HAS_DEVICE;
}
