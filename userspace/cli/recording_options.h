// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <argp.h>

#include "feed/options.h"

#define SLOWEST_SPEED 0.125
#define FASTEST_SPEED 1024.0

/* Its input is a struct recording_options. */
extern const struct argp recording_argp;

/* False, after saying why, when writing to `output` would destroy what --from reads. */
bool recording_is_spared(const struct recording_options *options, const char *output);
