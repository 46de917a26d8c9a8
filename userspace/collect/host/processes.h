// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Follows the processes that use RDMA, and the ranks of multi-node jobs that do not. */

#include "model/host.h"
#include "model/observation.h"

struct process_watch;

typedef VEC(struct device_user {
	uint32_t pid;
	uint32_t has_qps;
}) device_user_list;

/* `sys` stays the caller's. Ranks are looked for, all over /proc, only with `finds_ranks`. */
struct process_watch *process_watch_new(int sys, bool finds_ranks);
/* Gives when it is due again, unless the users change. */
uint64_t process_watch_update(struct process_watch *watch, const struct observation *observation,
                              const device_user_list *users, bool last);
/* Appends its processes and its gaps. */
void process_watch_publish(const struct process_watch *watch, struct host_facts *facts);
void process_watch_free(struct process_watch *watch);
