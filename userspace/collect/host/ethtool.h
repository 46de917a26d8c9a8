/* SPDX-License-Identifier: Apache-2.0 */
#pragma once

/* The drivers' own statistics of Ethernet interfaces. A read holds the kernel's network lock. */

#include "collect/os/sysfs_root.h"
#include "model/host.h"

enum {
	DEEPEST_STACKING = 3, /* a macvlan on a VLAN on a bond */
};

struct ethtool_reading {
	struct pause_reading pauses;
	uint64_t wire_bytes[DIRECTION_COUNT]; /* with RDMA; 0 where the driver has none */
};

/*
 * Sums the statistics of the physical interfaces under `netdev`, which may be a bond or a VLAN.
 * Gives 0, -EOPNOTSUPP when they have no such counters, or another negative errno.
 */
int ethtool_read(struct ethtool_reading *reading, const struct sysfs_root *root,
                 const char *netdev);
