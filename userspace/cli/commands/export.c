// SPDX-License-Identifier: Apache-2.0
#include <errno.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/loop.h"
#include "store/private_file.h"
#include "view/perfetto/perfetto.h"

struct export
{
	const struct report_options *options;
	struct perfetto *trace;
	FILE *out;
	int error; /* of the first write that failed */
};

static bool add_events(void *context, struct snapshot *snapshot, FILE *unused)
{
	struct export *export = context;

	(void)unused;
	perfetto_add_events(export->trace, snapshot, export->options);
	if (fflush(export->out) || ferror(export->out))
		export->error = errno;
	return !export->error;
}

static void add_report(void *context, const struct report *report)
{
	perfetto_add_report(((struct export *)context)->trace, report);
}

static int write_trace(struct options *options, const struct private_file *file)
{
	struct export export = { .options = &options->report,
		                 .out = fdopen(dup(file->descriptor), "w") };

	if (!export.out) {
		log_line("cannot write %s: %s", file->path, strerror(errno));
		return STATUS_FAILED;
	}
	export.trace = perfetto_begin(export.out, options->bits);

	const int status = loop_run(options, &(struct loop){
						     .plan = { .runs_on = true },
						     .context = &export,
						     .keeps_output_option = true,
						     .on_snapshot = add_events,
						     .on_report = add_report,
						     .prints_own_json = true,
					     });

	perfetto_end(export.trace);
	if (fclose(export.out) && !export.error)
		export.error = errno;
	if (!export.error)
		return status;
	if (export.error == EPIPE)
		return STATUS_DONE;
	log_line("cannot write %s: %s", file->path, strerror(export.error));
	return STATUS_FAILED;
}

int run_export(struct options *options)
{
	struct private_file file;

	if (!recording_is_spared(&options->recording, options->output))
		return STATUS_USAGE;
	if (!private_file_open(&file, options->output ? options->output : "-",
	                       options->recording.force))
		return STATUS_FAILED;

	int status = write_trace(options, &file);

	if (status == STATUS_DONE && !private_file_keep(&file))
		status = STATUS_FAILED;
	return private_file_close(&file) ? status : STATUS_FAILED;
}
