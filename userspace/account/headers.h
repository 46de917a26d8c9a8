// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The model of what the wire adds to payload. It never looks at what the counters say. */

#include "model/observation.h"

enum {
	ACK_HEADER = 4,   /* AETH */
	RDMA_HEADER = 16, /* RETH */
	ATOMIC_HEADER = 28,
	DATAGRAM_HEADER = 8, /* DETH */
};

/* What every packet carries, as port counters see it; 0 for unknown framing. */
uint32_t packet_header_bytes(enum framing framing);

/* The least that such counters can see of a packet's headers. */
uint32_t least_header_bytes(enum framing framing, enum counter_source source);

/* Work whose size is exact, as it crosses the port. */
struct exact_work {
	uint64_t bytes[DIRECTION_COUNT];
	uint64_t packets[DIRECTION_COUNT];
	uint64_t header_bytes[DIRECTION_COUNT]; /* of those packets and of the requests */
	uint64_t requests[DIRECTION_COUNT];     /* READ and atomic requests */
	uint64_t acks[DIRECTION_COUNT];         /* one per message */
	uint64_t ack_bytes[DIRECTION_COUNT];
	uint64_t acks_at_most[DIRECTION_COUNT]; /* one per packet */
};

void exact_work_add(struct exact_work *work, enum operation operation, const struct posted *posted,
                    enum qp_type type, enum framing framing);
void exact_work_merge(struct exact_work *to, const struct exact_work *from);
void exact_work_enter(const struct exact_work *work, enum direction way, struct books *books);
