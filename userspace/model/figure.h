// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A number that may be unknown. A zeroed one is unknown, and so is empty text in the model. */
struct figure {
	uint64_t value;
	bool known;
};

static inline struct figure figure_of(uint64_t value)
{
	return (struct figure){ value, true };
}

#define FIGURE_UNKNOWN ((struct figure){ 0, false })

/* It sums those that are known. */
static inline void figure_add(struct figure *sum, struct figure more)
{
	if (more.known)
		*sum = figure_of(sum->value + more.value);
}

enum direction {
	TX,
	RX,
	DIRECTION_COUNT
};

static inline enum direction opposite(enum direction direction)
{
	return direction == TX ? RX : TX;
}

static inline const char *direction_name(unsigned int direction)
{
	return direction == TX ? "tx" : "rx";
}
