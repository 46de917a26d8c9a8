// SPDX-License-Identifier: Apache-2.0
#pragma once

/* What sysfs says of an adapter and of a link, apart from counters. */

#include "collect/port/counter_file.h"
#include "model/port.h"

/* Leaves the name, pod and index as they are. */
void adapter_read(const struct port_place *place, struct adapter *adapter);

/* What only a query of the port tells. Each one costs mlx5 five firmware commands. */
enum link_fact {
	LINK_FACT_RATE,
	LINK_FACT_SM_LID,
	LINK_FACT_PHYS_STATE,
	LINK_FACT_LID,
	LINK_FACT_COUNT
};

/* Costs as much as a fact. */
enum port_state link_read_state(const struct port_place *place, struct counter_file *state);
/* After link_read_setup(). */
void link_read_fact(const struct port_place *place, const struct adapter *adapter,
                    enum link_fact fact, struct link *link);
/* In a pod, the port's first GID may stand anywhere in its table. A zeroed one is ready. */
struct gid_search {
	uint32_t index;
	uint32_t rest; /* readings until the table is searched again */
};

/* What the kernel knows without asking the adapter: the layer, the addresses, the interface. */
void link_read_setup(const struct port_place *place, const struct adapter *adapter,
                     struct link *link, struct gid_search *search);
