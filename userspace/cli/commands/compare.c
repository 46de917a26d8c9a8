// SPDX-License-Identifier: Apache-2.0
#include "cli/commands.h"
#include "cli/text_view.h"
#include "view/text/ledger.h"

static void render(const struct report *report, bool whole_command, struct page *page)
{
	(void)whole_command;
	ledger_render(report, page);
}

int run_compare(struct options *options)
{
	return text_view_run(options, render, csv_ledger);
}
