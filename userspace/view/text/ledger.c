// SPDX-License-Identifier: Apache-2.0
#include "view/text/ledger.h"

#include <math.h>

#include "view/derived.h"
#include "view/text/labels.h"
#include "view/text/table.h"

static void add_columns(struct table *table, const char *unit, const char *const *titles)
{
	const size_t width = table->style->width;

	table->gap = width && width < 100 ? 1 : 2;
	table_column(table, unit, ALIGN_LEFT);
	table_column(table, "", ALIGN_LEFT);
	for (; *titles; titles++)
		table_column(table, *titles, ALIGN_RIGHT)->least = 7;
}

static void begin_row(struct table *table, const struct report *report,
                      const struct port_report *row, enum direction way)
{
	table_cell(table, TONE_STRONG, "%s", way == RX ? row_label(report, row).text : "");
	table_cell(table, direction_tone(way), "%s", direction_label(way));
}

static void add_part(struct table *table, const char *mark, struct label amount, uint64_t value)
{
	table_cell(table, value ? TONE_PLAIN : TONE_DIM, "%s%s", value ? mark : "", amount.text);
}

static void add_bytes(struct table *table, const struct ledger *ledger)
{
	const struct books *books = &ledger->books;
	const double confirmed = ledger_confirmed_share(ledger);
	const double apportioned = ledger_apportioned_share(ledger);

	table_cell(table, TONE_STRONG, "%s", format_bytes_figure(ledger->wire_bytes).text);
	add_part(table, "", format_bytes((double)books->exact_bytes), books->exact_bytes);
	add_part(table, "~", format_bytes((double)books->estimated_bytes), books->estimated_bytes);
	add_part(table, "", format_bytes((double)books->header_bytes), books->header_bytes);
	table_cell(table, ledger_has_remainder(ledger) ? TONE_WARNING : TONE_DIM, "%s",
	           format_bytes(ledger->wire_bytes.known ? (double)ledger->unattributed_bytes : NAN)
	                   .text);
	table_cell(table, confirmed > 0 ? TONE_GOOD : TONE_DIM, "%s",
	           format_percent(confirmed).text);
	table_cell(table, apportioned > 0 ? TONE_PLAIN : TONE_DIM, "%s",
	           format_percent(apportioned).text);
}

void ledger_bytes(const struct report *report, struct page *page)
{
	static const char *const titles[] = { "WIRE",      "= EXACT",        "+ ESTIMATED",
		                              "+ HEADERS", "+ UNATTRIBUTED", "CONFIRMED",
		                              NULL };
	struct table table = { .style = page->style };

	add_columns(&table, "BYTES", titles);
	table_column(&table, "APPORTIONED", ALIGN_RIGHT)->expendable = 1;
	vec_each(row, &report->ports) {
		begin_row(&table, report, row, RX);
		add_bytes(&table, &row->ledger[RX]);
		begin_row(&table, report, row, TX);
		add_bytes(&table, &row->ledger[TX]);
	}
	table_render_items(&table, page, DIRECTION_COUNT);
}

static void add_packets(struct table *table, const struct ledger *ledger)
{
	const struct books *books = &ledger->books;
	const double rest = ledger->wire_packets.known ? (double)ledger->unattributed_packets : NAN;

	table_cell(table, TONE_STRONG, "%s", format_count_figure(ledger->wire_packets).text);
	add_part(table, "", format_count((double)books->exact_packets), books->exact_packets);
	add_part(table, "", format_count((double)books->psn_packets), books->psn_packets);
	add_part(table, "", format_count((double)books->control_packets), books->control_packets);
	add_part(table, "~", format_count((double)books->retransmit_packets),
	         books->retransmit_packets);
	table_cell(table,
	           fabs(rest) > 0.01 * (double)ledger->wire_packets.value ? TONE_WARNING : TONE_DIM,
	           "%s", format_count(rest).text);
}

void ledger_packets(const struct report *report, struct page *page)
{
	static const char *const titles[] = { "WIRE",     "= EXACT",        "+ BY PSN", "+ CONTROL",
		                              "+ RESENT", "+ UNATTRIBUTED", NULL };
	struct table table = { .style = page->style };

	add_columns(&table, "PACKETS", titles);
	vec_each(row, &report->ports) {
		begin_row(&table, report, row, RX);
		add_packets(&table, &row->ledger[RX]);
		begin_row(&table, report, row, TX);
		add_packets(&table, &row->ledger[TX]);
	}
	table_render_items(&table, page, DIRECTION_COUNT);
}

static bool has_unsized_packets(const struct report *report, const struct port_report *row,
                                enum direction way)
{
	vec_each(consumer, &report->consumers) {
		const struct rail *rail = consumer_rail(consumer, row->port->serial);

		if (rail && rail->flow[way].unsized_packets)
			return true;
	}
	return false;
}

static void explain_surplus(struct line *line, const struct report *report,
                            const struct port_report *row, enum direction way)
{
	line_add(line, TONE_PLAIN, "%s of %s is unattributed. It can be ",
	         format_bytes((double)row->ledger[way].unattributed_bytes).text,
	         direction_label(way));
	if (report->later->evidence[EVIDENCE_PSN].state == EVIDENCE_OFF) {
		line_add(line, TONE_PLAIN, "any application's, since QPs are not sampled here.");
		return;
	}
	if (row->ledger[way].books.retransmit_packets)
		line_add(line, TONE_PLAIN, "packets that were sent again, ");
	if (has_unsized_packets(report, row, way))
		line_add(line, TONE_PLAIN, "listed QPs' packets of unknown size, ");
	if (row->port->source == SOURCE_NETDEV)
		line_add(line, TONE_PLAIN, "plain IP traffic on %s, ", row->port->link.netdev);
	line_add(line, TONE_PLAIN,
	         report->later->evidence[EVIDENCE_OBJECTS].state == EVIDENCE_ON
	                 ? "datagrams, or what peers read from or wrote to DEVX QPs."
	                 : "datagrams, or QPs that the kernel does not list (DEVX, as UCX and GPUs "
	                   "use).");
	if (row->candidates.count) {
		line_add(line, TONE_PLAIN, " Holding the device open: ");
		line_add_holders(line, &row->candidates);
	}
}

void ledger_remarks(const struct report *report, const struct port_report *row, struct page *page)
{
	const struct ledger *rx = &row->ledger[RX];
	const struct ledger *tx = &row->ledger[TX];
	const double rx_rest = ledger_has_remainder(rx) ? fabs((double)rx->unattributed_bytes) : 0;
	const double tx_rest = ledger_has_remainder(tx) ? fabs((double)tx->unattributed_bytes) : 0;
	const enum direction way = rx_rest > tx_rest ? RX : TX;
	const bool counted = rx->wire_bytes.known || tx->wire_bytes.known;

	if (counted && !ledger_has_remainder(&row->ledger[way]))
		return;

	struct line *line = page_add(page, TONE_DIM, "%s: ", row_label(report, row).text);

	if (!counted)
		line_add(line, TONE_PLAIN, "nothing to compare with: %s",
		         row->port->counter_note[0]
		                 ? row->port->counter_note
		                 : "its counters gave no figure for this window");
	else if (row->ledger[way].unattributed_bytes > 0)
		explain_surplus(line, report, row, way);
	else
		line_add(line, TONE_PLAIN,
		         "%s more of %s was traced than crossed the wire. It can be work that is "
		         "still queued, that failed, or that stayed inside the adapter.",
		         format_bytes(-(double)row->ledger[way].unattributed_bytes).text,
		         direction_label(way));
	page_wrap(page, 2);
}

void ledger_render(const struct report *report, struct page *page)
{
	ledger_bytes(report, page);
	page_gap(page);
	ledger_packets(report, page);
	page_gap(page);

	const size_t before = page->lines.count;

	vec_each(row, &report->ports)
		ledger_remarks(report, row, page);
	if (page->lines.count == before)
		page_add(page, TONE_GOOD, "The books of every port balance within 1%%.");
}
