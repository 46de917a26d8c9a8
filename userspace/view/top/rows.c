// SPDX-License-Identifier: Apache-2.0
/* Which rows a pane lists, in what order, and which of them is selected. */
#include "base/numbers.h"
#include "base/text.h"
#include "view/derived.h"
#include "view/text/labels.h"
#include "view/top/state.h"

bool pane_has_rows(enum pane pane)
{
	return pane <= PANE_LEDGER;
}

static bool lists_ports(enum pane pane)
{
	return pane == PANE_PORTS || pane == PANE_LEDGER;
}

const char *sort_name(enum sort_key key)
{
	static const char *const names[SORT_COUNT] = { "name", "traffic", "RX", "TX", "errors" };

	return names[key];
}

static uint64_t weight(enum sort_key key, uint64_t rx, uint64_t tx, uint64_t errors)
{
	const uint64_t weights[SORT_COUNT] = { 0, rx + tx, rx, tx, errors };

	return weights[key];
}

static uint64_t port_weight(const struct port_report *row, enum sort_key key)
{
	return weight(key, row->ledger[RX].bytes_per_second.value,
	              row->ledger[TX].bytes_per_second.value, port_errors(row).total.value);
}

static uint64_t consumer_weight(const struct consumer *consumer, enum sort_key key)
{
	uint64_t sum = 0;

	vec_each(rail, &consumer->rails)
		sum += weight(key, rail->flow[RX].bytes, rail->flow[TX].bytes,
		              rail->error_qp_count);
	return sum;
}

static int compare_ports(const void *left, const void *right, void *context)
{
	const struct cursor *cursor = context;
	const struct port_report *a = left;
	const struct port_report *b = right;
	int order = compare_u64(port_weight(b, cursor->sort), port_weight(a, cursor->sort));

	if (!order)
		order = (a->port > b->port) -
		        (a->port < b->port); /* the snapshot's natural order */
	return cursor->reversed ? -order : order;
}

static int compare_consumers(const void *left, const void *right, void *context)
{
	const struct cursor *cursor = context;
	int order = compare_u64(consumer_weight(right, cursor->sort),
	                        consumer_weight(left, cursor->sort));

	if (!order)
		order = strverscmp(consumer_label(left).text, consumer_label(right).text);
	return cursor->reversed ? -order : order;
}

static bool port_matches(const struct report *report, const struct port_report *row,
                         const char *filter)
{
	const struct link *link = &row->port->link;

	return strcasestr(row_label(report, row).text, filter) ||
	       strcasestr(port_state_name(link->state), filter) ||
	       (link->layer && strcasestr(link_layer_name(link->layer), filter));
}

static bool consumer_matches(const struct consumer *consumer, const char *filter)
{
	return strcasestr(consumer_label(consumer).text, filter) ||
	       strcasestr(consumer_details(consumer).text, filter);
}

static size_t row_count(const struct top *top, const struct report *rows)
{
	return lists_ports(top->pane) ? rows->ports.count : rows->consumers.count;
}

static struct label anchor_of(const struct top *top, const struct report *rows, size_t item)
{
	if (lists_ports(top->pane))
		return label_of("%u", rows->ports.items[item].port->serial);
	return label_of("%s", rows->consumers.items[item].identity.id);
}

static void follow_anchor(struct top *top, const struct report *rows)
{
	struct cursor *cursor = &top->cursors[top->pane];
	const size_t count = row_count(top, rows);

	for (size_t item = 0; item < count; item++) {
		if (text_equal(anchor_of(top, rows, item).text, cursor->anchor))
			cursor->item = item;
	}
	if (!count)
		return;
	cursor->item = min_u64(cursor->item, count - 1);
	TEXT_COPY(cursor->anchor, anchor_of(top, rows, cursor->item).text);
}

struct report rows_open(struct top *top)
{
	struct cursor *cursor = &top->cursors[top->pane];
	const bool ports = lists_ports(top->pane);
	struct report rows = top->report;

	memset(&rows.ports, 0, sizeof(rows.ports));
	memset(&rows.consumers, 0, sizeof(rows.consumers));
	vec_each(row, &top->report.ports) {
		if (!ports || port_matches(&top->report, row, cursor->filter))
			*vec_push(&rows.ports) = *row;
	}
	vec_each(consumer, &top->report.consumers) {
		if (ports || consumer_matches(consumer, cursor->filter))
			*vec_push(&rows.consumers) = *consumer;
	}
	if (ports && rows.ports.count)
		qsort_r(rows.ports.items, rows.ports.count, sizeof(struct port_report),
		        compare_ports, cursor);
	if (!ports && rows.consumers.count)
		qsort_r(rows.consumers.items, rows.consumers.count, sizeof(struct consumer),
		        compare_consumers, cursor);
	/* The latency pane has several rows for a consumer, and keeps only its place. */
	if (ports || top->pane == PANE_PROCS)
		follow_anchor(top, &rows);
	return rows;
}

void rows_close(struct report *rows)
{
	vec_free(&rows->ports);
	vec_free(&rows->consumers);
}

void rows_select(struct top *top, size_t item)
{
	top->cursors[top->pane].item = item;
	top->cursors[top->pane].anchor[0] = '\0';

	struct report rows = rows_open(top);

	rows_close(&rows);
}
