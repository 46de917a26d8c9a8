// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

/* Stops a thread that the hold's helper traces, as it comes back from modifying a QP. */

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "user_probes.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

struct task_struct___held {
	unsigned int ptrace;
	int tgid;
	struct task_struct___held *parent; /* its tracer, while it has one */
	struct {
		unsigned long sig[1];
	} blocked;
} __attribute__((preserve_access_index));

/* As the kernel numbers it, which in a container is not what the helper calls itself. */
__u32 helper_tgid;

SEC("raw_tp")
int announce_helper(void *unused)
{
	helper_tgid = bpf_get_current_pid_tgid() >> 32;
	return 0;
}

SEC("kretprobe/ib_modify_qp_with_udata")
int hold_after_modify(void *unused)
{
	struct task_struct___held *task = (void *)bpf_get_current_task();

	/* A blocked signal would stop nothing now, and surprise the thread later. */
	if (BPF_CORE_READ(task, ptrace) &&
	    (__u32)BPF_CORE_READ(task, parent, tgid) == helper_tgid &&
	    !(BPF_CORE_READ(task, blocked.sig[0]) & 1UL << (HOLD_SIGNAL - 1)))
		bpf_send_signal_thread(HOLD_SIGNAL);
	return 0;
}
