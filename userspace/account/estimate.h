// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The likeliest figure within each consumer's bounds, where the evidence favours one. */

#include "account/claim.h"
#include "account/headers.h"

/* What one port's estimate keeps between samples. A zeroed one is ready. */
struct estimator {
	double read_share[DIRECTION_COUNT]; /* by queue, of its reliable packets */
	double debt[DIRECTION_COUNT];       /* sized payload that the port has yet to count */
	double fill[DIRECTION_COUNT]; /* the share of unseen packets that the last sample had room
	                                 for */
};

/* What the estimate leaves of one direction, for the books and for the heirs. */
struct remainder {
	double header_bytes;
	double control_packets;
	double retransmit_packets;
	double bytes;     /* payload that nobody's packets explain; 0 unless it is beyond doubt */
	double packets;   /* that carried it */
	bool may_be_some; /* though too little to tell from the error of what was sized */
};

/* Bounds come first. `exact` is all the sized work that went through the port. */
void estimate_settle(struct estimator *estimator, const struct wire *wire,
                     const struct exact_work *exact, claim_list *claims,
                     struct remainder left[DIRECTION_COUNT]);
