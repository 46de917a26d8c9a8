// SPDX-License-Identifier: Apache-2.0
/* What surrounds the panes: title, tabs, the findings' banner, status lines and the keys. */
#include <math.h>

#include "base/numbers.h"
#include "view/derived.h"
#include "view/text/labels.h"
#include "view/text/notes.h"
#include "view/top/state.h"
#include "view/top/top.h"

enum {
	CRAMPED_HEIGHT = 10, /* below it, only the title and the pane are drawn */
	ROOMY_HEIGHT = 32,
};

/* Puts `tail` at the right edge, at the cost of the line's own end. */
static void finish_right(struct line *line, struct line *tail, size_t width)
{
	if (tail->width && tail->width < width) {
		line_clip(line, width - tail->width - 1);
		line_pad(line, width - tail->width);
		line_append(line, tail);
	}
	line_free(tail);
}

static void add_node_rates(const struct top *top, struct line *line)
{
	for (size_t i = 0; i < DIRECTION_COUNT; i++) {
		const enum direction way = i ? TX : RX;
		double sum = NAN;

		vec_each(row, &top->report.ports)
			add_if_known(&sum, figure_or_nan(row->ledger[way].bytes_per_second));
		line_add(line, TONE_DIM, "%s ", direction_label(way));
		line_add(line, direction_tone(way), "%-9s  ",
		         format_rate(sum, top->style.bits).text);
	}
}

static void draw_title(const struct top *top, struct page *page)
{
	const struct snapshot *now = top->report.later;
	struct line *line = page_add(page, TONE_BADGE, " ibtrace ");
	struct line tail = { .ascii = line->ascii };

	line_add(line, TONE_STRONG, " %s ", now ? now->hostname : "");
	if (top->setup.title)
		line_add(line, TONE_WARNING, " %s", top->setup.title);
	if (line->width + 48 <= top->style.width)
		add_node_rates(top, &tail);
	if (top->paused) {
		line_add(&tail, TONE_WARNING_BADGE, " PAUSED ");
		line_add(&tail, TONE_PLAIN, " ");
	}
	if (now)
		line_add(&tail, TONE_DIM, "%s", format_clock(now->wall_ns, false).text);
	finish_right(line, &tail, top->style.width);
}

static void draw_tabs(const struct top *top, struct line *line)
{
	static const char *const names[] = { "ports",  "procs",  "latency",
		                             "ledger", "events", "findings" };
	const struct cursor *cursor = &top->cursors[top->pane];
	struct line tail = { .ascii = line->ascii };

	for (enum pane pane = 0; pane < ARRAY_SIZE(names); pane++) {
		const bool current = pane == top->pane;

		line_add(line, current ? TONE_ACCENT : TONE_FAINT, "%s%u ", current ? "[" : " ",
		         pane + 1);
		line_add(line, current ? TONE_ACCENT : TONE_DIM, "%s%s", names[pane],
		         current ? "]" : " ");
	}
	if (cursor->shown < cursor->total)
		line_add(&tail, TONE_ACCENT, "%zu-%zu of %zu", cursor->first_shown + 1,
		         cursor->first_shown + cursor->shown, cursor->total);
	finish_right(line, &tail, top->style.width);
}

/* Always at least a line, so that the rows stay put when a finding comes. */
static void draw_banner(const struct top *top, size_t most, struct page *page)
{
	const finding_list *findings = &top->report.findings;
	size_t serious = 0;

	while (serious < findings->count && findings->items[serious].severity > SEVERITY_INFO)
		serious++;
	if (!serious || top->pane == PANE_FINDINGS) {
		page_line(page);
		return;
	}
	for (size_t i = 0; i < serious && i < most; i++) {
		const struct finding *finding = &findings->items[i];
		const bool critical = finding->severity == SEVERITY_CRITICAL;
		struct line *line = page_add(page, critical ? TONE_BAD_BADGE : TONE_WARNING_BADGE,
		                             " %s ", finding->id);
		struct line tail = { .ascii = line->ascii };

		line_add(line, severity_tone(finding->severity), " %s", note_finding(finding).text);
		if (i + 1 == most && serious > most)
			line_add(&tail, TONE_ACCENT, "+%zu more", serious - most);
		finish_right(line, &tail, top->style.width);
		if (serious < most)
			page_wrap(page, strlen(finding->id) + 3);
	}
}

static void draw_missing_evidence(const struct top *top, struct page *page)
{
	struct line *line = NULL;
	struct line tail = { .ascii = top->style.ascii };
	size_t more = 0;

	for (enum evidence_kind kind = 0; kind < EVIDENCE_COUNT; kind++) {
		const struct note note =
			note_evidence(top->report.later, kind, top->setup.misses_user_probes);

		if (note.text[0] && line)
			more++;
		else if (note.text[0])
			line = page_add(page, TONE_DIM, "%s", note.text);
	}
	if (!line)
		return;
	if (more || line->width > top->style.width)
		line_add(&tail, TONE_ACCENT, "see [6]");
	finish_right(line, &tail, top->style.width);
}

static void draw_status(const struct top *top, struct page *page)
{
	if (top->report.later && top->pane < PANE_FINDINGS) {
		/* Since the start: one window's losses would be gone before they were read. */
		const struct note losses = note_losses(top->report.later->lost);

		draw_missing_evidence(top, page);
		if (losses.text[0])
			page_add(page, TONE_WARNING, "%s", losses.text);
	}
	if (top->message[0])
		page_add(page, TONE_ACCENT, "%s", top->message);
	if (top->player_status[0])
		line_add(page_add(page, TONE_WARNING_BADGE, " REPLAY "), TONE_STRONG, " %s",
		         top->player_status);
}

static void add_key(struct line *line, size_t width, const char *key, const char *meaning)
{
	if (line->width + strlen(key) + strlen(meaning) + 1 > width)
		return;
	line_add(line, TONE_ACCENT, "%s", key);
	line_add(line, TONE_DIM, " %s  ", meaning);
}

static void draw_keys(const struct top *top, struct page *page)
{
	static const char *const groupings[] = { "group", "by job", "by cgroup", "by user" };
	const struct cursor *cursor = &top->cursors[top->pane];
	const size_t width = top->style.width;
	struct line *line = page_line(page);

	if (top->typing) {
		line_add(line, TONE_ACCENT, "filter: ");
		line_add(line, TONE_STRONG, "%s_", cursor->filter);
		line_add(line, TONE_DIM, "   Enter keeps it, Esc clears it");
		return;
	}
	add_key(line, width, "q", "quit");
	add_key(line, width, "?", top->pane == PANE_HELP ? "back" : "help");
	if (cursor->filter[0])
		line_add(line, TONE_WARNING, "filter: %s  ", cursor->filter);
	if (top->pane <= PANE_PROCS)
		add_key(line, width, "Enter", cursor->opened ? "close" : "open");
	if (top->pane == PANE_PROCS && top->setup.can_probe) {
		add_key(line, width, "x", "exact");
		add_key(line, width, "t", "time");
		add_key(line, width, "T", "job");
	}
	if (pane_has_rows(top->pane))
		add_key(line, width, "s",
		        label_of("sort: %s%s", sort_name(cursor->sort),
		                 cursor->reversed ? ", reversed" : "")
		                .text);
	if (top->pane == PANE_PROCS)
		add_key(line, width, "u", groupings[top->setup.options->grouping]);
	if (top->pane == PANE_PORTS && !cursor->opened)
		add_key(line, width, "c", top->charts_rails ? "sum" : "rails");
	add_key(line, width, "Tab", top->pane == PANE_PORTS && cursor->opened ? "chart" : "pane");
	if (top->pane < PANE_FINDINGS && !cursor->filter[0])
		add_key(line, width, "/", "filter");
	add_key(line, width, "p", top->paused ? "resume" : "pause");
	add_key(line, width, "b", top->style.bits ? "bytes" : "bits");
}

/* The margin holds the selection's mark, which shows without colour too. */
static void add_margin(struct line *line, const struct style *style, size_t width)
{
	struct line framed = { .ascii = style->ascii, .selected = line->selected };

	line_add(&framed, line->selected ? TONE_ACCENT : TONE_PLAIN, "%s",
	         line->selected ? style_glyph(style, "▌", ">") : " ");
	line_append(&framed, line);
	if (framed.selected)
		line_pad(&framed, width);

	line_clip(&framed, width);
	line_free(line);
	*line = framed;
}

struct page top_draw(struct top *top, size_t width, size_t height)
{
	const bool cramped = height < CRAMPED_HEIGHT;
	struct page page = { .style = &top->style };
	struct page bottom = page;
	struct page frame = page;

	top->style.width = max_u64(width, 2) - 1;
	draw_title(top, &page);
	if (!cramped) {
		page_line(&page);
		draw_banner(top, height < ROOMY_HEIGHT ? 1 : 3, &page);
		draw_status(top, &bottom);
	}
	if (!cramped || top->typing)
		draw_keys(top, &bottom);

	const size_t pane_end = excess_u64(height, bottom.lines.count);

	panes_draw(top, excess_u64(pane_end, page.lines.count), &page);
	if (!cramped)
		draw_tabs(top, &page.lines.items[1]); /* last: it tells what the pane could show */
	take_lines(&page, pane_end, &frame);
	while (frame.lines.count < pane_end)
		page_line(&frame);
	take_lines(&bottom, height - pane_end, &frame);
	vec_each(line, &frame.lines)
		add_margin(line, &top->style, width);
	return frame;
}
