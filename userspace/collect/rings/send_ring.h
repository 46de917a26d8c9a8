// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Follows one send ring: what was posted, and which of that has yet to complete. */

#include "collect/rings/request.h"
#include "model/observation.h"

enum {
	MARKS_PER_RING = 2
};

/* A signalled request, with the unsignalled ones before it. They complete together. */
struct batch {
	uint16_t index;
	uint64_t seen_ns;
	struct posted work[DIRECTION_COUNT];
};

/* Whoever makes one zeroes it and sets the fields up to `is_following`. */
struct send_ring {
	struct ring_place place;
	uint64_t doorbell; /* of its record; 0: the newest request shows where the ring ends */
	uint32_t qpn;
	uint32_t mtu;
	enum addressing addressing;
	bool is_following; /* it is known where the unread requests start: at `head` */

	uint16_t head;
	uint16_t newest;
	uint8_t newest_name[8]; /* all zero before the first */
	uint64_t sampled_blocks, sampled_requests, sampled_signals;
	struct batch tail; /* unsignalled, and so never outstanding */
	VEC(struct batch) outstanding;
	bool was_unreadable;
	struct ring_progress news;
};

/* Sets the addresses of the marks that send_ring_read() wants filled. */
void send_ring_mark(const struct send_ring *ring, struct ring_mark marks[MARKS_PER_RING]);
/* Adds what was posted since to `news`. True when there was any. */
bool send_ring_read(struct send_ring *ring, struct ring_memory *memory,
                    const struct ring_mark marks[MARKS_PER_RING], uint64_t now_ns);
/* The request with that index has completed, and so have all before it. */
void send_ring_complete(struct send_ring *ring, uint16_t index);
/* The QP whose requests this memory holds; 0 while it is all zero, UINT32_MAX if it is no ring. */
uint32_t send_ring_owner(const struct ring_place *place, struct ring_memory *memory);
