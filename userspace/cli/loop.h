// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The loop of every view that prints: feed in, reports out. */

#include <stdio.h>

#include "cli/options.h"
#include "feed/feed.h"

struct loop {
	struct feed_plan plan;
	void *context;
	bool keeps_output_option; /* -o is the command's own, and `out` ignores it */
	/* Optional; sees every item first. False, after saying why, fails the run. */
	bool (*on_item)(void *context, const struct feed_item *item);
	/* Optional; sees every snapshot. False, after saying why, fails the run. */
	bool (*on_snapshot)(void *context, struct snapshot *snapshot, FILE *out);
	/* Optional; prints a report as text. Under --json the loop prints it instead. */
	void (*print_text)(void *context, const struct report *report, FILE *out);
	/* Optional; sees each report after that. */
	void (*on_report)(void *context, const struct report *report);
	bool wants_no_reports; /* the items are all that it needs */
	bool prints_own_json;  /* then print_text is called under --json too, if there is one */
};

/* From the node or from a recording, as the options say. NULL after saying why. */
struct feed *open_feed(struct options *options, const struct feed_plan *plan, int *status);

/*
 * Opens the output and the feed, flushes after each snapshot, and returns the exit status:
 * COMMAND's if there is one. A closed pipe ends it quietly; a failed write fails it.
 */
int loop_run(struct options *options, const struct loop *loop);
