// SPDX-License-Identifier: Apache-2.0
#include "view/text/events.h"
#include "base/log.h"
#include "base/numbers.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/text_view.h"
#include "view/derived.h"

/* A loss that goes on must not drown the events. */
#define LOSS_PERIOD_NS (10 * NS_PER_SECOND)

struct stream {
	const struct options *options;
	struct evidence_teller teller;
	finding_list standing; /* those of the report before, which are not told again */
	struct figure untold[LOSS_COUNT];
	uint64_t next_losses_ns;
};

static bool print_events(void *context, struct snapshot *snapshot, FILE *out)
{
	struct stream *stream = context;
	const struct options *options = stream->options;
	const struct style style = style_for(out, options->bits, options->ascii);
	struct page page = { .style = &style };

	tell_evidence(&stream->teller, snapshot, options);
	vec_each(event, &snapshot->events) {
		if (!event_is_wanted(event, snapshot, &options->report))
			continue;
		if (options->json)
			event_json_print(event, snapshot, out);
		else
			event_render(event, snapshot, &page);
	}
	page_print(&page, out);
	return true;
}

static bool is_standing(const struct stream *stream, const struct finding *finding)
{
	return vec_find(old, &stream->standing,
	                text_equal(old->id, finding->id) &&
	                        text_equal(old->device, finding->device) &&
	                        old->port == finding->port && old->pid == finding->pid &&
	                        old->severity == finding->severity);
}

/* False when there were none. */
static bool tell_losses(struct stream *stream)
{
	const struct note losses = note_losses(stream->untold);

	if (!losses.text[0])
		return false;
	log_line("%s", losses.text);
	memset(stream->untold, 0, sizeof(stream->untold));
	return true;
}

/* On standard error, so that each line of the stream is an event. */
static void tell_notes(void *context, const struct report *report)
{
	struct stream *stream = context;

	vec_each(finding, &report->findings) {
		if (!is_standing(stream, finding))
			log_line("%s %s: %s", severity_name(finding->severity), finding->id,
			         note_finding(finding).text);
	}
	vec_free(&stream->standing);
	vec_copy(&stream->standing, &report->findings);
	for (size_t cause = 0; cause < LOSS_COUNT; cause++)
		figure_add(&stream->untold[cause], report->lost[cause]);
	if (report->later->monotonic_ns >= stream->next_losses_ns && tell_losses(stream))
		stream->next_losses_ns = report->later->monotonic_ns + LOSS_PERIOD_NS;
}

int run_events(struct options *options)
{
	struct stream stream = { .options = options };
	const struct loop loop = {
		.plan = { .runs_on = true },
		.context = &stream,
		.on_snapshot = print_events,
		.on_report = tell_notes,
		.prints_own_json = true,
	};

	options->probes.events = true;
	options->probes.timing = options->probes.slow_ns > 0;
	probe_selected_applications(options);

	const int status = loop_run(options, &loop);

	tell_losses(&stream);
	vec_free(&stream.standing);
	return status;
}
