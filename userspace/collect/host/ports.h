// SPDX-License-Identifier: Apache-2.0
#pragma once

/* A port's addresses, its interface and its verbs node. */

#include "collect/os/sysfs_root.h"
#include "model/host.h"
#include "model/observation.h"

/* The directory of the port's device, or -1. */
int host_device_open(const struct sysfs_root *root, const struct port_reading *port);

/* Appends to `facts->gids`. `highest_index` is read even if many empty entries precede it. */
void host_port_read_gids(struct host_facts *facts, struct host_port *host, int device,
                         const struct port_reading *port, uint32_t highest_index);
/* The directory of an interface, or -1. */
int host_interface_open(const struct sysfs_root *root, const char *name);
void host_port_read_interface(struct host_port *host, const struct sysfs_root *root,
                              const struct port_reading *port);

/* Each entry of the table is a firmware command. */
void host_port_read_pkeys(struct host_port *host, int device, const struct port_reading *port);
void host_port_read_verbs(struct host_port *host, const struct sysfs_root *root,
                          const struct port_reading *port);
