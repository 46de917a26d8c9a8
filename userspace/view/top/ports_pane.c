// SPDX-License-Identifier: Apache-2.0
#include <math.h>

#include "base/numbers.h"
#include "view/derived.h"
#include "view/text/labels.h"
#include "view/text/ports.h"
#include "view/text/procs.h"
#include "view/top/graph.h"

enum {
	SPARKLINE_LEAST = 5,
	GRAPH_LEAST = 7, /* lines, with its rule; an overview without that room has none */
	GRAPH_GENEROUS = 12,
	DETAIL_LEAST = 14,
};

static const struct timeline *timeline_on_view(const struct top *top)
{
	return top->paused ? &top->held_history : &top->history;
}

/* All ports share a scale, so that a starved rail looks starved. */
static void add_sparklines(const struct top *top, const struct report *rows, size_t at,
                           struct line *lines)
{
	const struct timeline *history = timeline_on_view(top);
	const size_t width = min_u64(excess_u64(top->style.width, at), TIMELINE_LENGTH);
	double peak = 0;

	if (width < SPARKLINE_LEAST)
		return;
	line_pad(&lines[-1], at);
	line_add(&lines[-1], TONE_HEADING, width >= strlen("HISTORY") ? "HISTORY" : "TREND");
	vec_each(row, &rows->ports)
		peak = fmax(peak, graph_sparkline_peak(timeline_track(history, row->port->serial),
		                                       width));
	vec_each(row, &rows->ports) {
		const enum tone tone = port_tone(rows, row->port);

		line_pad(lines, at);
		graph_sparkline(lines++, tone == TONE_STRONG ? TONE_GOOD : tone,
		                timeline_track(history, row->port->serial), width, peak);
	}
}

static void draw_table(const struct top *top, const struct report *rows, struct page *list)
{
	const size_t width = top->style.width;
	const struct ports_look look = { .terse = width < 180,
		                         .shows_pressure = true,
		                         .bar_width = width < 90    ? 4
		                                      : width < 180 ? 8
		                                                    : 16 };
	struct style narrower = top->style;
	struct table table = { .style = &narrower, .gap = width < 110 ? 1 : 2 };

	narrower.width =
		max_u64(excess_u64(width, table.gap + (width < 100 ? SPARKLINE_LEAST : 10)), 1);
	ports_table(rows, &look, &table);

	const size_t at = table_layout(&table) + table.gap;
	const size_t first = table_render_items(&table, list, 1);

	add_sparklines(top, rows, at, &list->lines.items[first]);
	if (rows->ports.count > 1)
		list->lines.items[list->lines.count - 1].item = 0; /* the sum */
}

static void add_fact(struct page *page, const char *name, const char *value)
{
	struct line *line = &page->lines.items[page->lines.count - 1];

	if (!value || !*value || *value == UNKNOWN_TEXT[0])
		return;
	if (line->width + strlen(name) + strlen(value) + 3 > page->style->width && line->width)
		line = page_line(page);
	line_add(line, TONE_DIM, "%s%s%s", line->width ? "  " : "", name, *name ? " " : "");
	line_add(line, TONE_PLAIN, "%s", value);
}

static void add_facts(const struct port *port, struct page *page)
{
	const struct link *link = &port->link;

	page_line(page);
	add_fact(page, "", link_layer_name(link->layer));
	add_fact(page, "", link->phys_state);
	if (link->state != PORT_DOWN)
		add_fact(page, "", link->rate);
	if (link->state != PORT_DOWN && link->lanes.known)
		add_fact(page, "",
		         label_of("%sX %s", format_number_figure(link->lanes).text, link->speed)
		                 .text);
	add_fact(page, "MTU", format_number_figure(link->mtu).text);
	if (link->layer == LINK_INFINIBAND) {
		add_fact(page, "LID", format_number_figure(link->lid).text);
		add_fact(page, "SM LID", format_number_figure(link->sm_lid).text);
	}
	add_fact(page, "QPs", format_number_figure(port->qp_count).text);
	add_fact(page, "interface", link->netdev);
	add_fact(page, "driver", port->adapter.driver);
	add_fact(page, "type", port->adapter.hca_type);
	add_fact(page, "firmware", port->adapter.firmware);
	add_fact(page, "PCI", port->adapter.pci_address);
	add_fact(page, "pod", port->adapter.pod);
	add_fact(page, "bytes from", counter_source_name(port->source));
}

static void add_health(const struct port_report *row, struct page *page)
{
	size_t listed = 0;

	page_line(page);
	for (size_t id = 0; id < HEALTH_COUNT; id++) {
		const struct counter *counter = &row->port->health[id];

		if (!counter_total(counter).value)
			continue;
		add_fact(page, health_kinds[id].name,
		         label_of("%s%s", format_exact(counter->total).text,
		                  counter->status == COUNTER_SATURATED ? " (saturated)" : "")
		                 .text);
		listed++;
	}
	if (!listed)
		add_fact(page, "",
		         port_errors(row).total.known ? "Every error and congestion counter is 0."
		                                      : "The port gives no error counters.");
}

static void add_users(const struct report *rows, const struct port_report *row, struct page *page)
{
	const struct scale scale = { rows->seconds, page->style->bits, false };
	size_t listed = 0;

	vec_each(consumer, &rows->consumers) {
		const struct rail *rail = consumer_rail(consumer, row->port->serial);

		if (!rail || !(rail->flow[RX].packets + rail->flow[TX].packets))
			continue;
		if (!listed++)
			page_line(page);
		if (listed > 4) {
			add_fact(page, "", "and more in procs (2)");
			return;
		}
		add_fact(page, consumer_label(consumer).text,
		         label_of("RX %s TX %s", scale_flow(&scale, &rail->flow[RX]).text,
		                  scale_flow(&scale, &rail->flow[TX]).text)
		                 .text);
	}
}

static void draw_detail(const struct top *top, const struct report *rows,
                        const struct port_report *row, size_t height, struct page *page)
{
	static const char *const tabs[CHART_COUNT] = { "Throughput", "Packets", "Errors" };
	const struct timeline *history = timeline_on_view(top);
	struct page words = { .style = &top->style };
	struct line *rule = rule_begin(&words, row_label(rows, row).text);

	for (enum chart_kind kind = 0; kind < CHART_COUNT; kind++)
		line_add(rule, kind == top->chart ? TONE_BADGE : TONE_DIM, " %s ", tabs[kind]);
	line_add(rule, TONE_PLAIN, " ");
	rule_end(&words);
	if (top->chart == CHART_ERRORS) {
		add_health(row, &words);
	} else {
		add_facts(row->port, &words);
		add_users(rows, row, &words);
	}
	ports_remarks(rows, row, &words);

	const size_t taken = min_u64(words.lines.count, (height + 1) / 2);

	take_lines(&words, taken, page);
	graph_draw(history, timeline_track(history, row->port->serial), top->chart, height - taken,
	           page);
}

/* As many of the busiest as fit; none unless all rails do. */
static void draw_consumers(const struct top *top, size_t height, struct page *page)
{
	struct page matrix = { .style = &top->style };
	struct report busiest = top->report;

	vec_copy(&busiest.consumers, &top->report.consumers);
	rows_order_consumers(&busiest.consumers, &(struct cursor){ .sort = SORT_TRAFFIC });
	busiest.consumers.count =
		min_u64(busiest.consumers.count, excess_u64(height, 3) / DIRECTION_COUNT);
	if (!busiest.consumers.count) {
		vec_free(&busiest.consumers);
		return;
	}
	page_line(&matrix);

	struct line *rule = rule_begin(&matrix, "consumers");

	if (busiest.consumers.count < top->report.consumers.count)
		line_add(rule, TONE_DIM, "the busiest %zu of %zu ", busiest.consumers.count,
		         top->report.consumers.count);
	rule_end(&matrix);

	const bool fits = !procs_matrix(&busiest, &(struct procs_look){ .brief = true }, &matrix);

	take_lines(&matrix, fits ? height : 0, page);
	vec_free(&busiest.consumers);
}

/* With no port open, spare room goes to the node's throughput, and then to its consumers. */
static void draw_overview(const struct top *top, size_t height, struct page *page)
{
	const struct timeline *history = timeline_on_view(top);
	const size_t end = page->lines.count + height;

	if (height <= GRAPH_LEAST || !history->length)
		return;
	draw_consumers(top, excess_u64(height, GRAPH_GENEROUS), page);
	page_line(page);
	rule_begin(page, top->charts_rails ? "each rail" : "all ports");
	rule_end(page);
	if (top->charts_rails)
		graph_draw_rails(history, &top->report, end - page->lines.count, page);
	else
		graph_draw(history, &history->node, CHART_THROUGHPUT, end - page->lines.count,
		           page);
}

/* One line for all the ports whose counters are missing; each one's details say why. */
static void add_counter_note(const struct report *rows, struct page *list)
{
	const struct port_report *first = NULL;
	size_t others = 0;

	vec_each(row, &rows->ports) {
		if (row->port->counter_note[0] && first)
			others++;
		else if (row->port->counter_note[0])
			first = row;
	}
	if (first)
		page_add(list, TONE_DIM, "%s%s: %s", row_label(rows, first).text,
		         others ? label_of(" (and %zu more)", others).text : "",
		         first->port->counter_note);
}

void ports_pane_draw(struct top *top, const struct report *rows, size_t height, struct page *page)
{
	struct cursor *cursor = &top->cursors[PANE_PORTS];
	const size_t end = page->lines.count + height;
	struct page list = { .style = &top->style };

	draw_table(top, rows, &list);
	if (!cursor->opened)
		add_counter_note(rows, &list);
	scroll_rows(cursor, &list,
	            cursor->opened ? height - min_u64(DETAIL_LEAST, height * 2 / 3) : height, page);
	if (cursor->opened && end - page->lines.count > DETAIL_LEAST)
		page_line(page);
	if (cursor->opened)
		draw_detail(top, rows, &rows->ports.items[cursor->item], end - page->lines.count,
		            page);
	else
		draw_overview(top, end - page->lines.count, page);
}
