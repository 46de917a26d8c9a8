// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model/report.h"

/*
 * The difference of two snapshots, without findings. `departed` holds the consumers that went
 * between the two snapshots and so are in neither, or only in the earlier; it may be NULL.
 */
void report_build(struct report *report, struct snapshot *earlier, struct snapshot *later,
                  const consumer_list *departed, const struct report_options *options);
/* The same without consumers, which is enough to judge by. */
void report_build_ports(struct report *report, struct snapshot *earlier, struct snapshot *later,
                        const struct report_options *options);
