// SPDX-License-Identifier: Apache-2.0
#pragma once

/* What a feed from recorded_feed_open() can do beyond a live one. */

#include "feed/feed.h"
#include "feed/span.h"

const struct span *recorded_feed_span(const struct feed *feed);
/* The next item is the last snapshot at or before that time, and starts over. */
void recorded_feed_seek(struct feed *feed, uint64_t wall_ns);
