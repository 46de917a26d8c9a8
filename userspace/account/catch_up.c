// SPDX-License-Identifier: Apache-2.0
#include "account/catch_up.h"

#include <math.h>

#include "base/numbers.h"

#define ROUNDS_REMEMBERED 3
#define ROUNDS_TO_WAIT    2
/* Below 1, since bursts are claimed late. */
#define EXPLAINED_SHARE 0.6
#define BUSY_PACKETS    64

void catch_up_judge(struct catch_up *state, const struct catch_up_step *news,
                    struct port_step *step)
{
	const double wire_bytes = step->bytes[TX] + step->bytes[RX];

	if (news->round_ns) {
		state->round_ns = news->round_ns;
		state->lagging_until_ns = news->now_ns + (ROUNDS_TO_WAIT + 1) * news->round_ns;
	}
	if (wire_bytes > BUSY_PACKETS * step->mtu)
		state->busy_ns = news->now_ns;

	const double memory =
		ROUNDS_REMEMBERED * seconds_from_ns(max_u64(state->round_ns, NS_PER_SECOND));
	const double kept = exp(-seconds_from_ns(news->span_ns) / memory);

	state->claimed_bytes = state->claimed_bytes * kept + news->claimed_bytes;
	state->wire_bytes = state->wire_bytes * kept + wire_bytes;
	if (news->now_ns > state->lagging_until_ns)
		step->lag = LAG_NONE;
	else if (state->claimed_bytes >= EXPLAINED_SHARE * state->wire_bytes &&
	         news->now_ns <= state->busy_ns + ROUNDS_TO_WAIT * state->round_ns)
		step->lag = LAG_CATCHING_UP;
	else
		step->lag = LAG_UNEXPLAINED;
}
