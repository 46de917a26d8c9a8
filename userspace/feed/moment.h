// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The values of --since and --until. Most mean something only beside a recording. */

#include <stdbool.h>
#include <stdint.h>

enum moment_kind {
	MOMENT_ABSOLUTE,
	MOMENT_TIME_OF_DAY,
	MOMENT_AFTER_START,
	MOMENT_BEFORE_END,
};

struct moment {
	const char *text; /* NULL when not given */
	enum moment_kind kind;
	uint64_t ns; /* since the epoch, since midnight, or from that end of the recording */
	bool has_zone;
	int zone_seconds; /* east of UTC */
};

bool moment_parse(const char *text, struct moment *moment);
/*
 * On the wall clock, for a recording from `first_ns` to `last_ns`. A time of day is the latest
 * such within it; failing that, the nearest on one of its days.
 */
uint64_t moment_resolve(const struct moment *moment, uint64_t first_ns, uint64_t last_ns);
