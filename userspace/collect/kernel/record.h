// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Reads a QP's record, taking only what the checks allow. */

#include "collect/kernel/checks.h"
#include "collect/kernel/user_qps.h"

enum {
	PSN_BITS = 0xffffff
};

/* Which QP a record is: by its own fields, or by netlink where those cannot be believed. */
struct qp_identity {
	struct qp_key key;
	enum qp_type type;
	bool is_kernel;
};

/* Of an enum ib_mtu; 0 when it is none. */
uint32_t mtu_bytes(uint32_t mtu);
enum qp_type record_type(const struct kernel_qp *record);
struct qp_identity record_identity(const struct kernel_qp *record);
/* Sets all of `qp` that says what the QP is; nothing of its traffic. */
void record_describe(const struct kernel_qp *record, const struct qp_identity *identity,
                     const struct verdicts *verdicts, struct traced_qp *qp);
/* False unless it is an application's QP whose process and handle are known. */
bool record_as_user_qp(const struct kernel_qp *record, const struct verdicts *verdicts,
                       struct user_qp *qp);
