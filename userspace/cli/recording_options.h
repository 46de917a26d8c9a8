// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <argp.h>

#include "feed/moment.h"
#include "store/rotation.h"

#define SLOWEST_SPEED 0.125
#define FASTEST_SPEED 1024.0

struct recording_options {
	const char *from;
	struct moment since;
	struct moment until;
	bool all_consumers;
	double speed; /* 0 when not given */

	bool force;
	struct rotation_limits limits;

	/* What the recording in `from` was made with; set when its feed is opened. */
	uint64_t recorded_interval_ns;
	bool recorded_qps;
};

/* Its input is the `recording` member of a struct options. */
extern const struct argp recording_argp;

/* False, after saying why, when writing to `output` would destroy what --from reads. */
bool recording_is_spared(const struct recording_options *options, const char *output);
