// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * When --qp-rate cannot reach every busy QP in each sample, packets are seen up to a round of
 * queries after the port has counted them. PSNs can then explain the port only over several rounds.
 */

#include <stdint.h>

#include "account/estimate.h"

/* A zeroed one is ready. */
struct catch_up {
	uint64_t round_ns; /* the longest that a moving QP has lately gone unsampled */
	uint64_t lagging_until_ns;
	uint64_t busy_ns;     /* when the port last carried payload */
	double claimed_bytes; /* these two fade over a few rounds */
	double wire_bytes;
};

struct catch_up_step {
	uint64_t now_ns;
	uint64_t span_ns;
	uint64_t round_ns;    /* 0 when every moving QP was sampled in step */
	double claimed_bytes; /* newly seen packets at their MTU */
};

/* Sets `step->lag`, from a step that is otherwise complete. */
void catch_up_judge(struct catch_up *state, const struct catch_up_step *news,
                    struct port_step *step);
