// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Says whom and where the probes' events concern. */

#include "account/port_account.h"

typedef VEC(struct port_account *) port_account_list;

/*
 * Adds the probes' events to the sampled ones, drops what both saw, and puts them in order.
 * Without `keeps_strangers`, an event on a port that is not watched is left out.
 */
void events_merge_traced(const struct fold *fold, const port_account_list *ports,
                         bool keeps_strangers);
