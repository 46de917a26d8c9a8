// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

/* The kernel's types, cut down to the fields that are read. CO-RE finds where they really are. */

#include <linux/types.h>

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

struct task_struct {
	struct task_struct *group_leader;
	struct signal_struct *signal;
	char comm[16];
};

struct list_head {
	struct list_head *next;
};

struct file {
	void *private_data;
};

struct bpf_iter__task_file {
	struct file *file;
};

#include "ib_verbs.h"

#pragma clang attribute pop
