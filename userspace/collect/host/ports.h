// SPDX-License-Identifier: Apache-2.0
#pragma once

/* A port's GID table, its interface and that interface's pause counters. */

#include "collect/os/sysfs_root.h"
#include "model/host.h"
#include "model/observation.h"

/* The directory of the port's device, or -1. */
int host_device_open(const struct sysfs_root *root, const struct port_reading *port);

/* Appends to `facts->gids`. `highest_index` is read even if many empty entries precede it. */
void host_port_read_gids(struct host_facts *facts, struct host_port *host, int device,
                         const struct port_reading *port, uint32_t highest_index);
void host_port_read_interface(struct host_port *host, const struct sysfs_root *root,
                              const struct port_reading *port);

/*
 * Sums the ethtool statistics of the physical interfaces under `netdev`, which may be a bond or a
 * VLAN. Gives 0, -EOPNOTSUPP when they have no such counters, or another negative errno.
 */
int pauses_read(struct pause_reading *reading, const struct sysfs_root *root, const char *netdev);
