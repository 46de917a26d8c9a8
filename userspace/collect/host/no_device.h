// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "collect/os/sysfs_root.h"

/* Why `root` lists no RDMA device, and what to do: one line without a full stop. */
void host_explain_no_device(const struct sysfs_root *root, char *text, size_t size);
