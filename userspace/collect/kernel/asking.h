// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Queries QPs to check the probes' offsets and, where those fail, to learn which record is which.
 */

#include "collect/kernel/record.h"

/* Asks netlink about one QP within --qp-rate. */
struct qp_query {
	void (*ask)(void *context, struct qp_question *question);
	void *context;
};

struct learnt_qp;

struct asking {
	struct verdicts verdicts;
	uint8_t tries[CHECK_COUNT];
	VEC(uint32_t) checked_ports; /* by serial */
	struct learnt_qp *by_serial;
	struct learnt_qp *by_key;
};

/* Asks about those of the observation's QPs that can tell something new. */
void asking_run(struct asking *asking, volatile struct kernel_state *state,
                const struct observation *observation, const struct qp_query *query);
/* False while it is unknown which QP the record is. */
bool asking_identify(const struct asking *asking, const struct kernel_qp *record,
                     struct qp_identity *identity);
void asking_forget(struct asking *asking, uint64_t serial);
void asking_free(struct asking *asking);
