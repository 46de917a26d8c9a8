// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Sums up, from the ports of an observation, how far its counters and its PSNs reach. */

#include "model/observation.h"

void judge_counter_evidence(struct observation *observation);
/* `netlink_error` is an errno, or 0. */
void judge_psn_evidence(struct observation *observation, int netlink_error);
