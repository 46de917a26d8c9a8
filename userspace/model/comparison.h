// SPDX-License-Identifier: Apache-2.0
#pragma once

/* What differs between two reports of a node, or of two nodes. */

#include "model/fleet.h"

enum difference_kind {
	DIFFERENCE_RATE,    /* bytes a second */
	DIFFERENCE_LATENCY, /* nanoseconds */
	DIFFERENCE_ERRORS,  /* counts a second */
	DIFFERENCE_SETTING, /* these two have texts, and the others numbers */
	DIFFERENCE_FINDING,
};

enum side {
	BEFORE,
	AFTER,
	SIDE_COUNT
};

struct difference {
	enum difference_kind kind;
	const char *device; /* NULL for the whole node */
	uint32_t port;
	const char *what;
	double numbers[SIDE_COUNT];
	const char *texts[SIDE_COUNT]; /* NULL where that side has none */
};

struct comparison {
	const struct fleet_node *nodes[SIDE_COUNT];
	VEC(struct difference) differences; /* figures by their factor, then the rest */
};

static inline const char *difference_kind_name(enum difference_kind kind)
{
	static const char *const names[] = { "rate", "latency", "errors", "setting", "finding" };

	return names[kind];
}

static inline bool difference_has_numbers(const struct difference *difference)
{
	return difference->kind < DIFFERENCE_SETTING;
}
