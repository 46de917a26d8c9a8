// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Turns samples of a 24-bit packet sequence number into a count that never falls. */

#include <stdbool.h>
#include <stdint.h>

#define PSN_RANGE (UINT32_C(1) << 24)

struct psn_track {
	bool started;
	uint32_t high_water;
	uint64_t packets;
};

void psn_start(struct psn_track *track, uint32_t psn);
/*
 * `at_most` bounds the packets since the last sample. A rewind holds the high-water mark. False
 * for a jump that is neither progress nor a rewind: it adds nothing, and counting goes on from it.
 */
bool psn_advance(struct psn_track *track, uint32_t psn, uint64_t at_most);
/* How far apart two PSNs are, the short way round. */
uint32_t psn_distance(uint32_t a, uint32_t b);
