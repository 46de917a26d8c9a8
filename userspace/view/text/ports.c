// SPDX-License-Identifier: Apache-2.0
#include "view/text/ports.h"

#include <math.h>

#include "base/text.h"
#include "model/host_topology.h"
#include "view/derived.h"
#include "view/text/chart.h"
#include "view/text/labels.h"
#include "view/text/notes.h"

static const enum direction shown_ways[] = { RX, TX };

/* A row's figures; the node's are the sums of those that are known. */
struct traffic {
	double rate[DIRECTION_COUNT];
	double total[DIRECTION_COUNT];
	struct flow traced[DIRECTION_COUNT];
	double capacity;
	struct error_tally errors;
	struct figure congestion, retransmits;
	double busy;
	struct label gpus;
};

struct sheet {
	const struct report *report;
	const struct ports_look *look;
	struct table *table;
	struct scale rates;
	struct scale sizes;
	bool has_gpus;
	bool traces; /* some evidence beyond the counters is there */
};

static void add_pair(struct sheet *sheet, const char *over, const struct scale *scale,
                     unsigned int expendable, size_t marks)
{
	for (size_t i = 0; i < ARRAY_SIZE(shown_ways); i++) {
		struct column *column =
			table_column(sheet->table, direction_label(shown_ways[i]), ALIGN_RIGHT);

		column->expendable = expendable;
		column->least = marks + (scale->terse ? 5 : 6 + strlen(scale_unit(scale)));
		column->span = ARRAY_SIZE(shown_ways);
		if (!i)
			line_add(&column->over, TONE_DIM, "%s%s%s", over, scale->terse ? " " : "",
			         scale->terse ? scale_unit(scale) : "");
	}
}

static void add_pressure_columns(struct sheet *sheet)
{
	static const char *const titles[] = { "CONG", "RETX", "BUSY" };

	for (size_t i = 0; i < ARRAY_SIZE(titles); i++) {
		struct column *column = table_column(sheet->table, titles[i], ALIGN_RIGHT);

		column->expendable = 1;
		column->least = i < 2 ? 5 : 4;
	}
	if (sheet->has_gpus)
		table_column(sheet->table, "GPU", ALIGN_RIGHT)->expendable = 1;
}

static void add_columns(struct sheet *sheet)
{
	struct table *table = sheet->table;
	struct column *column;

	table_column(table, "PORT", ALIGN_LEFT);
	table_column(table, "STATE", ALIGN_LEFT)->least = 6;
	table_column(table, "LINK", ALIGN_LEFT)->expendable = 3;
	column = table_column(table, "LOAD", sheet->look->bar_width ? ALIGN_LEFT : ALIGN_RIGHT);
	column->expendable = 1;
	add_pair(sheet, "wire", &sheet->rates, 0, 0);
	add_pair(sheet, "traced", &sheet->rates, sheet->traces ? 2 : 6, 1);
	if (sheet->look->shows_pressure)
		add_pressure_columns(sheet);
	add_pair(sheet, sheet->look->window_totals ? "window" : "total", &sheet->sizes, 4, 0);
	table_column(table, sheet->look->terse ? "ERR" : "ERRORS", ALIGN_RIGHT)->expendable = 1;
	column = table_column(table, "TOP CONSUMER", ALIGN_LEFT);
	column->expendable = sheet->traces ? 5 : 6;
	column->clippable = true;
	column->least = 16;
}

/* GPUs are numbered by their PCI addresses, as nvidia-smi and CUDA_DEVICE_ORDER=PCI_BUS_ID do. */
static struct label gpus_near(const struct host_facts *facts, const struct port *port)
{
	const struct pci_function *adapter = host_port_function(facts, port->serial);
	struct label label = { UNKNOWN_TEXT };
	size_t number = 0;

	if (!adapter)
		return label;

	struct nearest_gpus nearest = nearest_gpus_of(facts, adapter);

	vec_each(function, &facts->functions) {
		if (nearest.gpus.count && function == nearest.gpus.items[0])
			label = label_of("%zu%s", number, nearest.gpus.count > 1 ? "+" : "");
		number += function->role == PCI_GPU;
	}
	vec_free(&nearest.gpus);
	return label;
}

static struct traffic traffic_of(const struct sheet *sheet, const struct port_report *row)
{
	const struct port *port = row->port;
	struct traffic traffic = { .errors = port_errors(row), .capacity = NAN };

	traffic.congestion = port_congestion(sheet->report, row);
	traffic.retransmits = port_retransmits(row);
	traffic.busy = port_busy_fraction(sheet->report, port->serial);
	traffic.gpus = gpus_near(sheet->report->later->host, port);
	if (port->link.state == PORT_ACTIVE && port->link.role != ROLE_PLANE)
		traffic.capacity = figure_or_nan(port->link.bytes_per_second);
	for (size_t way = 0; way < DIRECTION_COUNT; way++) {
		const struct ledger *ledger = &row->ledger[way];

		traffic.rate[way] = figure_or_nan(ledger->bytes_per_second);
		traffic.total[way] = figure_or_nan(
			sheet->look->window_totals ? ledger->wire_bytes
						   : counter_total(&port->traffic[way].bytes));
		traffic.traced[way].estimated_bytes = ledger->books.estimated_bytes;
		traffic.traced[way].unsized_bytes_at_most = ledger->books.unsized_bytes_at_most;
		traffic.traced[way].bytes =
			ledger->books.exact_bytes + ledger->books.estimated_bytes;
	}
	return traffic;
}

static void traffic_add(struct traffic *sum, const struct traffic *more)
{
	for (size_t way = 0; way < DIRECTION_COUNT; way++) {
		add_if_known(&sum->rate[way], more->rate[way]);
		add_if_known(&sum->total[way], more->total[way]);
		flow_add(&sum->traced[way], &more->traced[way]);
	}
	figure_add(&sum->congestion, more->congestion);
	figure_add(&sum->retransmits, more->retransmits);
	add_if_known(&sum->capacity, more->capacity);
	figure_add(&sum->errors.total, more->errors.total);
	figure_add(&sum->errors.change, more->errors.change);
	sum->errors.saturated |= more->errors.saturated;
}

static void add_load(const struct sheet *sheet, const struct traffic *traffic)
{
	const double load = fmax(traffic->rate[RX], traffic->rate[TX]) / traffic->capacity;
	struct line *cell = table_blank(sheet->table);
	struct label percent = { UNKNOWN_TEXT };

	if (isfinite(load))
		percent = load > 0 && load < 0.005 ? label_of("<1%%")
		                                   : label_of("%.0f%%", 100 * load);
	if (sheet->look->bar_width) {
		chart_bar(cell, load >= 0.9 ? TONE_WARNING : TONE_GOOD, load,
		          sheet->look->bar_width);
		line_pad(cell, cell->width + !sheet->look->terse);
	}
	line_add(cell, load > 0 ? TONE_PLAIN : TONE_DIM, "%4s", percent.text);
}

static void add_errors(struct table *table, const struct error_tally *errors)
{
	if (errors->change.value)
		table_cell(table, TONE_BAD, "+%s", format_count_figure(errors->change).text);
	else
		table_cell(table, errors->total.value ? TONE_PLAIN : TONE_DIM, "%s%s",
		           errors->saturated ? ">" : "", format_count_figure(errors->total).text);
}

static void add_pressure(const struct sheet *sheet, const struct traffic *traffic)
{
	const struct figure rises[] = { traffic->congestion, traffic->retransmits };

	for (size_t i = 0; i < ARRAY_SIZE(rises); i++)
		table_cell(sheet->table, rises[i].value ? TONE_WARNING : TONE_DIM, "%s",
		           format_count_figure(rises[i]).text);
	table_cell(sheet->table, traffic->busy > 0 ? TONE_PLAIN : TONE_DIM, "%s",
	           isnan(traffic->busy) ? UNKNOWN_TEXT
	                                : label_of("%.0f%%", 100 * traffic->busy).text);
	if (sheet->has_gpus)
		table_cell(sheet->table, TONE_PLAIN, "%s", traffic->gpus.text);
}

static void add_traffic(const struct sheet *sheet, const struct traffic *traffic)
{
	struct table *table = sheet->table;

	add_load(sheet, traffic);
	for (size_t i = 0; i < ARRAY_SIZE(shown_ways); i++) {
		const double rate = traffic->rate[shown_ways[i]];

		table_cell(table, rate > 0 ? direction_tone(shown_ways[i]) : TONE_DIM, "%s",
		           scale_rate(&sheet->rates, rate).text);
	}
	for (size_t i = 0; i < ARRAY_SIZE(shown_ways); i++) {
		const struct flow *traced = &traffic->traced[shown_ways[i]];

		table_cell(table, traced->bytes ? TONE_PLAIN : TONE_DIM, "%s",
		           (sheet->traces || traced->bytes) &&
		                           sheet->report->earlier != sheet->report->later
		                   ? scale_flow(&sheet->rates, traced).text
		                   : UNKNOWN_TEXT);
	}
	if (sheet->look->shows_pressure)
		add_pressure(sheet, traffic);
	for (size_t i = 0; i < ARRAY_SIZE(shown_ways); i++)
		table_cell(table, TONE_DIM, "%s",
		           scale_amount(&sheet->sizes, traffic->total[shown_ways[i]]).text);
	add_errors(table, &traffic->errors);
}

enum tone port_tone(const struct report *report, const struct port *port)
{
	vec_each(finding, &report->findings) {
		if (finding->severity > SEVERITY_INFO &&
		    text_equal(finding->device, port->adapter.name) &&
		    (!finding->port || finding->port == port->number))
			return severity_tone(finding->severity);
	}
	return port->link.state == PORT_ACTIVE ? TONE_STRONG : TONE_DIM;
}

static void add_link(const struct sheet *sheet, const struct port *port)
{
	static const enum tone tones[] = { [PORT_UNKNOWN] = TONE_DIM,
		                           [PORT_DOWN] = TONE_BAD,
		                           [PORT_INIT] = TONE_WARNING,
		                           [PORT_ARMED] = TONE_WARNING,
		                           [PORT_ACTIVE] = TONE_GOOD };
	const struct link *link = &port->link;

	if (port->stale)
		table_cell(sheet->table, TONE_WARNING, "stale");
	else
		table_cell(sheet->table, tones[link->state], "%s", port_state_name(link->state));

	struct line *cell = table_blank(sheet->table);

	/* The rate of a port that is down is a placeholder. */
	if (link->state == PORT_DOWN || !link->bytes_per_second.known)
		line_add(cell, TONE_DIM, UNKNOWN_TEXT);
	else
		line_add(cell, TONE_PLAIN, "%gG", (double)link->bytes_per_second.value * 8 / 1e9);
	if (!sheet->look->terse && link->layer != LINK_UNKNOWN)
		line_add(cell, TONE_DIM, link->layer == LINK_INFINIBAND ? " IB" : " Eth");
}

void ports_table(const struct report *report, const struct ports_look *look, struct table *table)
{
	const struct evidence *evidence = report->later->evidence;
	struct sheet sheet = {
		.report = report,
		.look = look,
		.table = table,
		.rates = { report->seconds, table->style->bits, look->terse },
		.sizes = { .terse = look->terse },
		.has_gpus =
			report->later->host && vec_find(function, &report->later->host->functions,
		                                        function->role == PCI_GPU),
		.traces = evidence[EVIDENCE_KERNEL].state || evidence[EVIDENCE_PSN].state,
	};
	struct traffic node = {
		.rate = { NAN, NAN }, .total = { NAN, NAN }, .capacity = NAN, .busy = NAN
	};
	size_t active = 0;

	add_columns(&sheet);
	vec_each(row, &report->ports) {
		const struct consumer *top = port_top_consumer(report, row->port->serial);
		const struct traffic traffic = traffic_of(&sheet, row);

		table_cell(table, port_tone(report, row->port), "%s", row_label(report, row).text);
		add_link(&sheet, row->port);
		add_traffic(&sheet, &traffic);
		table_cell(table, top ? TONE_PLAIN : TONE_DIM, "%s",
		           top ? consumer_label(top).text : UNKNOWN_TEXT);
		traffic_add(&node, &traffic);
		active += row->port->link.state == PORT_ACTIVE;
	}
	if (report->ports.count < 2)
		return;
	table_cell(table, TONE_HEADING, "total");
	table_cell(table, TONE_DIM, "%zu/%zu", active, report->ports.count);
	table_blank(table);
	add_traffic(&sheet, &node);
}

static struct line *remark(const struct report *report, const struct port_report *row,
                           struct page *page)
{
	return page_add(page, TONE_DIM, "%s: ", row_label(report, row).text);
}

void ports_remarks(const struct report *report, const struct port_report *row, struct page *page)
{
	const struct note bond = note_bond(report, row, page->style->bits);
	struct line *risen = NULL;

	if (row->port->stale) {
		line_add(remark(report, row, page), TONE_WARNING,
		         "a read is stuck in the driver; these are older values");
		page_wrap(page, 2);
	}
	if (bond.text[0]) {
		line_add(remark(report, row, page), TONE_PLAIN, "%s", bond.text);
		page_wrap(page, 2);
	}
	if (row->port->counter_note[0] && !link_repeats_traffic(&row->port->link)) {
		line_add(remark(report, row, page), TONE_PLAIN, "%s", row->port->counter_note);
		page_wrap(page, 2);
	}
	for (enum health_id id = 0; id < HEALTH_COUNT; id++) {
		if (!row->health_change[id].value)
			continue;
		if (risen)
			line_add(risen, TONE_PLAIN, ", ");
		else
			risen = remark(report, row, page);
		line_add(risen, health_is_error(id) ? TONE_BAD : TONE_PLAIN, "%s +%s",
		         health_kinds[id].name, format_exact(row->health_change[id].value).text);
	}
	if (risen)
		page_wrap(page, 2);
}

void ports_render(const struct report *report, bool window_totals, struct page *page)
{
	const size_t width = page->style->width;
	const struct ports_look look = { .window_totals = window_totals,
		                         .terse = width && width < 130 };
	struct table table = { .style = page->style, .gap = width && width < 100 ? 1 : 2 };

	ports_table(report, &look, &table);
	table_render(&table, page);
	vec_each(row, &report->ports)
		ports_remarks(report, row, page);
}
