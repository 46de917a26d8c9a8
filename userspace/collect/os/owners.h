// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The processes that own QPs: each is identified once, while it lives, and its end is noticed. */

#include "model/observation.h"

/* From a job, when a new QP names this process. */
void owners_note(uint32_t pid);
/* Notes the owners that the probes name, then fills `processes` and `exited`. */
void owners_collect(struct observation *observation, uint64_t deadline_ns);
