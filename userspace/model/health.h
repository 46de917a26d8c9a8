// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The error and congestion counters that are followed, under their kernel names. */

#include <stdbool.h>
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
	HEALTH_FAILURE,  /* work ran out of retries */
	HEALTH_REJECTED, /* work was refused as invalid, by either end */
	HEALTH_ENDED,    /* completions in error for any cause, the flushed ones too */
	HEALTH_FLUSHED,
	HEALTH_CLASS_COUNT
};

/* The last column is the width at which one under counters/ saturates, or else its place. */
enum {
	HW_COUNTER = 0,
	OF_INTERFACE = 64, /* the Ethernet interface under the port has it */
};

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
	X(RX_CRC_ERRORS, "rx_crc_errors", LINK_ERROR, OF_INTERFACE)                                \
	X(RX_FRAME_ERRORS, "rx_frame_errors", LINK_ERROR, OF_INTERFACE)                            \
	X(CARRIER_CHANGES, "carrier_changes", LINK_CHANGE, OF_INTERFACE)                           \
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
	X(REQ_REMOTE_ACCESS_ERRORS, "req_remote_access_errors", REJECTED, 0)                       \
	X(REQ_REMOTE_INVALID_REQUEST, "req_remote_invalid_request", REJECTED, 0)                   \
	X(RESP_REMOTE_ACCESS_ERRORS, "resp_remote_access_errors", REJECTED, 0)                     \
	X(RESP_LOCAL_LENGTH_ERROR, "resp_local_length_error", REJECTED, 0)                         \
	X(REQ_CQE_ERROR, "req_cqe_error", ENDED, 0)                                                \
	X(RESP_CQE_ERROR, "resp_cqe_error", ENDED, 0)                                              \
	X(REQ_CQE_FLUSH_ERROR, "req_cqe_flush_error", FLUSHED, 0)                                  \
	X(RESP_CQE_FLUSH_ERROR, "resp_cqe_flush_error", FLUSHED, 0)                                \
	/* mlx4 */                                                                                 \
	X(SQ_NUM_TREE, "sq_num_tree", FAILURE, 0)                                                  \
	X(SQ_NUM_RREE, "sq_num_rree", FAILURE, 0)                                                  \
	X(SQ_NUM_RAE, "sq_num_rae", REJECTED, 0)                                                   \
	X(SQ_NUM_RIRE, "sq_num_rire", REJECTED, 0)                                                 \
	X(SQ_NUM_LPE, "sq_num_lpe", REJECTED, 0)                                                   \
	X(RQ_NUM_LLE, "rq_num_lle", REJECTED, 0)                                                   \
	X(SQ_NUM_OOS, "sq_num_oos", RETRANSMIT, 0)                                                 \
	X(RQ_NUM_OOS, "rq_num_oos", DISORDER, 0)                                                   \
	X(SQ_NUM_RNR, "sq_num_rnr", NOT_READY, 0)                                                  \
	X(RQ_NUM_RNR, "rq_num_rnr", NOT_READY, 0)                                                  \
	/* rxe */                                                                                  \
	X(COMPLETER_RETRY_ERR, "completer_retry_err", RETRANSMIT, 0)                               \
	X(RCVD_SEQ_ERR, "rcvd_seq_err", RETRANSMIT, 0)                                             \
	X(OUT_OF_SEQ_REQUEST, "out_of_seq_request", DISORDER, 0)                                   \
	X(RCVD_RNR_ERR, "rcvd_rnr_err", NOT_READY, 0)                                              \
	X(SEND_RNR_ERR, "send_rnr_err", NOT_READY, 0)                                              \
	X(RETRY_EXCEEDED_ERR, "retry_exceeded_err", FAILURE, 0)                                    \
	X(RETRY_RNR_EXCEEDED_ERR, "retry_rnr_exceeded_err", FAILURE, 0)                            \
	X(SEND_ERR, "send_err", FAILURE, 0)                                                        \
	/* bnxt_re */                                                                              \
	X(SEQ_ERR_NAKS_RCVD, "seq_err_naks_rcvd", RETRANSMIT, 0)                                   \
	X(DUP_REQ, "dup_req", DISORDER, 0)                                                         \
	X(TO_RETRANSMITS, "to_retransmits", TIMEOUT, 0)                                            \
	X(RNR_NAKS_RCVD, "rnr_naks_rcvd", NOT_READY, 0)                                            \
	X(RX_CNP_PKTS, "rx_cnp_pkts", CONGESTION, 0)                                               \
	X(MAX_RETRY_EXCEEDED, "max_retry_exceeded", FAILURE, 0)                                    \
	X(RX_ROCE_DISCARDS, "rx_roce_discards", DISCARD, 0)                                        \
	X(TX_ROCE_DISCARDS, "tx_roce_discards", DISCARD, 0)                                        \
	X(RX_ROCE_ERRORS, "rx_roce_errors", DISCARD, 0)                                            \
	X(TX_ROCE_ERRORS, "tx_roce_errors", DISCARD, 0)                                            \
	X(OOS_DROP_COUNT, "oos_drop_count", DISORDER, 0)                                           \
	X(RX_OUT_OF_BUFFER, "rx_out_of_buffer", NOT_READY, 0)                                      \
	X(UNRECOVERABLE_ERR, "unrecoverable_err", REJECTED, 0)                                     \
	X(LOCAL_PROTECTION_ERR, "local_protection_err", REJECTED, 0)                               \
	X(REMOTE_ACCESS_ERR, "remote_access_err", REJECTED, 0)                                     \
	X(REMOTE_INVALID_REQ_ERR, "remote_invalid_req_err", REJECTED, 0)                           \
	X(REMOTE_OP_ERR, "remote_op_err", REJECTED, 0)                                             \
	/* irdma */                                                                                \
	X(RETRANS_SEGS, "RetransSegs", RETRANSMIT, 0)                                              \
	X(CNP_HANDLED, "cnpHandled", CONGESTION, 0)                                                \
	X(CNP_SENT, "cnpSent", CONGESTION, 0)                                                      \
	X(TCPRETRANSSEGS, "tcpRetransSegs", RETRANSMIT, 0)                                         \
	X(IP4INDISCARDS, "ip4InDiscards", DISCARD, 0)                                              \
	X(IP6INDISCARDS, "ip6InDiscards", DISCARD, 0)                                              \
	X(RXVLANERRORS, "rxVlanErrors", DISCARD, 0)                                                \
	/* ionic */                                                                                \
	X(TX_RDMA_RETX_PKTS, "tx_rdma_retx_pkts", RETRANSMIT, 0)                                   \
	X(REQ_RX_PKT_SEQ_ERR, "req_rx_pkt_seq_err", RETRANSMIT, 0)                                 \
	X(RESP_RX_OUTOUF_SEQ, "resp_rx_outouf_seq", DISORDER, 0)                                   \
	X(RESP_RX_DUP_REQUEST, "resp_rx_dup_request", DISORDER, 0)                                 \
	X(TX_RDMA_ACK_TIMEOUT, "tx_rdma_ack_timeout", TIMEOUT, 0)                                  \
	X(REQ_RX_RNR_RETRY_ERR, "req_rx_rnr_retry_err", NOT_READY, 0)                              \
	X(RESP_RX_OUTOF_BUF, "resp_rx_outof_buf", NOT_READY, 0)                                    \
	X(RX_RDMA_CNP_PKTS, "rx_rdma_cnp_pkts", CONGESTION, 0)                                     \
	X(TX_RDMA_CNP_PKTS, "tx_rdma_cnp_pkts", CONGESTION, 0)                                     \
	X(RX_RDMA_ECN_PKTS, "rx_rdma_ecn_pkts", CONGESTION, 0)                                     \
	X(RX_RDMA_MTU_DISCARD_PKTS, "rx_rdma_mtu_discard_pkts", DISCARD, 0)                        \
	X(REQ_TX_RETRY_EXCD_ERR, "req_tx_retry_excd_err", FAILURE, 0)                              \
	X(REQ_RX_RMT_ACC_ERR, "req_rx_rmt_acc_err", REJECTED, 0)                                   \
	X(REQ_RX_RMT_REQ_ERR, "req_rx_rmt_req_err", REJECTED, 0)                                   \
	/* mana */                                                                                 \
	X(REQUESTER_RETRIES_EXCEEDED, "requester_retries_exceeded", FAILURE, 0)                    \
	X(REQUESTER_RNR_NAK_RETRIES_EXCEEDED, "requester_rnr_nak_retries_exceeded", FAILURE, 0)    \
	X(NAK_ACCESS_ERROR, "nak_access_error", REJECTED, 0)                                       \
	X(NAK_INV_REQ, "nak_inv_req", REJECTED, 0)                                                 \
	/* erdma and hns */                                                                        \
	X(TX_DISABLE_DROP_CNT, "tx_disable_drop_cnt", DISCARD, 0)                                  \
	X(RX_DISABLE_DROP_CNT, "rx_disable_drop_cnt", DISCARD, 0)                                  \
	X(HW_DISABLE_DROP_CNT, "hw_disable_drop_cnt", DISCARD, 0)                                  \
	X(HW_RX_DISABLE_DROP_CNT, "hw_rx_disable_drop_cnt", DISCARD, 0)                            \
	X(RX_ERR_PKT, "rx_err_pkt", DISCARD, 0)                                                    \
	X(TX_ERR_PKT, "tx_err_pkt", DISCARD, 0)                                                    \
	/* efa */                                                                                  \
	X(RETRANS_PKTS, "retrans_pkts", RETRANSMIT, 0)                                             \
	X(RETRANS_TIMEOUT_EVENTS, "retrans_timeout_events", TIMEOUT, 0)                            \
	X(RDMA_READ_WR_ERR, "rdma_read_wr_err", REJECTED, 0)                                       \
	X(RDMA_WRITE_WR_ERR, "rdma_write_wr_err", REJECTED, 0)                                     \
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
/* Damage, link drops, discards and failed work; not congestion or retransmits. */
bool health_is_error(enum health_id id);
/* Whatever makes either end send again. */
bool health_is_retransmit(enum health_id id);
const char *health_class_name(enum health_class class);
