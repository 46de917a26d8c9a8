// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * Finds the functions that a QP's posts and polls go through. The kernel knows the address of the
 * application's struct ibv_qp, and from there libibverbs' public structures lead to the provider.
 */

#include "probe/user/target.h"
#include "user_probes.h"

struct provider_function {
	enum user_role role;
	struct code_location location;
};

typedef VEC(struct provider_function) function_list;

struct provider_qp {
	uint64_t send_cq;
	uint64_t recv_cq;
	uint64_t srq;
	bool pollable; /* the functions that poll its CQs were found too */
	function_list functions;
};

/*
 * 0, -ENOEXEC when the structures do not lead to functions, or another negative errno when the
 * process cannot be read. The caller frees `functions` either way.
 */
int provider_resolve(struct target *target, uint64_t handle, uint32_t qpn, struct provider_qp *qp);
/* Whether the QP has yet to reach the state in which it can send. */
bool provider_qp_is_unused(const struct target *target, uint64_t handle);
/* Where libmlx5 keeps the QP's struct user_progress; 0 when that is not found. */
uint64_t provider_mlx5_progress(const struct target *target, uint64_t handle);
void provider_layout(struct user_layout *layout);
