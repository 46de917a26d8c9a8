// SPDX-License-Identifier: Apache-2.0
#include "base/log.h"
#include "cli/commands.h"
#include "cli/node_files.h"
#include "cli/output.h"
#include "fleet/compare.h"
#include "view/comparison_view.h"

/* NULL after saying why. */
static const struct fleet_node *read_side(struct fleet *fleet, const char **path,
                                          const struct options *options)
{
	if (!node_files_read(fleet, &(string_list){ path, 1, 1 }, options))
		return NULL;

	const struct fleet_node *node = fleet->nodes.items;

	if (fleet->nodes.count > 1)
		log_line("%s holds %zu nodes, and diff takes one from each file: `ibtrace fleet` "
		         "compares many",
		         *path, fleet->nodes.count);
	else if (node->status != NODE_OK)
		log_line("%s: %s", *path, node->problem);
	return fleet->nodes.count == 1 && node->report_count ? node : NULL;
}

static int print_comparison(struct comparison *comparison, const struct options *options)
{
	struct output output;

	if (!output_open(&output, options))
		return STATUS_FAILED;
	compare_nodes(comparison, &options->report.findings);
	if (options->json)
		comparison_print_json(comparison, output.file);
	else if (options->csv)
		comparison_print_csv(comparison, output.file);
	else
		comparison_print_text(comparison, &output.style, output.file);
	vec_free(&comparison->differences);
	return output_close(&output);
}

int run_diff(struct options *options)
{
	struct fleet sides[SIDE_COUNT] = { { .options = &options->report },
		                           { .options = &options->report } };
	struct comparison comparison = { 0 };
	int status = STATUS_FAILED;

	if (options->files.count != SIDE_COUNT) {
		log_line("diff needs BEFORE and AFTER: two reports of `ibtrace --json`, or "
		         "recordings");
		return STATUS_USAGE;
	}
	for (enum side side = 0; side < SIDE_COUNT; side++)
		comparison.nodes[side] =
			read_side(&sides[side], &options->files.items[side], options);
	if (comparison.nodes[BEFORE] && comparison.nodes[AFTER])
		status = print_comparison(&comparison, options);
	fleet_free(&sides[BEFORE]);
	fleet_free(&sides[AFTER]);
	return status;
}
