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
	/* Data packets whose size is not exact. */                                                \
	X(psn_packets, "psn_packets", UNIT_PACKETS, "psn")                                         \
	/* Acknowledgements and READ requests, by the model. */                                    \
	X(control_packets, "control_packets", UNIT_PACKETS, "control")                             \
	/* How much more than the payload above the consumers may have moved. */                   \
	X(unsized_bytes_at_most, "unsized_bytes_at_most", NOT_SHOWN, NULL)                         \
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
	X(bytes_min, "bytes_min", UNIT_BOUND, "The payload is at least this.")                     \
	X(bytes_max, "bytes_max", UNIT_BOUND,                                                      \
	  "The payload is at most this, while no sample is unbounded.")                            \
	X(unbounded_samples, "unbounded_samples", NOT_SHOWN,                                       \
	  "Samples without an upper bound, for lack of the port's counters.")                      \
	/* Samples in which the port's remainder may be of: a QP that nothing measures; the same,  \
	 * while its job was given that remainder; a QP that nothing lists. */                     \
	X(blind_samples, "blind_samples", NOT_SHOWN, NULL)                                         \
	X(job_samples, "job_samples", NOT_SHOWN, NULL)                                             \
	X(hidden_samples, "hidden_samples", NOT_SHOWN, NULL)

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
	X(unpolled_ns, "unpolled_ns", NOT_SHOWN, NULL)                                             \
	/* The payload that rests on each basis. */                                                \
	X(by_probes, "by_probes", NOT_SHOWN, NULL)                                                 \
	X(by_rings, "by_rings", NOT_SHOWN, NULL)                                                   \
	X(by_psn, "by_psn", NOT_SHOWN, NULL)                                                       \
	X(by_elimination, "by_elimination", NOT_SHOWN, NULL)                                       \
	/* Requests of DEVX QPs that failed after their last retry. */                             \
	X(devx_retries_exceeded, "devx_retries_exceeded", NOT_SHOWN, NULL)                         \
	/* Requests that went round a ring unread; an estimate. */                                 \
	X(missed_requests, "missed_requests", NOT_SHOWN, NULL)

/* Of send queues that are watched from outside. Each but the first adds up over QPs. */
#define QUEUE_TOTALS(X)                                                                            \
	X(watched_ns, "watched_ns", NOT_SHOWN, NULL)                                               \
	X(busy_ns, "busy_ns", NOT_SHOWN, NULL)                                                     \
	/* The time that requests were outstanding; and that the signalled ones among them were.   \
	 */                                                                                        \
	X(depth_ns, "depth_ns", NOT_SHOWN, NULL)                                                   \
	X(waited_ns, "waited_ns", NOT_SHOWN, NULL)                                                 \
	X(completions, "completions", NOT_SHOWN, NULL)                                             \
	/* How often it was looked at. */                                                          \
	X(looks, "looks", NOT_SHOWN, NULL)

enum total_unit {
	NOT_SHOWN,
	UNIT_BYTES,
	UNIT_PACKETS,
	UNIT_BOUND /* bytes, known whether or not the rest of the flow is */
};

#define TOTAL_MEMBER(member, key, unit, part) uint64_t member;
