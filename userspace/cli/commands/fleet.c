// SPDX-License-Identifier: Apache-2.0
#include <errno.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/loop.h"
#include "fleet/input/input.h"
#include "fleet/judge.h"
#include "store/recording.h"
#include "view/fleet_view.h"

/* Files that hold nothing of any node are a mistake in the command, not failed nodes. */
static bool names_a_node(const struct fleet *fleet)
{
	if (vec_find(node, &fleet->nodes,
	             node->hostname || node->label || node->report_count ||
	                     node->status == NODE_INCOMPLETE))
		return true;
	vec_each(node, &fleet->nodes)
		log_line("%s has no report of `ibtrace --json`: %s", node->source, node->problem);
	return false;
}

/* Patterns that leave nothing to compare are a mistake too, and must not pass for health. */
static bool patterns_leave_a_rail(const struct fleet *fleet)
{
	const struct report_options *options = fleet->options;
	bool has_report = false;

	if (!options->findings.rails.count && !options->ports.only.count &&
	    !options->ports.except.count)
		return true;
	vec_each(node, &fleet->nodes) {
		if (node->rails.count)
			return true;
		has_report |= node->report_count > 0;
	}
	if (has_report)
		log_line("--rails, -d or -x leaves no rail of any node");
	return !has_report;
}

static int print_fleet(const struct fleet *fleet, const struct options *options)
{
	const bool to_file = options->output && !text_equal(options->output, "-");
	FILE *out = to_file ? fopen(options->output, "we") : stdout;

	if (!out) {
		log_line("cannot write %s: %s", options->output, strerror(errno));
		return STATUS_FAILED;
	}

	const struct style style = style_for(out, options->bits, options->ascii);

	if (options->json)
		fleet_print_json(fleet, out);
	else
		fleet_print_text(fleet, &style, !options->quiet, out);
	if ((ferror(out) | fclose(out)) && errno != EPIPE) {
		log_line("cannot write the output: %s", strerror(errno));
		return STATUS_FAILED;
	}
	return STATUS_DONE;
}

/* A recording stands for the report that `--json --from` gives of it. */
static int open_input(void *context, const char *path)
{
	struct options own = *(const struct options *)context;
	char output[32];

	if (!recording_is_at(path))
		return fleet_open_text(NULL, path);

	int reports = memfd_create("reports", MFD_CLOEXEC);

	TEXT_FORMAT(output, "/proc/self/fd/%d", reports);
	own.output = output;
	own.json = true;
	own.interval_ns = 0;
	own.recording.from = path;
	own.report = (struct report_options){ 0 };
	if (loop_run(&own, &(struct loop){ .plan.allows_no_device = true }) != STATUS_DONE)
		descriptor_close(&reports);
	return reports;
}

static int compare_nodes(struct fleet *fleet, const struct options *options)
{
	if (!options->files.count) {
		log_line("fleet needs a FILE of `ibtrace --json` reports, or - for standard input");
		return STATUS_USAGE;
	}
	vec_each(path, &options->files) {
		if (options->output && file_is_same(options->output, *path)) {
			log_line("-o %s: that is one of the files being read", options->output);
			return STATUS_FAILED;
		}
	}
	if (!fleet_read(fleet, &options->files, open_input, (void *)options) ||
	    !names_a_node(fleet) || !patterns_leave_a_rail(fleet))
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
	const int status = compare_nodes(&fleet, options);

	fleet_free(&fleet);
	return status;
}
