// SPDX-License-Identifier: Apache-2.0
#pragma once

/* What the specimens tell of each field. */

#include "collect/os/netlink_reply.h"
#include "collect/survey/specimens.h"

void find_offsets(struct search *search, const struct specimens *made,
                  const struct peek_state *seen, const struct rdma_device *device, bool is_mlx5);
