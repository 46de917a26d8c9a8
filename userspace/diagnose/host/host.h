// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Findings about the host: software stack, PCIe, topology and RoCE set-up. */

#include "model/host.h"
#include "model/report.h"

/* For a table of ids. */
#define HOST_FINDING_IDS                                                                           \
	"stack-incomplete", "rdma-unused", "memlock-low", "pcie-degraded", "gpudirect-blocked",    \
		"numa-remote", "gid-mismatch", "mtu-low", "pause-frames", "ipoib-mode"

/* Appends to `findings`, unsorted and regardless of --ignore. */
void host_findings(const struct report *report, const struct finding_options *options,
                   finding_list *findings);
/* What the checks could not look at, for the caller to free. */
host_gap_list host_gaps_of(const struct report *report);
