// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Says whom and where an event concerns, and makes those that sampling alone can see. */

#include "account/port_account.h"

typedef VEC(struct port_account *) port_account_list;

/* The port's state differs from the last sample's. */
void event_about_port(const struct fold *fold, const struct port_reading *reading);
/* Netlink shows that the QP was created, destroyed or moved to the error state. */
void event_about_qp(const struct fold *fold, enum event_kind kind, const struct port *port,
                    struct qp_account *qp);
/*
 * Adds the probes' events to those made above, drops what both saw, and puts them in order.
 * Without `keeps_strangers`, an event on a port that is not watched is left out.
 */
void events_merge_traced(const struct fold *fold, const port_account_list *ports,
                         bool keeps_strangers);
