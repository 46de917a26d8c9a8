// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The processes that own QPs: each is identified once, while it lives, and its end is noticed. */

#include "model/observation.h"

struct owners;

struct owners *owners_new(void);
/* It is shared with threads that may outlive the collector, hence the references. */
struct owners *owners_retain(struct owners *owners);
void owners_release(struct owners *owners);

/* From any thread, when a new QP names this process. */
void owners_note(struct owners *owners, uint32_t pid);
/* Notes the owners that the probes name, then fills `processes` and `exited`. */
void owners_collect(struct owners *owners, struct observation *observation);
