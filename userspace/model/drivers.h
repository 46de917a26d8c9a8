// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Where a driver's figures do not mean what they mean on mlx5. */

#include "model/port.h"

/* The module of the software device that describes itself so, or NULL. */
const char *software_driver_described_as(const char *node_description);

/* Whether RDMA runs in software over a network interface, and so shows in its statistics. */
bool adapter_is_software(const struct adapter *adapter);
bool adapter_is_iwarp(const struct adapter *adapter);
/* Whether its driver answers a QP query with PSNs that never move. */
bool adapter_has_dead_psns(const struct adapter *adapter);
/* Whether its timer resends packets that were never lost, so that duplicates prove nothing. */
bool adapter_resends_without_loss(const struct adapter *adapter);
/* Whether it reaches GPU memory without peer memory or dma-buf. */
bool adapter_has_own_gpu_path(const struct adapter *adapter);
