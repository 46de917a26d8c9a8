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
	static const char *const names[SORT_COUNT] = { "name", "traffic", "RX",
		                                       "TX",   "errors",  "rank" };

	return names[key];
}

static uint64_t weight(enum sort_key key, uint64_t rx, uint64_t tx, uint64_t errors)
{
	const uint64_t weights[SORT_COUNT] = { 0, rx + tx, rx, tx, errors, 0 };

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

struct place {
	uint64_t weight;
	size_t index; /* among the rows in their natural order */
};

DEFINE_ORDER(heaviest_first, struct place,
             compare_u64(b->weight, a->weight) ?: compare_u64(a->index, b->index))

/* Rows within a fifth of the heaviest of them count as equal, or they would swap with each window.
 */
static void order_rows(void *rows, size_t size, struct place *places, size_t count,
                       const struct cursor *cursor)
{
	char *natural = vec_duplicate(rows, count, size);

	qsort(places, count, sizeof(*places), heaviest_first);
	for (size_t i = 1; i < count && cursor->sort != SORT_ERRORS; i++) {
		if (places[i].weight >= places[i - 1].weight - places[i - 1].weight / 5)
			places[i].weight = places[i - 1].weight;
	}
	qsort(places, count, sizeof(*places), heaviest_first);
	for (size_t i = 0; i < count; i++)
		memcpy((char *)rows + (cursor->reversed ? count - 1 - i : i) * size,
		       natural + places[i].index * size, size);
	free(natural);
}

static void order_ports(struct report *rows, const struct cursor *cursor)
{
	struct place *places = must_calloc(rows->ports.count + 1, sizeof(*places));

	for (size_t i = 0; i < rows->ports.count; i++)
		places[i] = (struct place){ port_weight(&rows->ports.items[i], cursor->sort), i };
	order_rows(rows->ports.items, sizeof(struct port_report), places, rows->ports.count,
	           cursor);
	free(places);
}

DEFINE_ORDER(by_label, struct consumer, strverscmp(consumer_label(a).text, consumer_label(b).text))
DEFINE_ORDER(by_rank, struct consumer, identity_order(&a->identity, &b->identity))

void rows_order_consumers(consumer_list *consumers, const struct cursor *cursor)
{
	struct place *places = must_calloc(consumers->count + 1, sizeof(*places));

	vec_sort(consumers, cursor->sort == SORT_NAME ? by_label : by_rank);
	for (size_t i = 0; i < consumers->count; i++)
		places[i] =
			(struct place){ consumer_weight(&consumers->items[i], cursor->sort), i };
	order_rows(consumers->items, sizeof(struct consumer), places, consumers->count, cursor);
	free(places);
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
	if (ports)
		order_ports(&rows, cursor);
	else
		rows_order_consumers(&rows.consumers, cursor);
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
