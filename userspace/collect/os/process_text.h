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
/* Sets the cgroup, and the Slurm job, pod and container that it names, for cgroup v1 and v2. */
void parse_cgroups(const char *text, struct identity *identity);
/* After parse_cgroups(): replaces a SLUID by the number that users know the job by. */
void parse_job_number(const char *environment, size_t length, struct identity *identity);
/* Sets the rank and what goes with it. `environment` is `length` bytes of terminated entries. */
void parse_rank(const char *environment, size_t length, struct identity *identity);
