// SPDX-License-Identifier: Apache-2.0
#pragma once

/* What the files under /proc/PID hold. No I/O. */

#include "model/identity.h"

struct process_stat {
	char name[16];
	char state;
	uint32_t parent;
	uint64_t start_ticks;
	uint64_t cpu_ticks;
};

bool parse_process_stat(const char *text, struct process_stat *stat);
/* The text after "Uid:" or another such label at the start of a line; NULL when there is none. */
const char *status_field(const char *text, const char *label);
struct figure parse_status_number(const char *text, const char *label);
/* Sets the cgroup, and the job, pod and container that it names, for cgroup v1 and v2. */
void parse_cgroups(const char *text, struct identity *identity);
/* Takes 7 from "7.server", and 7[2] from an array's task. */
void parse_job_id(const char *text, struct identity *identity);
/* Of the kubelet's NAMESPACE_NAME_UID: true, with both names set, if that is the identity's pod. */
bool parse_pod_folder(const char *folder, struct identity *identity);
