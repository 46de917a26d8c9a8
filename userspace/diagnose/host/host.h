// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Findings about the host: software stack, PCIe, topology and RoCE set-up. */

#include "model/host.h"
#include "model/report.h"

/* Adds to the report's findings, unsorted and regardless of --ignore, and sets `unchecked`. */
void host_findings(struct report *report, const struct finding_options *options);
