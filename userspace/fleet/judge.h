// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model/fleet.h"

/* Orders the nodes, compares them, and gives the verdict. Nothing may be added afterwards. */
void fleet_judge(struct fleet *fleet);
