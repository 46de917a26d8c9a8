// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Decides which reports are of one node, and what each node is called. */

#include "model/fleet.h"

/* Start one as { .fleet = fleet }. */
struct roster {
	struct fleet *fleet;
	struct roster_entry *entries;
};

/* The text is the fleet's; `label` and `hostname` may be NULL. Valid until the next call. */
struct fleet_node *roster_node(struct roster *roster, const char *source, const char *label,
                               const char *hostname);
/* Gives every node a name of its own, and frees the roster. */
void roster_finish(struct roster *roster);
