// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Streams a trace in the JSON trace event format, which Perfetto and chrome://tracing load. */

#include <stdio.h>

#include "model/report.h"

struct perfetto;

/* Nothing is written until there is something to show. */
struct perfetto *perfetto_begin(FILE *out, bool bits);
/* It must see every snapshot. */
void perfetto_add_events(struct perfetto *trace, const struct snapshot *snapshot,
                         const struct report_options *options);
void perfetto_add_report(struct perfetto *trace, const struct report *report);
void perfetto_end(struct perfetto *trace);
