// SPDX-License-Identifier: Apache-2.0
#include "cli/text_view.h"

#include "base/log.h"
#include "base/text.h"

struct text_view {
	const struct options *options;
	text_renderer *render;
	csv_table *tabulate;
	struct csv csv;
	struct evidence_teller teller;
	bool has_printed;
};

void tell_evidence(struct evidence_teller *teller, const struct snapshot *snapshot,
                   const struct options *options)
{
	for (enum evidence_kind kind = 0; kind < EVIDENCE_COUNT; kind++) {
		const struct note note = note_evidence(snapshot, kind, options->probes.user_posts);

		if (note.text[0] && !text_equal(note.text, teller->told[kind].text))
			log_line("%s", note.text);
		teller->told[kind] = note;
	}
}

void probe_selected_applications(struct options *options)
{
	if (options->command || !selection_is_empty(&options->report.selection))
		options->probes.user_posts = true;
	options->probes.user_polls = options->probes.user_posts;
}

static void print_text(void *context, const struct report *report, FILE *out)
{
	struct text_view *view = context;
	const struct options *options = view->options;
	const struct style style = style_for(out, options->bits, options->ascii);
	struct page page = { .style = &style };

	tell_evidence(&view->teller, report->later, options);
	if (options->csv) {
		view->csv.out = out;
		view->tabulate(&view->csv, report);
		return;
	}
	if (view->has_printed || options->command)
		page_line(&page);
	view->has_printed = true;
	notes_heading(report, &page);
	view->render(report, options->command && !options->interval_ns, &page);
	notes_render(report, &page);
	page_print(&page, out);
}

int text_view_run(struct options *options, text_renderer *render, csv_table *tabulate)
{
	struct text_view view = { .options = options, .render = render, .tabulate = tabulate };

	return loop_run(options, &(struct loop){ .context = &view, .print_text = print_text });
}
