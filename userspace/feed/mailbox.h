// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Carries snapshots from the sampling thread to the view, and the view's requests back. */

#include <pthread.h>

#include "feed/feed.h"

struct probe_toggle {
	struct process_id process;
	bool polls;
};

struct requests {
	bool stop;
	bool sample_now;
	bool start_timing;
	VEC(struct probe_toggle) toggles;
};

struct mailbox {
	pthread_mutex_t lock;
	int for_view; /* eventfds, readable while there is something for that side */
	int for_sampler;
	VEC(struct feed_item) items;
	bool ended;
	struct requests requests;
};

bool mailbox_open(struct mailbox *mailbox);
void mailbox_close(struct mailbox *mailbox);

/* The sampler's side. A view that does not keep up pauses it, so memory stays bounded. */
bool mailbox_is_full(struct mailbox *mailbox);
void mailbox_post(struct mailbox *mailbox, struct feed_item item, bool last);
/* The caller frees `toggles`. */
struct requests mailbox_take_requests(struct mailbox *mailbox);

/* The view's side. */
enum feed_status mailbox_take(struct mailbox *mailbox, struct feed_item *item);
void mailbox_request(struct mailbox *mailbox, const struct requests *requests);
