// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Modules, libraries and the kind of machine. `sys` is the top of a sysfs tree, or -1. */

#include "collect/os/sysfs_root.h"
#include "model/host.h"
#include "model/observation.h"

/* The descriptor that the root's class path starts from. */
int sysfs_base(const struct sysfs_root *root);
/* Unknown for a copy without its modules. */
enum answer module_is_loaded(int sys, const char *name);

/* All but `no_device`. The functions are in `facts` already. */
void system_read(struct host_facts *facts, const struct sysfs_root *root,
                 const struct observation *observation, host_gap_list *gaps);
