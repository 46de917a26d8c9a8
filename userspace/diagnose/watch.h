/* SPDX-License-Identifier: Apache-2.0 */
#pragma once

/* Follows every snapshot of a run, so that a finding can wait until its cause persists. */

#include "model/report.h"

struct watch;

/* `options` must outlive it. */
struct watch *watch_new(const struct report_options *options);
void watch_feed(struct watch *watch, struct snapshot *snapshot);
/* Judges about a second within a longer window, up to the snapshot fed last. */
void watch_review(struct watch *watch, struct report *part);
/*
 * Fills `report->findings`, worst first. The report ends at the snapshot fed last, and either
 * reviews have covered all of it or none has.
 */
void watch_judge(struct watch *watch, struct report *report);
/* Nothing that has ended by now is told again. */
void watch_forget_ended(struct watch *watch);
void watch_free(struct watch *watch);
