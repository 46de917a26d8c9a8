// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Standard output or -o, for a command that prints once, at its end. */

#include "cli/options.h"
#include "view/text/style.h"

struct output {
	FILE *file;
	struct style style;
};

/* False after saying why. */
bool output_open(struct output *output, const struct options *options);
/* Gives the exit status. A closed pipe is no failure. */
int output_close(struct output *output);
