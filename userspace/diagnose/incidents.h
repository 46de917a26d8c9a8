/* SPDX-License-Identifier: Apache-2.0 */
#pragma once

/* Joins what the rules say from second to second, so that a report tells each incident once. */

#include "model/report.h"

struct incident {
	struct finding worst; /* in this window, and not tentative; else only its subject counts */
	bool is_firm;         /* there is such a one */
	bool is_open;         /* the last review raised it */
	bool has_ended;       /* its rule has said so */
	uint64_t raised_ns;   /* by the first review; monotonic, like the next two */
	uint64_t reviewed_ns;
	uint64_t seen_ns;
	uint64_t since_wall_ns, seen_wall_ns;
	bool is_matched;
};

struct incidents {
	VEC(struct incident) all;
	uint64_t floor_ns;  /* what had ended by then is not told */
	uint64_t window_ns; /* when the window began */
	bool has_reviewed;
};

/* Takes the findings of a review, which must follow the one before without a gap. */
void incidents_follow(struct incidents *incidents, const struct report *review);
/* Dates the report's findings, adds the incidents of its window that they lack, and starts anew. */
void incidents_tell(struct incidents *incidents, struct report *report);
