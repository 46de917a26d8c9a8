// SPDX-License-Identifier: Apache-2.0
#pragma once

/* What one QP did in one sample: which source speaks for each of its queues, and what it says. */

#include "account/estimate.h"
#include "account/qp_account.h"

/* For the span that ended when the port's counters were read. */
void qp_account_measure(struct qp_account *account, const struct port *port, uint64_t span_ns);
/* Its data packets in this sample, sized or not. */
uint64_t qp_account_packets(const struct qp_account *account);
void qp_account_end_sample(struct qp_account *account, const struct estimator *estimator);
