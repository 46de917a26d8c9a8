// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * Finds the rank or the rail that a synchronous job waits for. One node's doctor gives it one site,
 * and fleet one for each node. docs/reference/findings.md has the rules.
 */

#include "diagnose/sync/blame.h"

void sync_judge(struct site *sites, size_t count, blame_list *blames);
/* Drops or folds those of a site's findings that follow from a fault elsewhere. */
void sync_excuse(const struct site *site, finding_list *findings);
