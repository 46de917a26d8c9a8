// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cli/options.h"
#include "feed/feed.h"
#include "view/top/top.h"

/* What replay adds to the full-screen view. Its feed paces itself through `ready`. */
struct top_player {
	void *context;
	const struct key_help *keys; /* up to one whose `keys` is NULL */
	/* Sees each key before the view does; true takes it. The feed is asked again after it. */
	bool (*on_key)(void *context, int key);
	/* For the status line, such as "paused  12:30 / 58:00  x4". */
	void (*describe)(void *context, char *text, size_t size);
	/* Asked after each snapshot: true if it follows a seek, which resets window and history. */
	bool (*has_jumped)(void *context);
};

/* False under --json or -o, and without a terminal that can address its cursor. */
bool top_is_possible(const struct options *options);
/*
 * Runs until the user quits, and closes the feed. Without a player (NULL) the feed's end also
 * ends it; with one the last frame stays. Returns the exit status.
 */
int top_show(struct options *options, struct feed *feed, const struct top_player *player);
