// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model/report.h"
#include "view/text/page.h"

/* What the marks in use mean, who may own unattributed bytes, and where figures are coarse. */
void procs_remarks(const struct report *report, struct page *page);
/* The QPs of one consumer, or of all for NULL. */
void procs_qps(const struct report *report, const struct consumer *only, struct page *page);
/* The sums over the consumers on each rail, in full digits; or of one consumer. */
void procs_totals(const struct report *report, const struct consumer *only, struct page *page);
