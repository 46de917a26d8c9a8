// SPDX-License-Identifier: Apache-2.0
#pragma once

/* COMMAND: started as the user who called sudo, and held until the probes are ready for it. */

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

struct child {
	pid_t pid; /* 0: none */
	int gate;
};

/* It gets `open_files` as its limit. False after saying why. */
bool child_fork(struct child *child, char *const *command, const struct rlimit *open_files);
/* False when it could not start, and has said why. */
bool child_release(struct child *child);
/* Leaves it a zombie, so that /proc still names it, but reaps its orphaned descendants. */
bool child_has_ended(pid_t child, int *status);
/* Waits for it, and gives its exit status as a shell would. One never released does not run. */
int child_reap(struct child *child);
