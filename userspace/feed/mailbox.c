// SPDX-License-Identifier: Apache-2.0
#include "feed/mailbox.h"

#include <sys/eventfd.h>

#include "base/file.h"
#include "base/lock.h"

enum {
	CAPACITY = 16
};

bool mailbox_open(struct mailbox *mailbox)
{
	*mailbox = (struct mailbox){ .for_view = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		                     .for_sampler = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) };
	pthread_mutex_init(&mailbox->lock, NULL);
	return mailbox->for_view >= 0 && mailbox->for_sampler >= 0;
}

void mailbox_close(struct mailbox *mailbox)
{
	vec_each(item, &mailbox->items)
		snapshot_release(item->snapshot);
	vec_free(&mailbox->items);
	vec_free(&mailbox->requests.toggles);
	descriptor_close(&mailbox->for_view);
	descriptor_close(&mailbox->for_sampler);
	pthread_mutex_destroy(&mailbox->lock);
}

static void silence(int bell)
{
	eventfd_t rings = 0;

	eventfd_read(bell, &rings);
}

bool mailbox_is_full(struct mailbox *mailbox)
{
	HOLD(&mailbox->lock);

	return mailbox->items.count >= CAPACITY;
}

void mailbox_post(struct mailbox *mailbox, struct feed_item item, bool last)
{
	HOLD(&mailbox->lock);
	*vec_push(&mailbox->items) = item;
	mailbox->ended = last;
	eventfd_write(mailbox->for_view, 1);
}

struct requests mailbox_take_requests(struct mailbox *mailbox)
{
	silence(mailbox->for_sampler);
	HOLD(&mailbox->lock);

	const struct requests requests = mailbox->requests;

	mailbox->requests = (struct requests){ 0 };
	return requests;
}

enum feed_status mailbox_take(struct mailbox *mailbox, struct feed_item *item)
{
	HOLD(&mailbox->lock);

	enum feed_status status = mailbox->ended ? FEED_END : FEED_WAITING;

	if (mailbox->items.count >= CAPACITY)
		eventfd_write(mailbox->for_sampler, 1);
	if (mailbox->items.count) {
		status = FEED_SNAPSHOT;
		*item = mailbox->items.items[0];
		memmove(mailbox->items.items, mailbox->items.items + 1,
		        --mailbox->items.count * sizeof(*item));
	}
	if (!mailbox->items.count && !mailbox->ended)
		silence(mailbox->for_view);
	return status;
}

void mailbox_request(struct mailbox *mailbox, const struct requests *requests)
{
	HOLD(&mailbox->lock);
	mailbox->requests.stop |= requests->stop;
	mailbox->requests.sample_now |= requests->sample_now;
	mailbox->requests.start_timing |= requests->start_timing;
	vec_each(toggle, &requests->toggles)
		*vec_push(&mailbox->requests.toggles) = *toggle;
	eventfd_write(mailbox->for_sampler, 1);
}
