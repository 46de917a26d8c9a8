// SPDX-License-Identifier: Apache-2.0
#include "feed/feed.h"

#include <poll.h>

struct feed *feed_open(struct options *options, const struct feed_plan *plan, int *status)
{
	return (options->recording.from ? recorded_feed_open : live_feed_open)(options, plan,
	                                                                       status);
}

enum feed_status feed_wait(struct feed *feed, struct feed_item *item)
{
	enum feed_status status;

	while ((status = feed->next(feed, item)) == FEED_WAITING)
		poll(&(struct pollfd){ .fd = feed->ready, .events = POLLIN }, 1, -1);
	return status;
}
