// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

/* A place where RDMA devices are listed: this namespace's sysfs, another's, or a copy. */
struct sysfs_root {
	int sys; /* a descriptor of the tree's top; -1 when only the class directory is known */
	char class_path[4096]; /* the class directory, from `sys` or else the working directory */
	bool live;             /* a mounted sysfs, so netlink and BPF describe the same devices */
	bool given;            /* the user named it, so it may show another namespace than ours */
	int network_namespace; /* a descriptor; -1 for our own */
	uint64_t namespace_inode; /* 0 for our own */
	char namespace_path[320]; /* a process's link or a mount that keeps the namespace alive */
	char pod[64];
};

typedef VEC(struct sysfs_root) sysfs_root_list;

/* `top` is --sysfs, or NULL for INFINIBAND_PATH or /sys. False after saying why. */
bool sysfs_root_open(struct sysfs_root *root, const char *top);
/* With descriptors of its own. */
void sysfs_root_copy(struct sysfs_root *to, const struct sysfs_root *from);
void sysfs_root_close(struct sysfs_root *root);
bool directory_has_entries(int directory, const char *path);
bool sysfs_is_exclusive_mode(int sys);
