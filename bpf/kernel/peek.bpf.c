// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

/* Shows the survey its own RDMA objects as the kernel holds them. It runs the first two itself. */

#include <linux/bpf.h>

#include <asm/ptrace.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "peek_state.h"
#include "vmlinux.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

struct peek_state seen;

SEC("raw_tp")
int find_file(void *context)
{
	const struct task_struct *task = (const struct task_struct *)bpf_get_current_task();
	struct file **files = BPF_CORE_READ(task, files, fdt, fd);
	const struct file *file = 0;

	bpf_probe_read_kernel(&file, sizeof(void *), files + seen.descriptor);
	seen.task = (__u64)task;
	seen.file = (__u64)BPF_CORE_READ(file, private_data);
	return 0;
}

SEC("raw_tp")
int read_block(void *context)
{
	bpf_probe_read_kernel(seen.block, sizeof(seen.block), (const void *)seen.address);
	return 0;
}

SEC("kprobe")
int note_uobject(struct pt_regs *registers)
{
	if (bpf_get_current_task() == seen.task)
		seen.uobject = PT_REGS_PARM1(registers);
	return 0;
}

SEC("kprobe")
int note_adapter(struct pt_regs *registers)
{
	if (bpf_get_current_task() == seen.task)
		seen.adapter = PT_REGS_PARM1(registers);
	return 0;
}
