// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model/report.h"
#include "view/text/page.h"
#include "view/top/keys.h"

struct top_setup {
	struct style style;
	struct report_options *options; /* a key changes the grouping */
	/* report_build(), for when a key has changed the options. */
	void (*build)(struct report *report, struct snapshot *earlier, struct snapshot *later,
	              const consumer_list *departed, const struct report_options *options);
	const char *title;                  /* may be NULL */
	const struct key_help *player_keys; /* NULL when live */
	bool can_probe;
	bool misses_user_probes; /* they were asked for, so their absence is worth a line */
};

typedef VEC(struct process_id) process_list;

/* What a key asks of whoever runs the view. */
struct top_request {
	bool quit;
	bool repaint;
	bool sample;
	bool start_timing;
	process_list toggle_probes; /* it holds until the next key */
	bool with_polls;
};
