// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Turns the snapshots of a run, live or replayed, into reports with their findings. */

#include "model/report.h"

struct window;

/* `options` must outlive it; a change to them shows in the next report. */
struct window *window_new(const struct report_options *options);
/* It must see every snapshot, in order, and takes its own reference. */
void window_feed(struct window *window, struct snapshot *snapshot);
/*
 * Reports on the span from the window's start to the snapshot fed last, where the next window
 * then starts. False when no two snapshots span it yet.
 */
bool window_close(struct window *window, struct report *report);
/* What was fed so far only tells which incidents are under way: the first window starts here. */
void window_end_lead_in(struct window *window);
/* No later window or finding reaches back past this. */
void window_start_over(struct window *window);
void window_free(struct window *window);
