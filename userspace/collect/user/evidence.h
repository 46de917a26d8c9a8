// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The user probes' part of an observation. It attaches and detaches on a thread of its own. */

#include <sys/types.h>

#include "collect/kernel/evidence.h"

struct user_evidence;

/* Never NULL. Places no probe unless the options ask. Its arguments must outlive it. */
struct user_evidence *user_evidence_open(const struct probe_options *options,
                                         const struct selection *selection,
                                         struct kernel_evidence *kernel);
/* COMMAND was forked and has not run yet. Called by the thread that forked it. */
void user_evidence_follow_command(struct user_evidence *user, pid_t command);
/* A key asked for this process's posts, and perhaps polls, to be probed, or no longer. */
void user_evidence_toggle(struct user_evidence *user, struct process_id process, bool polls);
/*
 * Runs after kernel_evidence_collect(). Adds what the probes saw to `traced`, `events` and
 * `lost`, and sets evidence[EVIDENCE_USER].
 */
void user_evidence_collect(struct user_evidence *user, struct observation *observation);
void user_evidence_close(struct user_evidence *user);
