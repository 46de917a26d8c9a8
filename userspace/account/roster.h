// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The consumers of a run, with their totals, from when each is first seen until it has gone. */

#include <uthash.h>

#include "model/observation.h"

struct member {
	struct consumer consumer;
	size_t qp_accounts; /* that point here */
	uint64_t exited_in; /* the sample that found it gone; 0 while it runs */
	size_t claim;       /* its place among the claims being settled, if it has one */
	UT_hash_handle by_pid;
};

/* A zeroed one is empty. */
struct roster {
	VEC(struct member *) members; /* by serial */
	struct member *processes;     /* the newest of each pid */
	uint64_t last_serial;
};

/* Takes in the processes that the observation identifies, and notes those that have exited. */
void roster_fold(struct roster *roster, const struct observation *observation, uint64_t sequence);

/* These add the consumer when it is new. `name` serves for a process that /proc never showed. */
struct member *roster_process(struct roster *roster, uint32_t pid, const char *name,
                              uint64_t sequence);
struct member *roster_kernel(struct roster *roster, const char *module);
struct member *roster_unknown(struct roster *roster);
/* Holds what is known only to be of that process's job. It goes once it is no longer asked for. */
struct member *roster_job(struct roster *roster, const struct identity *process, uint64_t sequence);

/* Adding a rail moves the member's others. */
struct rail *member_rail(struct member *member, const struct port *port);
/* Clears what each sample counts anew. */
void roster_begin_sample(struct roster *roster);
void roster_drop_port(struct roster *roster, uint32_t port_serial);
/* Copies every consumer, and then forgets those that it has marked as gone. */
void roster_publish(struct roster *roster, uint64_t sequence, consumer_list *consumers);
void roster_free(struct roster *roster);
