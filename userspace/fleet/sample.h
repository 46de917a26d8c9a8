// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model/fleet.h"

/* A port as a report gives it; what `port` has no room for stands beside it. */
struct port_sample {
	struct port port;
	bool has_rates;
	double rates[DIRECTION_COUNT];
	struct rail_sums sums; /* its latencies */
	const char *pcie_link;
	const char *gid_layout;
	const char *first_pkey;
	const char *iommu;
};

/* One report. Its text has been through fleet_text(). */
struct node_sample {
	const char *hostname;
	const char *job;
	double seconds;
	VEC(struct port_sample) ports;
	finding_list findings;
	struct site site;
};

/* Its traffic is averaged with that of the node's earlier reports; the rest replaces theirs. */
void fleet_add_sample(struct fleet *fleet, struct fleet_node *node, struct node_sample *sample);
void node_sample_free(struct node_sample *sample);
