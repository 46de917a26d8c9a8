// SPDX-License-Identifier: Apache-2.0
#pragma once

/* What the kernel probes tell the user probes. One thread, not the sampling one, may call these. */

#include "collect/kernel/evidence.h"
#include "traffic.h"

struct user_qp {
	uint64_t serial;     /* its traced_qp's */
	uint64_t created_ns; /* 0 when it is older than the probes */
	uint64_t user_handle;
	uint32_t tgid; /* in our pid namespace */
	uint32_t qpn;
	uint32_t mtu;         /* 0 when unknown */
	uint32_t max_send_wr; /* 0 when unknown */
	enum qp_type type;
	enum qp_state state;
	enum signalling signalling;
	bool is_mlx5;
	bool destroyed;
};

typedef void user_qp_visitor(void *context, const struct user_qp *qp);

/* Readable while notices wait. -1 when kernel probes are off or the options allow no user probe. */
int kernel_user_qp_descriptor(const struct kernel_evidence *kernel);
/*
 * Visits the waiting notices, oldest first: a user QP was created, first seen, modified or
 * destroyed. False when some were lost; kernel_user_qp_list() makes up for that.
 */
bool kernel_user_qp_notices(struct kernel_evidence *kernel, user_qp_visitor *visit, void *context);
/* Visits every user QP that is known to exist. */
void kernel_user_qp_list(struct kernel_evidence *kernel, user_qp_visitor *visit, void *context);
/* Why no user QP will be told of; NULL when they will. */
const char *kernel_user_qp_obstacle(const struct kernel_evidence *kernel);
