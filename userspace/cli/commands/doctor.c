// SPDX-License-Identifier: Apache-2.0
#include <unistd.h>

#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/loop.h"
#include "view/text/doctor.h"

#define DEFAULT_WINDOW_NS (10 * NS_PER_SECOND)

struct doctor {
	const struct options *options;
	bool shows_progress;
	int progress_width; /* of what stands on the terminal */
	uint64_t window_start_ns;
	bool has_reported;
	bool found_fault;
};

static void erase_progress(struct doctor *doctor)
{
	if (doctor->progress_width > 0)
		fprintf(stderr, "%*s\r", doctor->progress_width, "");
	doctor->progress_width = 0;
}

static bool show_progress(void *context, const struct feed_item *item)
{
	struct doctor *doctor = context;
	const uint64_t interval_ns = doctor->options->interval_ns;
	const uint64_t now = item->snapshot->monotonic_ns;

	erase_progress(doctor);
	if (!doctor->window_start_ns || item->closes_window)
		doctor->window_start_ns = now;
	if (doctor->shows_progress && !item->closes_window)
		doctor->progress_width =
			fprintf(stderr, "Watching the rails: %.0f of %g s\r",
		                seconds_from_ns(now - doctor->window_start_ns),
		                seconds_from_ns(interval_ns ? interval_ns : DEFAULT_WINDOW_NS));
	return true;
}

static void print_text(void *context, const struct report *report, FILE *out)
{
	struct doctor *doctor = context;
	const struct style style = style_for(out, doctor->options->bits, doctor->options->ascii);

	if (doctor->has_reported)
		fputc('\n', out);
	doctor_print_findings(report, &style, out);
	if (!doctor->has_reported && !doctor->options->quiet)
		doctor_print_ports(report, &style, out);
	doctor->has_reported = true;
}

static void note_faults(void *context, const struct report *report)
{
	struct doctor *doctor = context;

	vec_each(finding, &report->findings)
		doctor->found_fault |=
			finding->severity >= doctor->options->report.findings.fail_on;
}

int run_doctor(struct options *options)
{
	struct doctor doctor = {
		.options = options,
		/* COMMAND has the terminal to itself, and a recording takes no time. */
		.shows_progress =
			isatty(STDERR_FILENO) && !options->command && !options->recording.from,
	};
	const struct loop loop = {
		.plan = { .default_window_ns = DEFAULT_WINDOW_NS,
		          .allows_no_device = true,
		          .inspects_host = true,
		          .wants_qps = true },
		.context = &doctor,
		.on_item = show_progress,
		.print_text = print_text,
		.on_report = note_faults,
	};

	/* Where no ring can be read, only timing finds a slow rail. */
	options->probes.user_polls |= options->probes.user_posts;

	const int status = loop_run(options, &loop);

	erase_progress(&doctor);
	return status == STATUS_DONE && doctor.found_fault ? STATUS_FINDINGS : status;
}
