// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Sums up the selected job, over those samples of a feed in which it had a process. */

#include "feed/feed.h"
#include "model/job_summary.h"

/* Start one as { .options = &options }. */
struct job_watch {
	const struct report_options *options;
	struct job_summary summary; /* it has no process if the job was never seen */
	struct snapshot *previous;
	bool was_cut;          /* a recorder stopped while the job ran */
	struct window *window; /* for the findings, while the job is there */
};

void job_watch_feed(struct job_watch *watch, const struct feed_item *item);
/* Completes the summary, which is then the caller's to free. */
void job_watch_end(struct job_watch *watch);
