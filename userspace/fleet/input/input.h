// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Reads reports into a fleet from files as parallel shells deliver them: see
 * docs/reference/fleet.md. */

#include "model/fleet.h"

/* Gives a descriptor with the reports of that file, or -1 after saying why. */
typedef int fleet_opener(void *context, const char *path);

/* "-" is standard input. False, after saying why, when a file is unreadable or past a limit. */
bool fleet_read(struct fleet *fleet, const string_list *paths, fleet_opener *open_file,
                void *context);
/* The opener of a file of reports. */
int fleet_open_text(void *context, const char *path);
