// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * What one consumer's QPs say of one sample on one port, and what the port says. Bounds and the
 * estimate are worked out from these alone. A queue is indexed by the way that its data goes when
 * nothing is a READ: TX for the send queue, RX for the receive queue.
 */

#include <math.h>

#include "account/roster.h"

/* Management datagrams and address resolution, which no QP may explain. */
#define STRAY_BYTES 2048.0

/* One direction of the port in this sample. */
struct wire_way {
	double bytes;
	double packets;
	double slack;        /* packets between the reads of the counters and of the last QP */
	double slack_before; /* the same of the sample before */
};

struct wire {
	bool is_undated; /* its counters may be of an earlier moment than its PSNs */
	bool counted;    /* its bytes and packets are known */
	struct wire_way way[DIRECTION_COUNT];
	double least_header, header, most_header; /* per packet */
	double most_payload;                      /* of a packet that the counters can see */
	double likely_payload;                    /* of one that no QP explains */
	double retries;                           /* that the port's counters saw */
	bool serves_no_read;                      /* a counter says that no peer reads from it */
	bool closed;                              /* only the QPs of the claims can use it */
};

enum reach {
	ONE_WAY,
	EITHER_WAY, /* a reliable queue: a READ's data goes the other way */
	REACH_COUNT
};

/* Packets, as PSNs count them. */
struct tally {
	double packets;
	double sure;   /* of those: sent within the sample, through this port */
	double full;   /* of the sure ones: not the last of a message */
	double before; /* counted in the sample before */
};

struct count {
	struct tally tally[REACH_COUNT][DIRECTION_COUNT];
	bool open[DIRECTION_COUNT]; /* by way: more may have gone, uncounted */
};

/* Packets that nothing but the port can size. */
struct unsized {
	double counted; /* in this sample, whenever they went */
	double timely;  /* of those: they went in this sample */
	double unseen;  /* they may have: counted late, or guessed from a rate */
};

/* One direction of a claim. */
struct share {
	double sized;   /* payload whose size was read, counted as it was posted */
	double shift;   /* how much more of that waits to be sent than did a sample ago */
	double doubt;   /* by how much the two may be off through timing */
	double undated; /* and at the very most, where only completions say what has been sent */
	double whole;   /* of that: of queues whose every request was sized */
	double beside;  /* the most that can have gone unsized, unless `rest` is open */
	double ahead;   /* the most that is credited in this sample, and in no tally of `rest` */
	double behind;  /* the most of those tallies that an earlier sample has had */
	/* Payload that a ring's recent requests size, and the part of it that is in longer messages
	 * and no PSN counts. */
	double guess, elastic, guess_packets;
	bool heir;  /* the port's remainder may be its own */
	bool blind; /* and nothing else would show it */

	double min, max;  /* from here on: results */
	double estimate;  /* beside `sized` */
	double inherited; /* of that: by elimination */
	double packets;   /* beside those of `sized` */
	double unsized_packets;
	enum share_gap {
		GAP_NONE,
		GAP_UNSIZED, /* it moved more than the estimate */
		GAP_BLIND,   /* it may have */
		GAP_JOB,     /* it may have, and its job has been given that */
	} gap;
};

struct claim {
	struct member *owner;
	double mtu, least_mtu;
	struct count all;
	struct count rest; /* without the queues whose every request was sized */
	struct unsized unsized[REACH_COUNT][DIRECTION_COUNT];
	struct share share[DIRECTION_COUNT];
	bool is_hidden; /* it may have QPs that nothing lists */
	double assumed_packets;
	struct queue_times queues;
};

typedef VEC(struct claim) claim_list;

static inline double excess(double a, double b)
{
	return fmax(a - b, 0);
}
