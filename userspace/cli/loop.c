// SPDX-License-Identifier: Apache-2.0
#include "cli/loop.h"

#include <errno.h>
#include <poll.h>

#include "base/file.h"
#include "base/log.h"
#include "feed/recorded.h"
#include "feed/unmatched.h"
#include "feed/window.h"
#include "view/json/report.h"

enum outcome {
	GOING_ON,
	FINISHED,
	FAILED
};

struct run {
	const struct options *options;
	const struct loop *loop;
	struct window *window;
	struct unmatched unmatched;
	bool has_lead_in;
	FILE *out;
	const char *file; /* NULL for a standard stream */
};

struct feed *open_feed(struct options *options, const struct feed_plan *plan, int *status)
{
	struct feed_options wanted = { *plan,
		                       options->interval_ns,
		                       options->count,
		                       options->command,
		                       options->sysfs,
		                       options->qp_rate,
		                       &options->probes,
		                       &options->report,
		                       &options->recording };

	wanted.plan.allows_no_device |= options->json;
	return (options->recording.from ? recorded_feed_open : live_feed_open)(&wanted, status);
}

static bool open_output(struct run *run)
{
	const struct options *options = run->options;

	/* COMMAND keeps standard output to itself. */
	run->out = options->command ? stderr : stdout;
	if (!options->output || run->loop->keeps_output_option ||
	    strcmp(options->output, "-") == 0) {
		if (options->output && !run->loop->keeps_output_option)
			run->out = stdout;
		return true;
	}
	run->file = options->output;
	run->out = fopen(run->file, "we");
	if (!run->out)
		log_line("-o %s: %s", run->file, strerror(errno));
	return run->out != NULL;
}

static enum outcome write_failed(const struct run *run)
{
	if (errno == EPIPE)
		return FINISHED;
	log_line("cannot write to %s: %s", run->file ? run->file : "the output", strerror(errno));
	return FAILED;
}

static void report_on_window(struct run *run)
{
	const struct loop *loop = run->loop;
	struct report report;

	if (!window_close(run->window, &report))
		return;
	if (run->options->json && !loop->prints_own_json)
		json_report_print(&report, run->out);
	else if (loop->print_text)
		loop->print_text(loop->context, &report, run->out);
	if (loop->on_report)
		loop->on_report(loop->context, &report);
	report_free(&report);
}

static enum outcome take_item(struct run *run, const struct feed_item *item)
{
	const struct loop *loop = run->loop;

	if ((loop->on_item && !loop->on_item(loop->context, item)) ||
	    (loop->on_snapshot && !loop->on_snapshot(loop->context, item->snapshot, run->out)))
		return FAILED;
	unmatched_feed(&run->unmatched, item->snapshot);
	if (loop->wants_no_reports)
		return GOING_ON;
	if (item->starts_over)
		window_start_over(run->window);
	window_feed(run->window, item->snapshot);
	if (run->has_lead_in)
		window_end_lead_in(run->window);
	run->has_lead_in = false;
	if (item->closes_window)
		report_on_window(run);
	/* A recording's job may begin later. A live run may never end. */
	if (item->closes_window && !run->options->recording.from)
		unmatched_end(&run->unmatched);
	return fflush(run->out) != 0 || ferror(run->out) ? write_failed(run) : GOING_ON;
}

static void lead_in(void *window, struct snapshot *snapshot)
{
	window_feed(window, snapshot);
}

static enum outcome drain(struct run *run, struct feed *feed)
{
	enum outcome outcome = GOING_ON;

	run->window = window_new(&run->options->report);
	if (!run->options->command)
		unmatched_begin(&run->unmatched, &run->options->report.selection);
	run->has_lead_in = run->options->recording.from && run->options->recording.since.text &&
	                   !run->loop->wants_no_reports;
	if (run->has_lead_in)
		span_look_behind(recorded_feed_span(feed), lead_in, run->window);
	while (outcome == GOING_ON) {
		struct feed_item item = { 0 };
		const enum feed_status status = feed->next(feed, &item);

		if (status == FEED_WAITING)
			poll(&(struct pollfd){ .fd = feed->ready, .events = POLLIN }, 1, -1);
		else if (status == FEED_SNAPSHOT)
			outcome = take_item(run, &item);
		else
			outcome = status == FEED_END ? FINISHED : FAILED;
		snapshot_release(item.snapshot);
	}
	window_free(run->window);
	unmatched_end(&run->unmatched);
	return outcome;
}

static bool would_overwrite_input(const struct options *options, const struct loop *loop)
{
	if (loop->keeps_output_option || !options->output || !options->recording.from ||
	    !file_is_same(options->output, options->recording.from))
		return false;
	log_line("-o %s: that is the recording being read", options->output);
	return true;
}

int loop_run(struct options *options, const struct loop *loop)
{
	struct run run = { .options = options, .loop = loop };
	int status = STATUS_DONE;

	if (would_overwrite_input(options, loop) || !open_output(&run))
		return failure_status(options);

	struct feed *feed = open_feed(options, &loop->plan, &status);
	enum outcome outcome = feed ? drain(&run, feed) : FINISHED;

	if (feed)
		status = feed->close(feed);
	if (run.file && fclose(run.out) != 0 && outcome != FAILED)
		outcome = write_failed(&run);
	return outcome == FAILED ? failure_status(options) : status;
}
