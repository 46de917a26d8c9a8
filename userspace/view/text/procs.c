// SPDX-License-Identifier: Apache-2.0
#include "view/text/procs.h"

#include <math.h>

#include "base/numbers.h"
#include "view/derived.h"
#include "view/text/labels.h"
#include "view/text/queues.h"
#include "view/text/table.h"

enum {
	NAME_LEAST = 14
};

struct matrix {
	const struct report *report;
	VEC(const struct port_report *) rails;
	size_t first;
	size_t end;
	bool brief;
	bool is_narrow; /* the details of some consumer would be cut */
	struct scale scale;
	struct table table;
};

/* A port that is down and has no consumer says nothing here. */
static bool is_worth_a_column(const struct report *report, const struct port_report *row)
{
	if (vec_find(consumer, &report->consumers, consumer_rail(consumer, row->port->serial)))
		return true;
	return row->port->link.state == PORT_ACTIVE || row->ledger[TX].wire_bytes.value ||
	       row->ledger[RX].wire_bytes.value;
}

static struct label job_and_rank(const struct identity *identity)
{
	if (!identity->job[0] || identity->kind != CONSUMER_PROCESS)
		return label_of("%s", "");
	return identity->rank.known ? label_of(" job %s r%s", identity->job,
	                                       format_number_figure(identity->rank).text)
	                            : label_of(" job %s", identity->job);
}

static void add_columns(struct matrix *matrix)
{
	const bool terse = matrix->scale.terse;
	struct table *table = &matrix->table;
	struct column *column = table_column(table, "CONSUMER", ALIGN_LEFT);

	column->clippable = true;
	column->least = NAME_LEAST;
	/* A job's id is of use only whole. */
	vec_each(consumer, &matrix->report->consumers)
		column->least =
			max_u64(column->least, strlen(job_and_rank(&consumer->identity).text));
	table_column(table, terse ? scale_unit(&matrix->scale) : "", ALIGN_LEFT);
	for (size_t i = matrix->first; i < matrix->end; i++)
		table_column(table, row_label(matrix->report, matrix->rails.items[i]).text,
		             ALIGN_RIGHT)
			->least = terse ? 6 : 10;
	column = table_column(table, "TOTAL", ALIGN_RIGHT);
	column->least = terse ? 6 : 10;
	column->expendable = 2;
	column = table_column(table, "", ALIGN_LEFT);
	column->expendable = 1;
	column->clippable = true;
	column->least = 8;
}

static void add_flow(struct matrix *matrix, const struct consumer *consumer,
                     const struct rail *rail, enum direction way)
{
	struct table *table = &matrix->table;

	if (!rail) {
		table_cell(table, TONE_FAINT, "%s", style_glyph(table->style, "·", "."));
	} else if (!rail_flow_is_known(rail, way)) {
		table_cell(table, TONE_DIM, "?");
	} else if (rail_lags(consumer, rail, matrix->report->seconds)) {
		table_cell(table, TONE_WARNING, "!%s",
		           scale_flow(&matrix->scale, &rail->flow[way]).text);
	} else {
		table_cell(table, rail->flow[way].packets ? direction_tone(way) : TONE_DIM, "%s",
		           scale_flow(&matrix->scale, &rail->flow[way]).text);
	}
}

static void add_total(struct matrix *matrix, const struct consumer *consumer, enum direction way)
{
	struct flow sum = { 0 };
	size_t measured = 0;

	vec_each(rail, &consumer->rails) {
		flow_add(&sum, &rail->flow[way]);
		measured += rail_flow_is_known(rail, way);
	}
	if (measured < consumer->rails.count)
		table_cell(&matrix->table, TONE_DIM, "?");
	else
		table_cell(&matrix->table, sum.packets ? TONE_STRONG : TONE_DIM, "%s",
		           scale_flow(&matrix->scale, &sum).text);
}

static void add_flag(struct line *cell, enum tone tone, const char *text)
{
	if (cell->width)
		line_add(cell, TONE_DIM, ", ");
	line_add(cell, tone, "%s", text);
}

static void add_alarms(struct line *cell, const struct consumer *consumer, double seconds)
{
	uint32_t failed = 0;
	bool lopsided = false;

	vec_each(rail, &consumer->rails) {
		failed += rail->error_qp_count;
		lopsided |= rail_lags(consumer, rail, seconds);
	}
	if (lopsided)
		add_flag(cell, TONE_WARNING, "lopsided");
	if (failed)
		add_flag(cell, TONE_BAD,
		         label_of("%u QP%s in error", failed, failed == 1 ? "" : "s").text);
	if (consumer->gone)
		add_flag(cell, TONE_DIM, "exited");
	else if (consumer->activity.state == PROCESS_STOPPED ||
	         consumer->activity.state == PROCESS_BLOCKED)
		add_flag(cell, TONE_WARNING, process_state_name(consumer->activity.state));
}

static void add_provenance(struct line *cell, const struct consumer *consumer)
{
	struct rail sum = { 0 };
	double busiest = 0;

	vec_each(rail, &consumer->rails) {
		busiest =
			fmax(busiest, queue_busy_fraction(&rail->queues, rail->queues.watched_ns));
		sum.probed_ns += rail->probed_ns;
		sum.unprobed_ns += rail->unprobed_ns;
		sum.by_elimination += rail->by_elimination;
		sum.by_psn += rail->by_psn + rail->by_rings + rail->by_probes;
	}
	if (sum.by_elimination > sum.by_psn / 100)
		add_flag(cell, TONE_DIM, "by elimination");
	if (busiest > 0)
		add_flag(cell, TONE_PLAIN, label_of("busy %.0f%%", 100 * busiest).text);
	if (sum.probed_ns && consumer->identity.kind != CONSUMER_KERNEL)
		add_flag(cell, TONE_ACCENT,
		         label_of("probed %s", format_percent(rail_probed_fraction(&sum)).text)
		                 .text);
}

static void add_consumer(struct matrix *matrix, const struct consumer *consumer, enum direction way)
{
	struct table *table = &matrix->table;

	if (way == RX)
		table_cell(table, consumer->gone ? TONE_DIM : TONE_STRONG, "%s",
		           consumer_label(consumer).text);
	else if (matrix->is_narrow && job_and_rank(&consumer->identity).text[0])
		table_cell(table, TONE_DIM, "%s", job_and_rank(&consumer->identity).text);
	else
		table_cell(table, TONE_DIM, " %s", consumer_details(consumer).text);
	table_cell(table, TONE_DIM, "%s", direction_label(way));
	for (size_t i = matrix->first; i < matrix->end; i++)
		add_flow(matrix, consumer,
		         consumer_rail(consumer, matrix->rails.items[i]->port->serial), way);
	add_total(matrix, consumer, way);
	if (way == RX)
		add_alarms(table_blank(table), consumer, matrix->report->seconds);
	else
		add_provenance(table_blank(table), consumer);
}

/* The wire's bytes, or what the consumers and their headers leave of them. */
static void add_port_row(struct matrix *matrix, enum direction way, bool unattributed)
{
	const char *name = unattributed ? "unattributed" : "on the wire";
	struct table *table = &matrix->table;
	double sum = NAN;

	table_cell(table, TONE_HEADING, "%s", way == RX ? name : "");
	table_cell(table, TONE_DIM, "%s", direction_label(way));
	for (size_t i = 0; i < matrix->rails.count; i++) {
		const struct ledger *ledger = &matrix->rails.items[i]->ledger[way];
		double bytes = figure_or_nan(ledger->wire_bytes);

		/* Work that is posted and has yet to leave makes the remainder negative. */
		if (unattributed && ledger->wire_bytes.known)
			bytes = fmax((double)ledger->unattributed_bytes, 0);

		const bool matters = bytes > 0 && (!unattributed || ledger_has_remainder(ledger));

		add_if_known(&sum, bytes);
		if (i >= matrix->first && i < matrix->end)
			table_cell(table, matters ? TONE_PLAIN : TONE_DIM, "%s",
			           scale_amount(&matrix->scale, bytes).text);
	}
	table_cell(table, TONE_PLAIN, "%s", scale_amount(&matrix->scale, sum).text);
	table_end_row(table);
}

/* Builds the table anew; false when it is too wide. */
static bool fill(struct matrix *matrix)
{
	const size_t limit = matrix->table.style->width;

	table_free(&matrix->table);
	matrix->table.gap = matrix->scale.terse && limit < 110 ? 1 : 2;
	add_columns(matrix);
	vec_each(consumer, &matrix->report->consumers) {
		add_consumer(matrix, consumer, RX);
		add_consumer(matrix, consumer, TX);
	}
	if (!matrix->brief) {
		add_port_row(matrix, RX, true);
		add_port_row(matrix, TX, true);
		add_port_row(matrix, RX, false);
		add_port_row(matrix, TX, false);
	}
	return table_layout(&matrix->table) <= limit || !limit;
}

/* Units in each cell are a luxury for when they cost no column and few letters of a name. */
static bool has_room_for_units(const struct matrix *matrix)
{
	const size_t limit = matrix->table.style->width;

	return !limit || limit >= 55 + 12 * (matrix->rails.count + 1);
}

size_t procs_matrix(const struct report *report, const struct procs_look *look, struct page *page)
{
	struct matrix matrix = {
		.report = report,
		.brief = look->brief,
		.scale = { look->totals ? 0 : report->seconds, page->style->bits },
		.table = { .style = page->style },
	};

	vec_each(row, &report->ports) {
		if (is_worth_a_column(report, row))
			*vec_push(&matrix.rails) = row;
	}
	matrix.scale.terse = !has_room_for_units(&matrix);
	matrix.first = look->first_rail < matrix.rails.count ? look->first_rail : 0;
	matrix.end = matrix.rails.count;
	if (page->style->width)
		matrix.end = min_u64(matrix.end, matrix.first + 1 + page->style->width / 7);
	while (!fill(&matrix) && matrix.end > matrix.first + 1)
		matrix.end--;
	vec_each(consumer, &report->consumers)
		matrix.is_narrow |= strlen(consumer_details(consumer).text) >=
		                    matrix.table.columns.items->width;
	if (matrix.is_narrow)
		fill(&matrix);

	const size_t first_line = table_render_items(&matrix.table, page, DIRECTION_COUNT);
	const size_t next = matrix.end < matrix.rails.count ? matrix.end : 0;

	for (size_t i = first_line + DIRECTION_COUNT * report->consumers.count;
	     i < page->lines.count; i++)
		page->lines.items[i].item = 0;
	vec_free(&matrix.rails);
	return next;
}

void procs_render(const struct report *report, bool totals, struct page *page)
{
	struct procs_look look = { .totals = totals };

	while ((look.first_rail = procs_matrix(report, &look, page)))
		page_gap(page);
	procs_remarks(report, page);
	queues_table(report, NULL, page);
	if (report->lists_qps) {
		page_gap(page);
		procs_qps(report, NULL, page);
	}
	if (totals) {
		page_gap(page);
		procs_totals(report, NULL, page);
	}
}
