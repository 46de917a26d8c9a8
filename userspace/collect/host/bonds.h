/* SPDX-License-Identifier: Apache-2.0 */
#pragma once

#include "collect/os/sysfs_root.h"
#include "model/host.h"
#include "model/observation.h"

/* Appends the members of the bond under the port, if it has one. `before` may be NULL. */
void bond_read_members(struct host_facts *facts, const struct host_facts *before,
                       const struct sysfs_root *root, const struct port_reading *port);
