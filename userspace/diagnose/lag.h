// SPDX-License-Identifier: Apache-2.0
#pragma once

/* When a rail is busy, and when it is behind others: the same on one node and across a fleet. */

#include <stdbool.h>
#include <stddef.h>

#include "model/finding.h"

/* The bytes per second from which a port counts as busy. */
double busy_floor(const struct port *port);
/* `standing` is what was said of it last time. */
enum lag lag_of(double rate, double usual, enum lag standing);
/* The first and the last stage of a pipeline have one neighbour, and so half the traffic. */
bool may_end_pipeline(double rate, double usual);
const char *lag_finding_id(enum lag lag);
/* The lower median, so that one heavy rail does not set the pace. Sorts; 0 for no rates. */
double usual_rate(double *rates, size_t count);
