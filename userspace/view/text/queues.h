// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model/report.h"
#include "view/text/page.h"

/* What the send rings show, of one consumer or of all. False, with nothing added, if none is read.
 */
bool queues_table(const struct report *report, const struct consumer *only, struct page *page);
