// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The events that sampling alone can see. */

#include "account/qp_account.h"

/* The port's state differs from the last sample's. */
/* Once, however many ports it has. */
void event_about_device(const struct fold *fold, const struct adapter *adapter, const char *what);
void event_about_port(const struct fold *fold, const struct port_reading *reading);
/* Netlink shows that the QP was created, destroyed or moved to the error state. */
void event_about_qp(const struct fold *fold, enum event_kind kind, const struct port *port,
                    struct qp_account *qp);
void event_name_consumer(struct event *event, const struct member *member);
void event_name_qp(struct event *event, const struct qp_account *qp);
