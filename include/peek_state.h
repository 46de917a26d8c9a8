// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

/* What the survey of modules without BTF shares with its programs. */

#include <linux/types.h>

enum {
	/* A block is aligned, so it lies within one page. */
	PEEK_WORDS = 64
};

struct peek_state {
	__u64 task;    /* the surveying thread */
	__u64 file;    /* the struct ib_uverbs_file of `descriptor` */
	__u64 uobject; /* the last that the thread made */
	__u64 adapter; /* the struct mlx5_core_dev of its last firmware command */
	__u64 address;
	__u64 descriptor;
	__u32 block[PEEK_WORDS]; /* zeros where `address` cannot be read */
};
