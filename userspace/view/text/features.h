// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model/snapshot.h"
#include "view/text/page.h"

void features_render(const struct snapshot *snapshot, struct page *page);
/* The report's `evidence` alone, on one line. */
void features_json_print(const struct snapshot *snapshot, FILE *out);
