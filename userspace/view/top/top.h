// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The full-screen view: snapshots and keys go in, frames come out. It does no I/O. */

#include "model/report.h"
#include "view/text/page.h"
#include "view/top/keys.h"

struct top_setup {
	struct style style;
	struct report_options *options;     /* a key changes the grouping */
	const char *title;                  /* may be NULL */
	const struct key_help *player_keys; /* NULL when live */
	bool can_probe;
	bool misses_user_probes; /* they were asked for, so their absence is worth a line */
};

/* What a key asks of whoever runs the view. */
struct top_request {
	bool quit;
	bool repaint;
	bool sample;
	bool start_timing;
	struct process_id toggle_probes; /* pid 0: none */
	bool with_polls;
};

struct top;

struct top *top_new(const struct top_setup *setup);
void top_free(struct top *top);

/* It must see every snapshot, in order, and takes its own reference. */
void top_feed(struct top *top, struct snapshot *snapshot, bool closes_window);
/* After a seek: forgets the window, the history and the events. */
void top_start_over(struct top *top);
/* Shows a line for some seconds. */
void top_say(struct top *top, const char *message);
void top_set_player_status(struct top *top, const char *status);

/* While a filter is typed, every key belongs to it. */
bool top_is_typing(const struct top *top);
struct top_request top_press(struct top *top, int key);

/* Exactly `height` lines, none wider than `width`. The page lives no longer than `top`. */
struct page top_draw(struct top *top, size_t width, size_t height);
