// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Elimination: whose the payload is that no counted packet explains. */

#include "account/estimate.h"

/* Gives it to the one process or job that can own it, or else marks those that may. */
void heirs_settle(const struct wire *wire, const struct remainder *left, claim_list *claims,
                  enum direction way, struct roster *roster, uint64_t sequence);
