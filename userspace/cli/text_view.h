// SPDX-License-Identifier: Apache-2.0
#pragma once

/* What the views that print text have in common. */

#include "cli/loop.h"
#include "view/csv/tables.h"
#include "view/text/notes.h"

/* Says on standard error which evidence is missing: once, and again when that changes. */
struct evidence_teller {
	struct note told[EVIDENCE_COUNT];
};

void tell_evidence(struct evidence_teller *teller, const struct snapshot *snapshot,
                   const struct options *options);

/* Applications are probed, polls and all, only when the user has named them. */
void probe_selected_applications(struct options *options);

/* `whole_command`: the report covers the life of COMMAND, so totals matter more than rates. */
typedef void text_renderer(const struct report *report, bool whole_command, struct page *page);

/* Prints each report with its heading and notes, or as JSON or CSV. Returns the exit status. */
int text_view_run(struct options *options, text_renderer *render, csv_table *tabulate);
