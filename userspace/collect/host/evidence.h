// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The host's part of an observation. Called from the sampling thread only. */

#include "collect/os/sysfs_root.h"
#include "model/observation.h"

struct host_evidence;

/* `thorough` is for doctor, which may spend time on what other views need not look at. */
struct host_evidence *host_evidence_open(const struct sysfs_root *root, bool thorough);
/* Sets `observation->host`. All else in the observation is filled already. */
void host_evidence_collect(struct host_evidence *host, const sysfs_root_list *other_roots,
                           struct observation *observation, bool last);
void host_evidence_close(struct host_evidence *host);
