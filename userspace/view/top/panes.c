// SPDX-License-Identifier: Apache-2.0
/* The panes other than ports. They show what the printed views do, scrolled and selectable. */
#include "base/numbers.h"
#include "view/text/events.h"
#include "view/text/features.h"
#include "view/text/labels.h"
#include "view/text/latency.h"
#include "view/text/ledger.h"
#include "view/text/notes.h"
#include "view/text/procs.h"
#include "view/text/queues.h"
#include "view/top/state.h"

/* A list above, and below it what there is to say of the selected row, in up to half the room. */
static void stack(struct top *top, struct page *list, struct page *detail, size_t height,
                  struct page *page)
{
	const size_t end = page->lines.count + height;

	scroll_rows(&top->cursors[top->pane], list,
	            height - min_u64(detail->lines.count, height / 2), page);
	if (detail->lines.count && page->lines.count + detail->lines.count < end)
		page_line(page);
	const size_t room = end - page->lines.count;
	const size_t hidden =
		room > 1 && detail->lines.count > room ? detail->lines.count - room + 1 : 0;

	take_lines(detail, room - (hidden > 0), page);
	if (hidden)
		page_add(page, TONE_DIM, "%zu more lines need a taller window", hidden);
}

static void describe_consumer(const struct report *rows, const struct consumer *consumer,
                              struct page *detail)
{
	line_add(rule_begin(detail, consumer_label(consumer).text), TONE_DIM, "%s ",
	         consumer_details(consumer).text);
	rule_end(detail);
	if (consumer->identity.cgroup[0])
		line_add(page_add(detail, TONE_DIM, "cgroup "), TONE_PLAIN, "%s",
		         consumer->identity.cgroup);
	procs_totals(rows, consumer, detail);
	queues_table(rows, consumer, detail);
	procs_qps(rows, consumer, detail);
}

/* All in one line. `ibtrace procs` has room for them. */
static void add_footnotes(const struct top *top, const struct report *rows, struct page *list)
{
	struct page notes = { .style = &(struct style){ .ascii = top->style.ascii } };

	if (top->next_rail || top->first_rail)
		page_add(&notes, TONE_ACCENT, "more rails: %s%s",
		         top->first_rail ? "h (left) " : "", top->next_rail ? "l (right)" : "");
	procs_remarks(rows, &notes);

	struct line *line = notes.lines.count ? page_line(list) : NULL;

	vec_each(note, &notes.lines) {
		line_append(line, note);
		line_pad(line, line->width + 3);
	}
	page_free(&notes);
}

static void draw_procs(struct top *top, const struct report *rows, size_t height, struct page *page)
{
	const struct cursor *cursor = &top->cursors[PANE_PROCS];
	struct page list = { .style = &top->style };
	struct page detail = list;

	/* The titles, two pairs of rows for the ports, and the footnotes. */
	const bool is_full = DIRECTION_COUNT * rows->consumers.count + 6 > height;

	top->next_rail = procs_matrix(
		rows, &(struct procs_look){ .brief = is_full, .first_rail = top->first_rail },
		&list);
	add_footnotes(top, rows, &list);
	if (cursor->opened && rows->consumers.count)
		describe_consumer(rows, &rows->consumers.items[cursor->item], &detail);
	stack(top, &list, &detail, height, page);
}

static void draw_latency(struct top *top, const struct report *rows, size_t height,
                         struct page *page)
{
	struct page list = { .style = &top->style };
	struct page detail = list;

	latency_table(rows, &list);

	size_t items = 0;

	vec_each(line, &list.lines)
		items = max_u64(items, line->item);
	latency_remarks(rows, &list);
	if (top->setup.can_probe)
		page_add(&list, TONE_DIM,
		         "To time an application, press t on its row in procs (2).");
	latency_histograms(rows, min_u64(top->cursors[PANE_LATENCY].item, excess_u64(items, 1)),
	                   max_u64(height / 2, excess_u64(height, list.lines.count + 1)), &detail);
	stack(top, &list, &detail, height, page);
}

static void draw_ledger(struct top *top, const struct report *rows, size_t height,
                        struct page *page)
{
	struct port_report *row = &rows->ports.items[top->cursors[PANE_LEDGER].item];
	struct page list = { .style = &top->style };
	struct page detail = list;
	struct report one = *rows;

	one.ports.items = row;
	one.ports.count = 1;
	ledger_bytes(rows, &list);
	ledger_packets(&one, &detail);
	ledger_remarks(rows, row, &detail);
	stack(top, &list, &detail, height, page);
}

static bool line_contains(const struct line *line, const char *wanted)
{
	char text[1024];
	size_t length = 0;

	vec_each(glyph, &line->glyphs) {
		if (length + sizeof(glyph->bytes) < sizeof(text))
			length = (size_t)(stpcpy(text + length, glyph->bytes) - text);
	}
	text[length] = '\0';
	return strcasestr(text, wanted) != NULL;
}

static void write_events(const struct top *top, struct page *text)
{
	const event_list *events = top->paused ? &top->held_events : &top->events;

	for (size_t i = events->count; i--;) {
		event_render(&events->items[i], top->report.later, text);

		struct line *line = &text->lines.items[text->lines.count - 1];

		if (line_contains(line, top->cursors[PANE_EVENTS].filter)) {
			page_wrap(text, strlen("00:00:00.000 "));
		} else {
			line_free(line);
			text->lines.count--;
		}
	}
	if (!text->lines.count)
		page_add(text, TONE_DIM, events->count ? "No event matches." : "No event so far.");
	if (top->events_forgotten)
		page_add(text, TONE_DIM, "%s older ones are gone; `ibtrace events` prints all.",
		         format_exact(top->events_forgotten).text);
}

static void add_warning(const struct note *note, struct page *text)
{
	if (!note->text[0])
		return;
	page_add(text, TONE_WARNING, "%s", note->text);
	page_wrap(text, 2);
}

/* First, in full, what the other panes had to cut short at their foot. */
static void write_findings(const struct top *top, struct page *text)
{
	const struct report *report = &top->report;
	struct note note;

	for (enum evidence_kind kind = 0; kind < EVIDENCE_COUNT; kind++) {
		note = note_evidence(report->later, kind, top->setup.misses_user_probes);
		add_warning(&note, text);
	}
	note = note_losses(report->later->lost);
	add_warning(&note, text);
	page_gap(text);
	if (!report->findings.count)
		page_add(text, TONE_GOOD, "No findings.");
	vec_each(finding, &report->findings) {
		if (finding->is_folded)
			continue;
		page_gap(text);
		note_add_finding(finding, text);
		page_wrap(text, 2);
		if (finding->hint[0]) {
			page_add(text, TONE_DIM, "  %s", finding->hint);
			page_wrap(text, 2);
		}
	}
	page_gap(text);
	rule_begin(text, "evidence");
	rule_end(text);
	features_render(report->later, text);
}

static void draw_text(struct top *top, size_t height, struct page *page)
{
	struct page text = { .style = &top->style };

	if (top->pane == PANE_HELP)
		help_draw(top, &text);
	else if (top->pane == PANE_EVENTS)
		write_events(top, &text);
	else
		write_findings(top, &text);
	scroll_text(&top->cursors[top->pane], &text, height, page);
}

void panes_draw(struct top *top, size_t height, struct page *page)
{
	struct report rows = rows_open(top);

	top->cursors[top->pane].total = top->cursors[top->pane].shown = 0;
	if (!rows.later ||
	    (!top_has_window(top) && top->pane != PANE_PORTS && pane_has_rows(top->pane)))
		page_add(page, TONE_DIM, "Sampling...");
	else if (!pane_has_rows(top->pane))
		draw_text(top, height, page);
	else if (!rows.ports.count)
		page_add(page, TONE_DIM,
		         top->report.ports.count ? "No port matches." : "No RDMA port is left.");
	else if (top->pane == PANE_PORTS)
		ports_pane_draw(top, &rows, height, page);
	else if (top->pane == PANE_PROCS)
		draw_procs(top, &rows, height, page);
	else if (top->pane == PANE_LATENCY)
		draw_latency(top, &rows, height, page);
	else
		draw_ledger(top, &rows, height, page);
	rows_close(&rows);
}
