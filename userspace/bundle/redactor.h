// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * Replaces names and addresses in text, each always by the same stand-in. Addresses that share a
 * prefix still do afterwards, so subnets can be judged. Nothing is kept by which to undo it.
 */

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/vec.h"

struct alias {
	char *name;
	char stand_in[24];
};

struct address_bit {
	uint32_t next[2]; /* places in `bits`; 0 for none yet */
	bool flips;
};

/* A zeroed one is ready. */
struct redactor {
	VEC(struct alias) aliases;
	VEC(struct address_bit) bits;
};

/* From now on `name` becomes KIND1, KIND2 and so on. Both NULL and empty text are no name. */
void redactor_learn(struct redactor *redactor, const char *kind, const char *name);
/* For the caller to free. */
char *redacted(struct redactor *redactor, const char *text);
void redactor_free(struct redactor *redactor);
