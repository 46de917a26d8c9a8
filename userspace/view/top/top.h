// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The full-screen view: snapshots and keys go in, frames come out. It does no I/O. */

#include "view/top/setup.h"

struct top;

extern const struct key_help top_keys[], player_keys[];

struct top *top_new(const struct top_setup *setup);
void top_free(struct top *top);

/* It must see every snapshot, in order. It takes over `report`, if one ends at this snapshot. */
void top_feed(struct top *top, struct snapshot *snapshot, const struct report *report);
/* After a seek: forgets the report, the history and the events. */
void top_start_over(struct top *top);
/* Shows a line for some seconds. */
void top_say(struct top *top, const char *message);
void top_set_player_status(struct top *top, const char *status);

/* While a filter is typed, every key belongs to it. */
bool top_is_typing(const struct top *top);
struct top_request top_press(struct top *top, int key);

/* Exactly `height` lines, none wider than `width`. The page lives no longer than `top`. */
struct page top_draw(struct top *top, size_t width, size_t height);
