// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Reads reports into a fleet from files as parallel shells deliver them: see docs/fleet.md. */

#include "model/fleet.h"

/* "-" is standard input. False, after saying why, when a file is unreadable or past a limit. */
bool fleet_read(struct fleet *fleet, const string_list *paths);
