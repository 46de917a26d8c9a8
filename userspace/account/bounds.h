// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The least and the most payload that each consumer can have moved. docs/internals/accounting.md
 * has why. */

#include "account/claim.h"

/* The most payload that one direction can have carried. */
double wire_room(const struct wire *wire, enum direction way);
/* Sets `min` and `max` of every share; `max` is infinite where nothing bounds it. */
void bounds_settle(const struct wire *wire, claim_list *claims);
