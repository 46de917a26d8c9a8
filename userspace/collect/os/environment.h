// SPDX-License-Identifier: Apache-2.0
#pragma once

/* What a process's variables say of its job and rank. No I/O. */

#include <stddef.h>

#include "model/identity.h"

/* `length` bytes of terminated entries. It can hold secrets, so it is never kept or shown whole. */
struct environment {
	char *text;
	size_t length;
};

/* The first entry, NAME=VALUE, or the one after `entry`; NULL at the end. */
const char *environment_next(const struct environment *environment, const char *entry);
/* NULL when it is not set. */
const char *environment_get(const struct environment *environment, const char *name);
/* After parse_cgroups(): sets the rank and what goes with it, and the job where no cgroup did. */
void environment_identify(const struct environment *environment, struct identity *identity);
/* Whether a launcher's variables say that this is a rank of a job on several nodes. */
bool environment_is_of_multi_node_rank(const struct environment *environment);
