// SPDX-License-Identifier: Apache-2.0
#pragma once

/* One QP from its first sighting to its end: what netlink and the probes say of it, joined. */

#include "account/headers.h"
#include "account/psn.h"
#include "account/roster.h"

/* What folding one observation needs throughout. */
struct fold {
	const struct observation *observation;
	uint64_t sequence;
	uint64_t span_ns; /* since the observation before; 0 for the first */
	bool lists_qps;
	struct roster *roster;
	event_list *events;
	uint64_t *lost; /* LOSS_COUNT totals */
};

/* The send queue (TX) or the receive queue (RX). */
struct queue_account {
	struct psn_track psn;
	uint64_t exact_packets;    /* which the PSN counts too */
	uint64_t credited_packets; /* the PSN's surplus over them, as far as it was handed out */
	bool restarted;            /* the PSN has missed some of the exact packets */
	double deferred;           /* packets that wait for bytes of the port to be sized by */
	double rate;               /* of that surplus, per second, between its last samples */

	/* In this sample. */
	double peak_rate; /* of the PSN between two samples: traffic comes in bursts */
	uint64_t measured;
	double presumed; /* those and the deferred ones */
};

struct qp_account {
	struct qp qp;
	uint64_t serial;     /* the probes'; 0 until they name it */
	uint64_t created_ns; /* 0: unknown */
	struct member *owner;
	enum owner_claim {
		CLAIM_NONE,
		CLAIM_VAGUE,
		CLAIM_LISTED,
		CLAIM_TRACED
	} claim;
	bool ended;
	bool error_reported;
	struct qp_account *older; /* an ended one that had the same QPN */
	UT_hash_handle by_qpn;

	/* From netlink. */
	uint64_t sampled_ns;    /* 0: never */
	uint64_t span_began_ns; /* the sample that `measured` counts from */

	uint64_t lag_ns;        /* between the port's counters and the last sample settled */
	int64_t port_unclaimed; /* the port's unclaimed packets when it was last settled */
	uint64_t port_packets;  /* the port's packet_count before its last sample */
	struct figure pd;
	uint32_t thread;
	double unseen_start_seconds; /* how long it may have run before its PSNs were first read */
	struct queue_account queue[DIRECTION_COUNT];

	/* From the probes. */
	uint64_t traced_in; /* the sequence number of the last observation that held it */
	bool probed;
	bool polled;
	uint64_t unprobed_ns;
	uint64_t unpolled_ns;
	struct traced_op *ops; /* OP_COUNT, as last folded in; NULL until it has posted */

	/* In this sample. */
	struct exact_work exact;
	uint64_t newly_unprobed_ns;
	uint64_t newly_unpolled_ns;
	uint64_t longest_gap_ns; /* between two samples of it */
	uint64_t late_span_ns;   /* what its packets span, when that is well over one sample */
	double doubt;
	bool loops_back;
};

uint32_t qp_account_mtu(const struct qp_account *account, const struct port *port);
/* Takes in who, what and where to, from any source. Progress is folded in apart, below. */
void qp_account_learn(struct qp_account *account, const struct qp_facts *facts,
                      const struct fold *fold);
/* Whether the sample is of another QP that has taken this one's number. */
bool qp_account_is_replaced(const struct qp_account *account, const struct qp_sample *sample);
/* `at_most` bounds its packets since its last sample. Returns how many of its PSNs jumped. */
unsigned int qp_account_fold_sample(struct qp_account *account, const struct qp_sample *sample,
                                    uint64_t at_most);
/* Starts its PSNs where the probes saw them set, so that its first packets count too. */
void qp_account_fold_start(struct qp_account *account, const struct traced_qp *traced,
                           uint64_t since_ns);
/* Adds what is new in `traced` to the rail's operations and to `exact`. */
void qp_account_fold_traced(struct qp_account *account, const struct traced_qp *traced,
                            const struct port *port, struct rail *rail);
/* Sets each queue's packets, and the doubt, for the span that ended at `port_ns`. */
void qp_account_measure(struct qp_account *account, uint64_t port_ns, uint64_t span_ns);
void qp_account_free(struct qp_account *account);
