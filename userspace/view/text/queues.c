// SPDX-License-Identifier: Apache-2.0
#include "view/text/queues.h"

#include "base/numbers.h"
#include "view/derived.h"
#include "view/text/labels.h"
#include "view/text/table.h"

static void add_figures(struct table *table, const struct rail *rail,
                        const struct queue_times *times, uint64_t oldest_ns)
{
	const double busy = queue_busy_fraction(times, rail->queues.watched_ns);

	table_cell(table, busy > 0 ? TONE_STRONG : TONE_DIM, "%.0f%%", 100 * busy);
	table_cell(table, TONE_PLAIN, "%.1f", queue_depth(times, rail->queues.watched_ns));
	table_cell(table, TONE_PLAIN, "%s%s", queue_mean_latency(times).known ? "~" : "",
	           format_duration_figure(queue_mean_latency(times)).text);
	table_cell(table, oldest_ns >= NS_PER_SECOND ? TONE_BAD : TONE_DIM, "%s",
	           label_oldest(figure_of(oldest_ns)).text);
}

static void add_routes(struct table *table, const struct rail *rail)
{
	route_list routes = rail_notable_routes(rail);

	vec_keep(route, &routes, route->queues.busy_ns * 100 > rail->queues.busy_ns);
	for (size_t i = 0; routes.count > 1 && i < routes.count; i++) {
		const struct route *route = &routes.items[i];

		if (route->qpn)
			table_cell(table, TONE_DIM, " on QP %u", route->qpn);
		else
			table_cell(table, TONE_DIM, " to %s",
			           route->peer[0] ? route->peer : "the others");
		table_blank(table);
		add_figures(table, rail, &route->queues, route->oldest_ns);
	}
	vec_free(&routes);
}

bool queues_table(const struct report *report, const struct consumer *only, struct page *page)
{
	static const char *const titles[] = { "BUSY", "DEPTH", "MEAN LATENCY", "OLDEST" };
	struct table table = { .style = page->style };

	table_column(&table, "SEND QUEUES", ALIGN_LEFT)->clippable = true;
	table_column(&table, "RAIL", ALIGN_LEFT);
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		table_column(&table, titles[i], ALIGN_RIGHT);
	vec_each(consumer, &report->consumers) {
		vec_each(rail, &consumer->rails) {
			if ((only && consumer != only) ||
			    !(rail->queues.busy_ns + rail->queues.completions))
				continue;
			table_cell(&table, TONE_STRONG, "%s", consumer_label(consumer).text);
			table_cell(&table, TONE_PLAIN, "%s", rail_label(report, rail).text);
			add_figures(&table, rail, &rail->queues, rail->oldest_outstanding_ns.value);
			add_routes(&table, rail);
		}
	}

	const bool has_rows = table_row_count(&table) > 0;

	if (has_rows) {
		page_gap(page);
		table_render(&table, page);
	}
	table_free(&table);
	return has_rows;
}
