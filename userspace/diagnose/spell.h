/* SPDX-License-Identifier: Apache-2.0 */
#pragma once

/* The latest stretch of time in which one rail stayed behind the rails that it is compared with. */

#include "diagnose/review.h"

/* One rail's traffic, with that of its virtual functions. */
struct load {
	const struct port *port;
	double floor;
	double rates[MOST_MOMENTS]; /* in the slice that ends at that moment; negative: unknown */
	uint32_t process_qps;
};

/* The slices from the one after moment `first` to the one that ends at `last`. */
struct comparison {
	const struct moment *moments;
	size_t first, last;
	const struct load *own;
	VEC(const struct load *) peers;
};

struct spell {
	enum lag lag;
	/* The time in which the same rails were ahead of it, and the mean rates in it. */
	uint64_t ns;
	double rate, usual;
	uint64_t began_ns, seen_ns;
	port_list leaders; /* for the caller to free */
	size_t alike;      /* the others that lag as it does */
	size_t twins;      /* the others that carry about as much */
	bool was_idle;     /* in some of that time */
	bool came_round;   /* it missed two bursts or more */
	bool kept_pace_before;
	bool follows_quiet;
	enum {
		SPELL_LASTS,
		SPELL_PAUSED,
		SPELL_CAUGHT_UP
	} end;
};

/* `standing` is what was said of the rail last time. Its lag is LAG_NONE when there is none. */
struct spell spell_of(const struct comparison *comparison, enum lag standing);
