// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model/report.h"
#include "view/text/page.h"

struct procs_look {
	bool totals;       /* bytes over the window in place of rates */
	bool brief;        /* without the rows of the ports themselves */
	size_t first_rail; /* for a matrix too wide to show at once */
};

/*
 * Consumers by rails, as many rails as fit. Its items are the consumers, in the report's order.
 * Returns the `first_rail` that shows the next rails, or 0 when it reached the last.
 */
size_t procs_matrix(const struct report *report, const struct procs_look *look, struct page *page);
/* What the marks in use mean, who may own unattributed bytes, and where figures are coarse. */
void procs_remarks(const struct report *report, struct page *page);
/* The QPs of one consumer, or of all for NULL. */
void procs_qps(const struct report *report, const struct consumer *only, struct page *page);
/* The sums over the consumers on each rail, in full digits; or of one consumer. */
void procs_totals(const struct report *report, const struct consumer *only, struct page *page);
/* The whole view. */
void procs_render(const struct report *report, bool totals, struct page *page);
