// SPDX-License-Identifier: Apache-2.0
#include "base/log.h"
#include "cli/commands.h"
#include "cli/node_files.h"
#include "cli/output.h"
#include "fleet/judge.h"
#include "view/fleet_view.h"

static int print_fleet(const struct fleet *fleet, const struct options *options)
{
	struct output output;

	if (!output_open(&output, options))
		return STATUS_FAILED;
	if (options->json)
		fleet_print_json(fleet, output.file);
	else
		fleet_print_text(fleet, &output.style, !options->quiet, output.file);
	return output_close(&output);
}

static int judge_nodes(struct fleet *fleet, const struct options *options)
{
	if (!options->files.count) {
		log_line("fleet needs a FILE of `ibtrace --json` reports, or - for standard input");
		return STATUS_USAGE;
	}
	if (!node_files_read(fleet, &options->files, options))
		return STATUS_FAILED;
	fleet_judge(fleet);
	if (!fleet->nodes.count) {
		log_line("no node shows a job that --job names");
		return STATUS_FAILED;
	}

	const int status = print_fleet(fleet, options);
	const bool found_fault =
		fleet->findings.count &&
		fleet->findings.items[0].finding->severity >= options->report.findings.fail_on;

	return status == STATUS_DONE && found_fault ? STATUS_FINDINGS : status;
}

int run_fleet(struct options *options)
{
	struct fleet fleet = { .options = &options->report };
	const int status = judge_nodes(&fleet, options);

	fleet_free(&fleet);
	return status;
}
