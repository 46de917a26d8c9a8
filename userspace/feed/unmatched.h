// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Tells of each -p and --job that no consumer has matched, which would else be an empty table. */

#include "model/snapshot.h"

struct unmatched {
	struct selection left;
	char jobs_seen[160];
};

void unmatched_begin(struct unmatched *unmatched, const struct selection *selection);
void unmatched_feed(struct unmatched *unmatched, const struct snapshot *snapshot);
/* Says it, once, and frees it. */
void unmatched_end(struct unmatched *unmatched);
