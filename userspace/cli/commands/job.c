// SPDX-License-Identifier: Apache-2.0
#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/loop.h"
#include "cli/output.h"
#include "feed/job_watch.h"
#include "view/job_view.h"

static bool take_item(void *watch, const struct feed_item *item)
{
	job_watch_feed(watch, item);
	return true;
}

static int print_summary(const struct job_summary *job, const struct options *options)
{
	struct output output;

	if (!output_open(&output, options))
		return STATUS_FAILED;
	if (options->json)
		job_print_json(job, output.file);
	else if (options->csv)
		job_print_csv(job, output.file);
	else
		job_print_text(job, &output.style, output.file);
	return output_close(&output);
}

int run_job(struct options *options)
{
	struct job_watch watch = { .options = &options->report };

	if (!recording_is_spared(&options->recording, options->output))
		return STATUS_USAGE;

	int status = loop_run(options, &(struct loop){
					       .plan = { .default_window_ns = 10 * NS_PER_SECOND },
					       .context = &watch,
					       .keeps_output_option = true,
					       .wants_no_reports = true,
					       .on_item = take_item,
				       });

	job_watch_end(&watch);
	/* The loop has said which jobs it saw instead. */
	if (status == STATUS_DONE)
		status = watch.summary.processes.count ? print_summary(&watch.summary, options)
		                                       : STATUS_FAILED;
	job_summary_free(&watch.summary);
	return status;
}
