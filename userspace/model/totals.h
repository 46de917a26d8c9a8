// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * The totals that accounting keeps. A row makes the member, and has it added, subtracted, recorded
 * and shown. Its key is what recordings and JSON use, and so never changes.
 */

#include <stddef.h>
#include <stdint.h>

#include "base/memory.h"

/* Of one direction of a port: X(member, key, unit, its part in the ledger's metrics) */
#define PORT_TOTALS(X)                                                                             \
	X(exact_bytes, "exact_bytes", UNIT_BYTES, "exact")                                         \
	X(estimated_bytes, "estimated_bytes", UNIT_BYTES, "estimated")                             \
	/* Headers, padding and acknowledgements, by the model; and those of exact payload. */     \
	X(header_bytes, "header_bytes", UNIT_BYTES, "header")                                      \
	X(exact_header_bytes, "exact_header_bytes", NOT_SHOWN, NULL)                               \
	X(exact_packets, "exact_packets", UNIT_PACKETS, "exact")                                   \
	/* Data packets known only from sequence numbers. */                                       \
	X(psn_packets, "psn_packets", UNIT_PACKETS, "psn")                                         \
	/* Acknowledgements and READ requests, by the model. */                                    \
	X(control_packets, "control_packets", UNIT_PACKETS, "control")                             \
	/* Estimated, and only while counters report retries. */                                   \
	X(retransmit_packets, "retransmit_packets", UNIT_PACKETS, "retransmit")

/* Of one direction of a consumer's payload on a rail: X(member, key, unit, its metric's help) */
#define FLOW_TOTALS(X)                                                                             \
	X(bytes, "bytes", UNIT_BYTES, "Payload, exact and estimated.")                             \
	X(estimated_bytes, "estimated_bytes", UNIT_BYTES,                                          \
	  "The part of the payload that is estimated.")                                            \
	X(packets, "packets", UNIT_PACKETS, "Data packets.")                                       \
	X(unsized_packets, "unsized_packets", UNIT_PACKETS,                                        \
	  "Packets whose size could not be estimated. They are not in the payload.")               \
	X(unsized_bytes_at_most, "unsized_bytes_at_most", UNIT_BYTES, NULL)                        \
	/* Samples in which a QP that nothing measures may have carried the port's remainder. */   \
	X(blind_samples, "blind_samples", NOT_SHOWN, NULL)

#define RAIL_TOTALS(X)                                                                             \
	/* Whose direction was assumed: READ or WRITE, nothing told. */                            \
	X(assumed_packets, "assumed_packets", NOT_SHOWN, NULL)                                     \
	/* Of QPs connected within the port; in no flow. */                                        \
	X(loopback_packets, "loopback_packets", UNIT_PACKETS, NULL)                                \
	/* The time that `ops` covers; and that latencies and received bytes cover. */             \
	X(probed_ns, "probed_ns", NOT_SHOWN, NULL)                                                 \
	X(polled_ns, "polled_ns", NOT_SHOWN, NULL)                                                 \
	/* The time in which it had QPs and they do not. */                                        \
	X(unprobed_ns, "unprobed_ns", NOT_SHOWN, NULL)                                             \
	X(unpolled_ns, "unpolled_ns", NOT_SHOWN, NULL)

enum total_unit {
	NOT_SHOWN,
	UNIT_BYTES,
	UNIT_PACKETS
};

#define TOTAL_MEMBER(member, key, unit, part) uint64_t member;
