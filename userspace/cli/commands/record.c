// SPDX-License-Identifier: Apache-2.0
#include <inttypes.h>
#include <unistd.h>

#include "base/log.h"
#include "base/numbers.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/loop.h"
#include "model/format.h"
#include "store/recorder.h"

struct record {
	const struct options *options;
	struct recorder *recorder;
	uint64_t snapshot_count;
};

/* Only now is the selection whole: opening the feed added COMMAND to it. */
static void start(struct record *record)
{
	const struct options *options = record->options;
	const struct recording_options *source = &options->recording;
	const uint64_t usual_ns = source->from ? source->recorded_interval_ns : NS_PER_SECOND;
	struct recording_header header;

	header_init(&header, options->interval_ns ? options->interval_ns : usual_ns,
	            source->from ? source->recorded_qps : options->report.list_qps,
	            &options->report.selection);
	recorder_start(record->recorder, &header);
}

static bool write_item(void *context, const struct feed_item *item)
{
	struct record *record = context;

	if (!record->snapshot_count++)
		start(record);
	return recorder_add(record->recorder, item->snapshot, item->closes_window);
}

static const char *usage_problem(const struct options *options)
{
	const struct rotation_limits *limits = &options->recording.limits;
	const struct port_filter *ports = &options->report.ports;

	if (!options->output)
		return "record needs -o FILE, or -o FOLDER with --max-size or --max-age";
	if (options->recording.from && (ports->only.count || ports->except.count))
		return "record --from cuts by time and keeps every port: give -d or -x when you "
		       "read it";
	if (!text_equal(options->output, "-"))
		return NULL;
	if (options->json || options->command || limits->bytes || limits->age_ns)
		return "-o - takes standard output, so it cannot go with --json, COMMAND or "
		       "rotation";
	return isatty(STDOUT_FILENO)
	               ? "a recording is compressed, so it is not written to a terminal"
	               : NULL;
}

int run_record(struct options *options)
{
	const char *problem = usage_problem(options);
	struct record record = { .options = options };

	if (problem)
		log_line("%s", problem);
	if (problem || !recording_is_spared(&options->recording, options->output))
		return STATUS_USAGE;
	record.recorder =
		recorder_open(options->output, options->recording.force, options->recording.limits);
	if (!record.recorder)
		return failure_status(options);
	options->probes.rings = options->probes.rings ?: RINGS_UNASKED;
	options->probes.user_polls |= options->probes.user_posts && options->probes.slow_ns;
	options->probes.timing = true;
	options->probes.events = true;

	const int status =
		loop_run(options, &(struct loop){
					  .plan = { .runs_on = true, .inspects_host = true },
					  .context = &record,
					  .keeps_output_option = true,
					  .on_item = write_item,
				  });
	const uint64_t bytes = recorder_bytes_written(record.recorder);

	if (!recorder_close(record.recorder))
		return failure_status(options);
	if (record.snapshot_count && !options->json)
		log_line("recorded %" PRIu64 " snapshots, %s, in %s", record.snapshot_count,
		         format_bytes((double)bytes).text, options->output);
	return status;
}
