// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The error and congestion counters that are followed, under their kernel names. */

#include <stdint.h>

enum health_class {
	HEALTH_LINK_ERROR, /* damage on the wire */
	HEALTH_LINK_CHANGE,
	HEALTH_DISCARD,
	HEALTH_WAIT,
	HEALTH_CONGESTION,
	HEALTH_RETRANSMIT, /* this port had to send again */
	HEALTH_DISORDER,   /* the peer had to */
	HEALTH_TIMEOUT,
	HEALTH_NOT_READY,
	HEALTH_FAILURE, /* work ended in error */
	HEALTH_CLASS_COUNT
};

/* The last column is the width at which one under counters/ saturates; 0 is a hw_counter. */
#define HEALTH_COUNTERS(X)                                                                         \
	X(SYMBOL_ERROR, "symbol_error", LINK_ERROR, 16)                                            \
	X(LINK_ERROR_RECOVERY, "link_error_recovery", LINK_CHANGE, 8)                              \
	X(LINK_DOWNED, "link_downed", LINK_CHANGE, 8)                                              \
	X(PORT_RCV_ERRORS, "port_rcv_errors", LINK_ERROR, 16)                                      \
	X(PORT_RCV_REMOTE_PHYSICAL_ERRORS, "port_rcv_remote_physical_errors", LINK_ERROR, 16)      \
	X(PORT_RCV_SWITCH_RELAY_ERRORS, "port_rcv_switch_relay_errors", DISCARD, 16)               \
	X(PORT_XMIT_DISCARDS, "port_xmit_discards", DISCARD, 16)                                   \
	X(PORT_XMIT_CONSTRAINT_ERRORS, "port_xmit_constraint_errors", DISCARD, 8)                  \
	X(PORT_RCV_CONSTRAINT_ERRORS, "port_rcv_constraint_errors", DISCARD, 8)                    \
	X(LOCAL_LINK_INTEGRITY_ERRORS, "local_link_integrity_errors", LINK_ERROR, 4)               \
	X(EXCESSIVE_BUFFER_OVERRUN_ERRORS, "excessive_buffer_overrun_errors", LINK_ERROR, 4)       \
	X(VL15_DROPPED, "VL15_dropped", DISCARD, 16)                                               \
	X(PORT_XMIT_WAIT, "port_xmit_wait", WAIT, 32)                                              \
	/* mlx5 */                                                                                 \
	X(PACKET_SEQ_ERR, "packet_seq_err", RETRANSMIT, 0)                                         \
	X(IMPLIED_NAK_SEQ_ERR, "implied_nak_seq_err", RETRANSMIT, 0)                               \
	X(ROCE_ADP_RETRANS, "roce_adp_retrans", RETRANSMIT, 0)                                     \
	X(OUT_OF_SEQUENCE, "out_of_sequence", DISORDER, 0)                                         \
	X(DUPLICATE_REQUEST, "duplicate_request", DISORDER, 0)                                     \
	X(LOCAL_ACK_TIMEOUT_ERR, "local_ack_timeout_err", TIMEOUT, 0)                              \
	X(RNR_NAK_RETRY_ERR, "rnr_nak_retry_err", NOT_READY, 0)                                    \
	X(OUT_OF_BUFFER, "out_of_buffer", NOT_READY, 0)                                            \
	X(NP_CNP_SENT, "np_cnp_sent", CONGESTION, 0)                                               \
	X(NP_ECN_MARKED_ROCE_PACKETS, "np_ecn_marked_roce_packets", CONGESTION, 0)                 \
	X(RP_CNP_HANDLED, "rp_cnp_handled", CONGESTION, 0)                                         \
	X(RP_CNP_IGNORED, "rp_cnp_ignored", CONGESTION, 0)                                         \
	X(RX_ICRC_ENCAPSULATED, "rx_icrc_encapsulated", LINK_ERROR, 0)                             \
	X(REQ_TRANSPORT_RETRIES_EXCEEDED, "req_transport_retries_exceeded", FAILURE, 0)            \
	X(REQ_RNR_RETRIES_EXCEEDED, "req_rnr_retries_exceeded", FAILURE, 0)                        \
	/* rxe */                                                                                  \
	X(COMPLETER_RETRY_ERR, "completer_retry_err", RETRANSMIT, 0)                               \
	X(RCVD_SEQ_ERR, "rcvd_seq_err", RETRANSMIT, 0)                                             \
	X(OUT_OF_SEQ_REQUEST, "out_of_seq_request", DISORDER, 0)                                   \
	X(RCVD_RNR_ERR, "rcvd_rnr_err", NOT_READY, 0)                                              \
	X(SEND_RNR_ERR, "send_rnr_err", NOT_READY, 0)                                              \
	X(RETRY_EXCEEDED_ERR, "retry_exceeded_err", FAILURE, 0)                                    \
	X(RETRY_RNR_EXCEEDED_ERR, "retry_rnr_exceeded_err", FAILURE, 0)                            \
	/* bnxt_re */                                                                              \
	X(SEQ_ERR_NAKS_RCVD, "seq_err_naks_rcvd", RETRANSMIT, 0)                                   \
	X(DUP_REQ, "dup_req", DISORDER, 0)                                                         \
	X(TO_RETRANSMITS, "to_retransmits", TIMEOUT, 0)                                            \
	X(RNR_NAKS_RCVD, "rnr_naks_rcvd", NOT_READY, 0)                                            \
	X(RX_CNP_PKTS, "rx_cnp_pkts", CONGESTION, 0)                                               \
	X(MAX_RETRY_EXCEEDED, "max_retry_exceeded", FAILURE, 0)                                    \
	/* irdma */                                                                                \
	X(RETRANS_SEGS, "RetransSegs", RETRANSMIT, 0)                                              \
	X(CNP_HANDLED, "cnpHandled", CONGESTION, 0)                                                \
	X(CNP_SENT, "cnpSent", CONGESTION, 0)                                                      \
	/* efa */                                                                                  \
	X(RETRANS_PKTS, "retrans_pkts", RETRANSMIT, 0)                                             \
	X(RETRANS_TIMEOUT_EVENTS, "retrans_timeout_events", TIMEOUT, 0)                            \
	X(RX_DROPS, "rx_drops", DISCARD, 0)

#define HEALTH_ENUMERATOR(id, name, class, bits) HEALTH_##id,
enum health_id {
	HEALTH_COUNTERS(HEALTH_ENUMERATOR) HEALTH_COUNT
};

struct health_kind {
	const char *name;
	enum health_class class;
	uint8_t bits;
};

extern const struct health_kind health_kinds[HEALTH_COUNT];

/* HEALTH_COUNT for a name that is not followed. */
enum health_id health_by_name(const char *name);
