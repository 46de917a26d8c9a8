// SPDX-License-Identifier: Apache-2.0
#include "cli/node_files.h"

#include <sys/mman.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/loop.h"
#include "fleet/input/input.h"
#include "store/recording.h"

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

bool node_files_read(struct fleet *fleet, const string_list *paths, const struct options *options)
{
	vec_each(path, &options->files) {
		if (options->output && file_is_same(options->output, *path)) {
			log_line("-o %s: that is one of the files being read", options->output);
			return false;
		}
	}
	return fleet_read(fleet, paths, open_input, (void *)options) && names_a_node(fleet) &&
	       patterns_leave_a_rail(fleet);
}
