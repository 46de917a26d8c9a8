// SPDX-License-Identifier: Apache-2.0
#include "view/text/procs_details.h"
#include "base/numbers.h"
#include "base/text.h"
#include "view/derived.h"
#include "view/text/labels.h"

#include "view/text/table.h"
#include <math.h>

static void add_legend(const struct report *report, struct page *page)
{
	enum {
		LAGS = MARK_COUNT,
		UNKNOWN,
		IN_JOB
	};
	static const char *const meanings[] = {
		[MARK_ESTIMATE] = "~ estimated",
		[MARK_WIDE] = "~~ rough: --json has its bounds",
		[MARK_AT_MOST] = "< at most: packets of unknown size",
		[LAGS] = "! under half of its busiest rail",
		[UNKNOWN] = "? not measurable",
		[IN_JOB] = "(known only for its job: --by job)",
	};
	bool used[ARRAY_SIZE(meanings)] = { false };
	char legend[256] = "";

	vec_each(consumer, &report->consumers) {
		vec_each(rail, &consumer->rails) {
			for (size_t way = 0; way < DIRECTION_COUNT; way++) {
				used[rail_flow_is_known(rail, way) ? flow_mark_of(&rail->flow[way])
				                                   : UNKNOWN] = true;
				used[IN_JOB] |= rail->flow[way].job_samples > 0;
			}
			used[LAGS] |= rail_lags(consumer, rail, report->seconds);
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(meanings); i++) {
		if (used[i] && meanings[i])
			TEXT_APPEND(legend, "%s%s", legend[0] ? "   " : "", meanings[i]);
	}
	if (legend[0]) {
		page_add(page, TONE_DIM, "%s", legend);
		page_wrap(page, 0);
	}
}

static void add_distinct(holder_list *holders, const struct holder *holder)
{
	if (vec_find(known, holders, known->pid == holder->pid))
		return;
	*vec_push(holders) = *holder;
}

/* Counters and QPs are read a moment apart, which alone leaves a few percent of a window over. */
static bool is_short_of_owners(const struct port_report *row)
{
	double wire = 0, rest = 0;

	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		wire += (double)row->ledger[way].wire_bytes.value;
		rest += fmax((double)row->ledger[way].unattributed_bytes, 0);
	}
	return rest > 0.1 * wire;
}

static void add_candidates(const struct report *report, struct page *page)
{
	holder_list holders = { 0 };

	vec_each(row, &report->ports) {
		if (!is_short_of_owners(row))
			continue;
		vec_each(holder, &row->candidates)
			add_distinct(&holders, holder);
	}
	if (holders.count) {
		line_add_holders(page_add(page, TONE_DIM, "unattributed bytes may belong to: "),
		                 &holders);
		page_wrap(page, 2);
	}
	vec_free(&holders);
}

static void add_coarseness(const struct report *report, struct page *page)
{
	char ports[512] = "";
	uint64_t longest_ns = 0;

	vec_each(row, &report->ports) {
		if (!row->port->psn_period_ns.known)
			continue;
		TEXT_APPEND(ports, "%s%s", ports[0] ? ", " : "", row_label(report, row).text);
		longest_ns = max_u64(longest_ns, row->port->psn_period_ns.value);
	}
	if (ports[0]) {
		page_add(page, TONE_WARNING,
		         "coarse estimates: --qp-rate lets a QP be read only every %s on %s",
		         format_duration(longest_ns).text, ports);
		page_wrap(page, 2);
	}
}

static void add_assumptions(const struct report *report, struct page *page)
{
	struct line *line = NULL;

	vec_each(consumer, &report->consumers) {
		uint64_t assumed = 0;

		vec_each(rail, &consumer->rails)
			assumed += rail->assumed_packets;
		if (assumed && line)
			line_add(line, TONE_DIM, ", ");
		else if (assumed)
			line = page_add(page, TONE_DIM,
			                "direction assumed, as READ looks like WRITE here: ");
		if (assumed)
			line_add(line, TONE_DIM, "%s", consumer_label(consumer).text);
	}
	if (line)
		page_wrap(page, 2);
}

void procs_remarks(const struct report *report, struct page *page)
{
	add_legend(report, page);
	add_assumptions(report, page);
	add_candidates(report, page);
	add_coarseness(report, page);
}

static void add_known_text(struct table *table, const char *text)
{
	table_cell(table, TONE_PLAIN, "%s", text && *text ? text : UNKNOWN_TEXT);
}

static void add_qp(struct table *table, const struct qp *qp)
{
	const char *state = qp_state_name(qp->state);

	table_cell(table, TONE_PLAIN, "%u", qp->qpn);
	add_known_text(table, qp_type_name(qp->type));
	table_cell(table, qp->state == QP_ERR ? TONE_BAD : TONE_PLAIN, "%s",
	           state ? state : UNKNOWN_TEXT);
	add_known_text(table, format_number_figure(qp->path.mtu).text);
	add_known_text(table, qp->path.peer);
	add_known_text(table, format_number_figure(qp->peer_qpn).text);
	add_known_text(table, framing_name(qp->path.framing));
}

void procs_qps(const struct report *report, const struct consumer *only, struct page *page)
{
	struct table table = { .style = page->style };

	if (!only)
		table_column(&table, "CONSUMER", ALIGN_LEFT);
	table_column(&table, "RAIL", ALIGN_LEFT);
	table_column(&table, "QPN", ALIGN_RIGHT);
	table_column(&table, "TYPE", ALIGN_LEFT);
	table_column(&table, "STATE", ALIGN_LEFT);
	table_column(&table, "MTU", ALIGN_RIGHT);
	table_column(&table, "PEER", ALIGN_LEFT);
	table_column(&table, "PEER QPN", ALIGN_RIGHT);
	table_column(&table, "FRAMING", ALIGN_LEFT)->expendable = 1;
	vec_each(consumer, &report->consumers) {
		if (only && consumer != only)
			continue;
		vec_each(rail, &consumer->rails) {
			vec_each(qp, &rail->qps) {
				if (!only)
					add_known_text(&table, consumer_label(consumer).text);
				add_known_text(&table, rail_label(report, rail).text);
				add_qp(&table, qp);
			}
		}
	}
	if (table_row_count(&table))
		table_render(&table, page);
	table_free(&table);
}

static void add_full_flow(struct table *table, const struct rail *rail, enum direction way)
{
	const struct flow *flow = &rail->flow[way];

	if (!rail_flow_is_known(rail, way))
		table_cell(table, TONE_DIM, "?");
	else
		table_cell(table, direction_tone(way), "%s%s", flow_mark_text(flow_mark_of(flow)),
		           format_exact(flow_shown_bytes(flow)).text);
}

static void add_operations(struct line *cell, const struct rail *rail)
{
	const bool of_rings = !rail_has_ops(rail) && rail_has_ring_ops(rail);

	for (enum operation op = 0; op < OP_COUNT; op++) {
		const uint64_t count =
			of_rings && op < OP_RECV ? rail->ring_ops[op].count : rail->ops[op].count;

		if (count)
			line_add(cell, TONE_PLAIN, "%s%s %s", cell->width ? ", " : "",
			         format_exact(count).text, operation_name(op));
	}
	if (of_rings)
		line_add(cell, TONE_DIM,
		         rail->missed_requests ? " (a sample of its rings)" : " (from its rings)");
	else if (!rail_has_ops(rail))
		line_add(cell, TONE_DIM, "not probed");
	else if (rail->unprobed_ns)
		line_add(cell, TONE_DIM, "%s(probed %s of the time)", cell->width ? " " : "",
		         format_percent(rail_probed_fraction(rail)).text);
}

void procs_totals(const struct report *report, const struct consumer *only, struct page *page)
{
	const struct scale rates = { report->seconds, page->style->bits, false };
	struct table table = { .style = page->style };
	struct consumer sum = { 0 };

	vec_each(consumer, &report->consumers) {
		if (!only || consumer == only)
			consumer_add(&sum, consumer);
	}
	table_column(&table, "RAIL", ALIGN_LEFT);
	table_column(&table, "RX BYTES", ALIGN_RIGHT);
	table_column(&table, "TX BYTES", ALIGN_RIGHT);
	table_column(&table, "RX RATE", ALIGN_RIGHT)->expendable = 1;
	table_column(&table, "TX RATE", ALIGN_RIGHT)->expendable = 1;
	table_column(&table, "WORK REQUESTS", ALIGN_LEFT);
	vec_each(row, &report->ports) {
		const struct rail *rail = consumer_rail(&sum, row->port->serial);

		if (!rail)
			continue;
		table_cell(&table, TONE_STRONG, "%s", row_label(report, row).text);
		add_full_flow(&table, rail, RX);
		add_full_flow(&table, rail, TX);
		add_known_text(&table, !rail_flow_is_known(rail, RX)
		                               ? "?"
		                               : scale_flow(&rates, &rail->flow[RX]).text);
		add_known_text(&table, !rail_flow_is_known(rail, TX)
		                               ? "?"
		                               : scale_flow(&rates, &rail->flow[TX]).text);
		add_operations(table_blank(&table), rail);
	}
	if (table_row_count(&table))
		table_render(&table, page);
	else
		page_add(page, TONE_DIM, "No QP of the selected processes was seen.");
	table_free(&table);
	consumer_free(&sum);
}
