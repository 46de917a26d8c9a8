// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Turns a port's counters and its measured QPs into a wire and into claims. */

#include "account/port_account.h"

struct wire wire_of(const struct port_account *port);
/* Adding one moves the others. */
struct claim *claim_of(claim_list *claims, struct member *owner);
void claim_add_qp(struct claim *claim, const struct qp_account *qp, const struct port_account *port,
                  const struct wire *wire);
