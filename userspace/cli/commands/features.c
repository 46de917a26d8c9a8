// SPDX-License-Identifier: Apache-2.0
#include "view/text/features.h"
#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/loop.h"

static void print_features(void *context, const struct report *report, FILE *out)
{
	const struct options *options = context;
	const struct style style = style_for(out, options->bits, options->ascii);
	struct page page = { .style = &style };

	if (options->json) {
		features_json_print(report->later, out);
		return;
	}
	features_render(report->later, &page);
	page_print(&page, out);
}

int run_features(struct options *options)
{
	const struct loop loop = {
		/* Long enough for a second sample, by which the probes have been checked. */
		.plan = { .default_window_ns = 100 * NS_PER_MS, .allows_no_device = true },
		.context = options,
		.print_text = print_features,
		.prints_own_json = true,
	};

	/* This tries what probing an application takes, without probing one. */
	options->probes.on_demand = true;
	return loop_run(options, &loop);
}
