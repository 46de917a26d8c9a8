// SPDX-License-Identifier: Apache-2.0
#include "view/text/latency.h"
#include "cli/commands.h"
#include "cli/text_view.h"

static void render(const struct report *report, bool whole_command, struct page *page)
{
	(void)whole_command;
	latency_render(report, page);
}

int run_latency(struct options *options)
{
	options->probes.timing = true;
	probe_selected_applications(options);
	return text_view_run(options, render, csv_latency);
}
