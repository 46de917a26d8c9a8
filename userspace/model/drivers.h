// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The rows of include/driver_table.h: above all, where a driver differs from mlx5. */

#include "model/port.h"

struct rdma_driver {
	const char *bus_driver;
	const char *rdma_module;
	const char *provider;         /* libPROVIDER-rdmavNN.so */
	const char *node_description; /* by which a software device is known */
	const char *psm_device; /* /dev/ has it with a number; PSM opens it and bypasses verbs */
	bool lazy_counters;     /* they move once a second */
	bool dead_psns;
	bool has_devx;             /* applications can make QPs that the kernel does not list */
	bool resends_without_loss; /* so duplicates prove nothing */
	bool own_gpu_path;         /* it reaches GPU memory without peer memory or dma-buf */
};

/* By either of its modules; NULL for a driver that does no RDMA, or is not known. */
const struct rdma_driver *rdma_driver_named(const char *module);
/* Zeroed when it is not known. */
struct rdma_driver driver_of(const struct adapter *adapter);
/* The module of the software device that describes itself so, or NULL. */
const char *software_driver_described_as(const char *node_description);

/* Whether RDMA runs in software over a network interface, and so shows in its statistics. */
bool adapter_is_software(const struct adapter *adapter);
bool adapter_is_iwarp(const struct adapter *adapter);
/* Whether its driver answers a QP query with PSNs that never move. */
bool adapter_has_dead_psns(const struct adapter *adapter);
