// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "view/text/procs_details.h"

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
/* The whole view. */
void procs_render(const struct report *report, bool totals, struct page *page);
