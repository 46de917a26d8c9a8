// SPDX-License-Identifier: Apache-2.0
#include "account/headers.h"

#include "base/numbers.h"

enum {
	LOCAL_ROUTE = 8,
	ETHERNET = 14,
	IPV4 = 20,
	IPV6_OR_GLOBAL_ROUTE = 40,
	UDP = 8,
	TRANSPORT_AND_CHECKSUM = 12 + 4,
};

uint32_t packet_header_bytes(enum framing framing)
{
	static const uint32_t bytes[] = {
		[FRAMING_UNKNOWN] = 0,
		[FRAMING_INFINIBAND] = LOCAL_ROUTE + TRANSPORT_AND_CHECKSUM,
		[FRAMING_ROCE_V1] = ETHERNET + IPV6_OR_GLOBAL_ROUTE + TRANSPORT_AND_CHECKSUM,
		[FRAMING_ROCE_V2_IPV4] = ETHERNET + IPV4 + UDP + TRANSPORT_AND_CHECKSUM,
		[FRAMING_ROCE_V2_IPV6] =
			ETHERNET + IPV6_OR_GLOBAL_ROUTE + UDP + TRANSPORT_AND_CHECKSUM,
	};

	return bytes[framing];
}

uint32_t least_header_bytes(enum framing framing, enum counter_source source)
{
	if (source == SOURCE_NETDEV)
		return ETHERNET + IPV4 + UDP;
	return framing == FRAMING_INFINIBAND ? packet_header_bytes(framing)
	                                     : TRANSPORT_AND_CHECKSUM;
}

static uint64_t extension_bytes(enum operation operation, enum qp_type type, uint64_t messages,
                                uint64_t packets)
{
	switch (operation) {
	case OP_WRITE:
		return messages * RDMA_HEADER;
	case OP_READ:
		/* The first and the last packet of a response. */
		return (messages + min_u64(messages, packets - messages)) * ACK_HEADER;
	case OP_ATOMIC:
		return messages * ACK_HEADER;
	default:
		return type == QP_UD || qp_is_management(type) ? packets * DATAGRAM_HEADER : 0;
	}
}

void exact_work_add(struct exact_work *work, enum operation operation, const struct posted *posted,
                    enum qp_type type, enum framing framing)
{
	const enum direction way = operation == OP_SEND || operation == OP_WRITE ? TX : RX;
	const enum direction back = opposite(way);
	const uint64_t header = packet_header_bytes(framing);
	const uint64_t messages = min_u64(posted->count, posted->packets);

	work->bytes[way] += posted->bytes;
	work->packets[way] += posted->packets;
	if (framing == FRAMING_UNKNOWN)
		return;
	work->header_bytes[way] += posted->packets * header +
	                           extension_bytes(operation, type, messages, posted->packets);
	if (operation == OP_READ || operation == OP_ATOMIC) {
		work->requests[back] += messages;
		work->header_bytes[back] +=
			messages * (header + (operation == OP_READ ? RDMA_HEADER : ATOMIC_HEADER));
	} else if (type == QP_RC || type == QP_XRC_INI || type == QP_XRC_TGT || type == QP_DRIVER) {
		work->acks[back] += messages;
		work->ack_bytes[back] += messages * (header + ACK_HEADER);
		work->acks_at_most[back] += posted->packets;
	}
}

void exact_work_merge(struct exact_work *to, const struct exact_work *from)
{
	for (size_t way = 0; way < DIRECTION_COUNT; way++) {
		to->bytes[way] += from->bytes[way];
		to->packets[way] += from->packets[way];
		to->header_bytes[way] += from->header_bytes[way];
		to->requests[way] += from->requests[way];
		to->acks[way] += from->acks[way];
		to->ack_bytes[way] += from->ack_bytes[way];
		to->acks_at_most[way] += from->acks_at_most[way];
	}
}

void exact_work_enter(const struct exact_work *work, enum direction way, struct books *books)
{
	books->exact_bytes += work->bytes[way];
	books->exact_packets += work->packets[way];
	books->control_packets += work->requests[way] + work->acks[way];
	books->header_bytes += work->header_bytes[way] + work->ack_bytes[way];
	books->exact_header_bytes += work->header_bytes[way] + work->ack_bytes[way];
}
