/* SPDX-License-Identifier: Apache-2.0 */
#pragma once

#include "collect/os/sysfs_root.h"
#include "model/host.h"

/* The kernel's AER counts of adapters and bridges. `before` holds the last reading, or is NULL. */
void pci_read_errors(struct host_facts *facts, const struct host_facts *before,
                     const struct sysfs_root *root, uint64_t now_ns);
