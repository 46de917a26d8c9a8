// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

/* The kernel's types, cut down to the fields that are read. CO-RE finds where they really are. */

#include <linux/types.h>

/* None of these is ever on the stack. */
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wpadded"
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

enum pid_type {
	PIDTYPE_PID,
	PIDTYPE_TGID
};

struct signal_struct {
	struct pid *pids[2];
};

struct file {
	void *private_data;
};

struct fdtable {
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct task_struct {
	struct files_struct *files;
	struct task_struct *group_leader;
	struct signal_struct *signal;
	char comm[16];
};

struct list_head {
	struct list_head *next;
};

struct bpf_iter__task_file {
	struct file *file;
};

#include "ib_verbs.h"

#pragma clang attribute pop
#pragma clang diagnostic pop
