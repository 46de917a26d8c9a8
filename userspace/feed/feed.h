// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Where a view gets its snapshots: from this node as it runs, or from a recording. */

#include "feed/options.h"

enum feed_status {
	FEED_SNAPSHOT,
	FEED_WAITING, /* none yet: poll `ready` */
	FEED_END,
	FEED_FAILED, /* it has said why */
};

struct feed_item {
	struct snapshot *snapshot; /* the caller releases it */
	bool closes_window; /* a report is due; always so for the last but not the first one */
	bool starts_over;   /* a recording's next run begins, so no window may span to it */
};

struct feed {
	int ready; /* readable when next() may have something; -1 when it never waits */
	enum feed_status (*next)(struct feed *feed, struct feed_item *item);
	/* Gives COMMAND's exit status, or 0 without one. */
	int (*close)(struct feed *feed);

	/* These are NULL for a recording. */
	void (*sample_now)(struct feed *feed);
	void (*start_timing)(struct feed *feed);
	void (*toggle_probes)(struct feed *feed, struct process_id process, bool polls);
};

/*
 * Attaches, starts COMMAND (whose tree it adds to the selection) and samples on its own thread:
 * at each window's end, and at least once a second. SIGINT, SIGTERM and SIGHUP end it after one
 * last sample. A first snapshot is ready when it returns.
 *
 * Each of these gives NULL after saying why, with the exit status in `status`.
 */
struct feed *live_feed_open(const struct feed_options *options, int *status);
/* For --from, with --since and --until. Windows follow INTERVAL and COUNT in recorded time. */
struct feed *recorded_feed_open(const struct feed_options *options, int *status);
