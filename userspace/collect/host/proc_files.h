// SPDX-License-Identifier: Apache-2.0
#pragma once

/* What the host checks read about one process. */

#include "collect/os/environment.h"
#include "model/host.h"

/* The library by which it could use RDMA, by its mappings and variables; NULL if it has none. */
const char *process_transport(uint32_t pid, const struct environment *environment);
/* False also when its root is closed to us. */
bool process_has_own_root(uint32_t pid);
/* Sets the two memlock members; false when /proc does not tell. */
bool process_read_memlock(struct host_process *process);
/* The NUMA nodes near a CPU that any of its threads may run on; 0 when there is only one node. */
uint64_t process_near_numa_nodes(uint32_t pid, int sys);
