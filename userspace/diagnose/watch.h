// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Follows every snapshot of a run, so that a finding can wait until its cause persists. */

#include "model/report.h"

struct watch;

/* `options` must outlive it. */
struct watch *watch_new(const struct finding_options *options);
void watch_feed(struct watch *watch, struct snapshot *snapshot);
/* Fills `report->findings`, worst first. The report ends at the snapshot fed last. */
void watch_judge(struct watch *watch, struct report *report);
void watch_free(struct watch *watch);
