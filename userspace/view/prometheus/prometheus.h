// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stdio.h>

#include "view/prometheus/metrics.h"

/* The metrics must have seen a report. What is unknown has no sample. */
void prometheus_print(const struct metrics *metrics, FILE *out);
