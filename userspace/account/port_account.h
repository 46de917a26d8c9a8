// SPDX-License-Identifier: Apache-2.0
#pragma once

/* One port's counters and the accounts of its QPs. */

#include "account/qp_measure.h"

/* The change of the port's counters in this sample. */
struct port_change {
	uint64_t span_ns;
	struct figure bytes[DIRECTION_COUNT];
	struct figure packets[DIRECTION_COUNT];
	struct figure ipoib_bytes[DIRECTION_COUNT];
	struct figure ipoib_packets[DIRECTION_COUNT];
	struct figure reads_served;
	uint64_t slack[DIRECTION_COUNT]; /* packets while its QPs were being read */
	uint64_t earlier_slack[DIRECTION_COUNT];
	bool owners_known; /* of every QP that can use it, all through the sample */
	bool hides_qps;    /* processes can have QPs on it that nothing has listed */
	uint64_t retries;
	uint64_t
		earlier_retries; /* of the sample before: their packets may be resent in this one */
};

/* What tells a bad read of a counter from a rise. */
struct counter_guard {
	uint64_t read_ns;
	uint64_t fell_from; /* 0 unless the last reading was lower than the one before */
};

struct port_account {
	struct port port;
	struct port_change change;
	struct port_traffic ipoib[DIRECTION_COUNT];
	struct counter reads_served;
	struct counter_guard byte_guards[DIRECTION_COUNT], packet_guards[DIRECTION_COUNT],
		health_guards[HEALTH_COUNT];
	uint64_t packet_count; /* packets both ways; half a PSN lap for a sample without a count */
	uint64_t earlier_packet_count;
	struct estimator estimator;
	uint64_t served_read_in; /* the last sample in which a peer read from it */
	bool owners_known;       /* at the last sample */
	uint64_t seen_in;
	bool was_listed; /* its QPs, before this sample */
	uint64_t state_reported_ns;
	char reported_state[16];
	bool psns_dead; /* known of its driver */
	bool psns_seem_dead;
	bool psn_ever_moved;
	bool counts_messages;
	uint64_t posted_unseen; /* packets that were posted while no PSN had ever moved */
	bool ipoib_is_traced;

	VEC(struct qp_account *) qps;
	struct qp_account *by_qpn; /* the newest of each */
	VEC(uint32_t) departed;    /* the QPs whose end the probes told of in the last sample */
};

void port_account_fold_counters(struct port_account *account, const struct port_reading *reading,
                                const struct fold *fold);
/* Traced QPs are folded in first, by rising serial, so that samples find the right one. */
void port_account_fold_traced(struct port_account *account, const struct traced_qp *traced,
                              const struct fold *fold);
/* After the samples, which have opened the accounts of verbs QPs. */
void port_account_fold_owned(struct port_account *account, const struct owned_qp *owned,
                             const struct fold *fold);
void port_account_fold_samples(struct port_account *account, const struct port_reading *reading,
                               const struct fold *fold);
struct qp_account *port_account_qp(const struct port_account *account, uint32_t qpn);
/* Frees the accounts of QPs that have ended. */
void port_account_sweep(struct port_account *account);
void port_account_free(struct port_account *account);
