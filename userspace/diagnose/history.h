// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The ports' recent totals, about a second apart, so that findings can look behind a window. */

#include "base/numbers.h"
#include "model/snapshot.h"

/* Snapshots jitter, so a span that should last N seconds is asked for nine tenths of that. */
#define ABOUT_SECONDS(n) ((n) * (NS_PER_SECOND / 10 * 9))
/* How far back a finding looks when its report's window is shorter. */
#define HORIZON_NS (10 * NS_PER_SECOND)
/* How far back it may look when the node was quiet in between. */
#define MEMORY_NS (30 * NS_PER_SECOND)

enum {
	MOST_MOMENTS = 96
};

/* Error counters take turns to be read, so each is as old as the snapshot that it names. */
struct health_mark {
	uint64_t risen;
	uint64_t read_in;
};

struct mark {
	uint32_t serial;
	bool counting; /* it is active, and its byte counters were just read */
	uint32_t breaks;
	uint64_t sampled_ns;
	uint64_t bytes[DIRECTION_COUNT];
	uint64_t packets; /* both ways */
	struct health_mark health[HEALTH_COUNT];
};

struct moment {
	uint64_t sequence;
	uint64_t ns;
	VEC(struct mark) marks;
};

/* Oldest first; the last is the present. A slice is the time between two neighbours. */
typedef VEC(struct moment) history;

/* A long history is thinned out, which only makes its slices longer. */
void history_add(history *moments, const struct snapshot *snapshot);
/* The last moment at or before `ns`, or else the first. */
size_t history_index_at(const history *moments, uint64_t ns);
/* Drops what is not needed to look back as far as `ns`. */
void history_forget(history *moments, uint64_t ns);
void history_free(history *moments);

/* NULL when the port was not there. */
struct mark *moment_mark(const struct moment *moment, uint32_t serial);
/* Bytes per second in the busier direction; negative when unknown. Either may be NULL. */
double rate_between(const struct mark *earlier, const struct mark *later);
