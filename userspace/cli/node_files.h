// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cli/options.h"
#include "model/fleet.h"

/* Reads files of reports, and recordings. False, after saying why, unless they tell of a node. */
bool node_files_read(struct fleet *fleet, const string_list *paths, const struct options *options);
