// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * A wrong offset reads nonsense without any error, so what the probes read of a QP is compared
 * with netlink's reply to the very same query.
 */

#include "kernel_qp.h"
#include "model/observation.h"

enum check {
	CHECK_DEVICE,
	CHECK_QPN,
	CHECK_PORT,
	CHECK_TYPE,
	CHECK_UOBJECT,
	CHECK_OWNER,
	CHECK_NAME,
	CHECK_STATE,
	CHECK_PEER_QPN,
	CHECK_PSNS,
	CHECK_MTU,
	CHECK_ADDRESS,
	CHECK_GID,
	CHECK_COUNT
};

/* Sets of checks, a bit each. One failure outweighs any passes: a wrong offset can be lucky. */
struct verdicts {
	uint32_t passed;
	uint32_t failed;
	uint32_t presumed; /* believed while unchecked: by BTF, or by the survey */
};

/* The checks that an answer about this QP could settle. */
uint32_t checks_within_reach(const struct qp_sample *sample, const struct port_reading *port);
void verdicts_judge(struct verdicts *verdicts, const struct query_answer *answer,
                    const struct qp_sample *reply, const struct port_reading *port);
bool verdicts_allow(const struct verdicts *verdicts, enum check check);
/* False when only asking about each QP can tell which it is, and whose. */
bool verdicts_allow_identity(const struct verdicts *verdicts);
/* Appends what was read wrongly, and what that costs. */
void verdicts_explain(const struct verdicts *verdicts, char *text, size_t size);

enum {
	PSN_BITS = 0xffffff
};

/* Of an enum ib_mtu; 0 when it is none. */
uint32_t mtu_bytes(uint32_t mtu);
enum qp_type record_type(const struct kernel_qp *record);
