// SPDX-License-Identifier: Apache-2.0
#include "account/psn.h"

enum {
	/* A READ takes all its PSNs when it is asked for, before the port has seen one packet. */
	AHEAD_OF_THE_PORT = 1 << 16,
	/* So close behind, it is a rewind even where the port leaves room for a lap. */
	SURE_REWIND = 1 << 18,
	LONGEST_REWIND = 1 << 21,
};

void psn_start(struct psn_track *track, uint32_t psn)
{
	track->started = true;
	track->high_water = psn % PSN_RANGE;
}

bool psn_advance(struct psn_track *track, uint32_t psn, uint64_t at_most)
{
	const uint32_t ahead = (psn - track->high_water) % PSN_RANGE;
	const uint32_t behind = PSN_RANGE - ahead;
	const bool possible = ahead <= at_most + AHEAD_OF_THE_PORT;

	if (behind <= (possible ? SURE_REWIND : LONGEST_REWIND))
		return true;
	track->high_water = psn % PSN_RANGE;
	if (possible)
		track->packets += ahead;
	return possible;
}

uint32_t psn_distance(uint32_t a, uint32_t b)
{
	const uint32_t ahead = (a - b) % PSN_RANGE;

	return ahead < PSN_RANGE / 2 ? ahead : PSN_RANGE - ahead;
}
