// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Decides, for one port and one sample, which way PSN-counted packets went and what they carried.
 */

#include <stdbool.h>

#include "model/figure.h"

/* Whether PSNs are behind the port, because --qp-rate cannot reach every busy QP in time. */
enum lag {
	LAG_NONE,
	LAG_CATCHING_UP, /* and over the last rounds of queries they did explain it */
	LAG_UNEXPLAINED,
};

/* Packets that a port has counted and that still wait in the device for their QP. */
struct backlog {
	double packets;
	double mean_size; /* in the last sample that had data; 0 before it */
};

/*
 * A QP's queues are indexed by the way their data goes when nothing is a READ: TX for the send
 * queue, RX for the receive queue.
 */
struct port_step {
	bool counted; /* the port's bytes and packets are known */
	/* The port's change, less exact payload with its headers and requests. */
	double bytes[DIRECTION_COUNT];
	double packets[DIRECTION_COUNT];
	double late_exact_bytes[DIRECTION_COUNT]; /* of those: maybe posted in the last step */
	double exact_acks[DIRECTION_COUNT];
	double exact_acks_at_most[DIRECTION_COUNT];

	double reliable[DIRECTION_COUNT];   /* by queue: acknowledged, and possibly READs */
	double unreliable[DIRECTION_COUNT]; /* by queue: neither */
	double doubt; /* packets by which the PSNs and the port may differ through timing alone */
	enum lag lag;
	struct backlog backlog[DIRECTION_COUNT];
	double retries;      /* events that the port's retransmission counters saw */
	bool served_no_read; /* a counter says that no peer read from this port */

	double header;         /* per packet */
	double mtu;            /* the mean of those packets' */
	double largest_packet; /* that unlisted traffic could send */
};

struct portion {
	double data_packets;
	double sized_share;    /* of those; 0 while the PSNs do not explain the port */
	double deferred_share; /* of those: the port has no bytes for them now, so they wait */
	double payload_bytes;
	double header_bytes;
	double control_packets;
	double retransmit_packets;
	struct backlog backlog; /* for the next step */
};

struct estimate {
	double read_share[DIRECTION_COUNT]; /* by queue, of its reliable packets */
	bool assumed[DIRECTION_COUNT];      /* by queue: another share would fit as well */
	struct portion way[DIRECTION_COUNT];
};

struct estimate estimate_step(const struct port_step *step);
