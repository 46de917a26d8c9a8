// SPDX-License-Identifier: Apache-2.0
#include "view/comparison_view.h"

#include <math.h>

#include "model/format.h"
#include "view/csv/csv.h"
#include "view/json/parts.h"
#include "view/text/table.h"

static const char *const side_names[SIDE_COUNT] = { "before", "after" };

static double ratio_of(const struct difference *difference)
{
	return difference_has_numbers(difference)
	               ? difference->numbers[AFTER] / difference->numbers[BEFORE]
	               : NAN;
}

static void add_value(struct table *table, const struct difference *difference, enum side side)
{
	const double number = difference->numbers[side];
	struct line *cell = table_blank(table);

	if (difference->kind == DIFFERENCE_RATE)
		line_add(cell, TONE_PLAIN, "%s", format_rate(number, table->style->bits).text);
	else if (difference->kind == DIFFERENCE_LATENCY)
		line_add(cell, TONE_PLAIN, "%s",
		         format_duration((uint64_t)fmin(number, 1e18)).text);
	else if (difference->kind == DIFFERENCE_ERRORS)
		line_add(cell, TONE_PLAIN, "%s/s",
		         number < 100 ? label_of("%.3g", number).text : format_count(number).text);
	else
		line_add(cell, TONE_PLAIN, "%s", difference->texts[side] ?: "none");
}

static void add_row(struct table *table, const struct difference *difference)
{
	const double ratio = ratio_of(difference);

	table_cell(table, TONE_STRONG, "%s",
	           difference->device ? format_port(difference->device, difference->port).text
	                              : "node");
	table_cell(table, TONE_PLAIN, "%s: %s", difference_kind_name(difference->kind),
	           difference->what);
	add_value(table, difference, BEFORE);
	add_value(table, difference, AFTER);
	if (isnan(ratio))
		table_blank(table);
	else if (isinf(ratio))
		table_cell(table, TONE_WARNING, "new");
	else if (ratio >= 2)
		table_cell(table, TONE_WARNING, "x%.1f", ratio);
	else
		table_cell(table, TONE_WARNING, "%+.0f%%", 100 * (ratio - 1));
}

void comparison_print_text(const struct comparison *comparison, const struct style *style,
                           FILE *out)
{
	struct page page = { .style = style };
	struct table table = { .style = style };

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct fleet_node *node = comparison->nodes[side];

		page_add(&page, TONE_PLAIN, "%-6s  %s: %s over %.3g s", side_names[side],
		         node->source, node->hostname ?: "a node", node->seconds);
		page_wrap(&page, 8);
	}
	page_gap(&page);
	table_column(&table, "RAIL", ALIGN_LEFT);
	table_column(&table, "WHAT", ALIGN_LEFT);
	table_column(&table, "BEFORE", ALIGN_RIGHT);
	table_column(&table, "AFTER", ALIGN_RIGHT);
	table_column(&table, "CHANGE", ALIGN_RIGHT);
	vec_each(difference, &comparison->differences)
		add_row(&table, difference);
	if (comparison->differences.count)
		table_render(&table, &page);
	else
		page_add(&page, TONE_GOOD, "Nothing differs that both of them measured.");
	table_free(&table);
	page_print(&page, out);
}

void comparison_print_json(const struct comparison *comparison, FILE *out)
{
	struct json_writer json = { 0 };

	json_begin_object(&json, NULL);
	json_put_u64(&json, "schema", JSON_SCHEMA_VERSION);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		json_begin_object(&json, side_names[side]);
		json_put_text(&json, "file", comparison->nodes[side]->source);
		json_put_text(&json, "hostname", comparison->nodes[side]->hostname);
		json_put_double(&json, "seconds", comparison->nodes[side]->seconds);
		json_end_object(&json);
	}
	json_begin_array(&json, "differences");
	vec_each(difference, &comparison->differences) {
		json_begin_object(&json, NULL);
		json_put_text(&json, "device", difference->device);
		json_put_nonzero(&json, "port", difference->port);
		json_put_string(&json, "kind", difference_kind_name(difference->kind));
		json_put_string(&json, "what", difference->what);
		for (enum side side = 0; side < SIDE_COUNT; side++) {
			if (difference_has_numbers(difference))
				json_put_share(&json, side_names[side], difference->numbers[side]);
			else
				json_put_text(&json, side_names[side], difference->texts[side]);
		}
		json_put_share(&json, "ratio", ratio_of(difference));
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
	json_print_line(&json, out);
}

void comparison_print_csv(const struct comparison *comparison, FILE *out)
{
	struct csv csv = { .out = out };

	csv_titles(&csv, "device,port,kind,what,before,after,ratio");
	vec_each(difference, &comparison->differences) {
		csv_text(&csv, difference->device);
		csv_nonzero(&csv, difference->port);
		csv_text(&csv, difference_kind_name(difference->kind));
		csv_text(&csv, difference->what);
		for (enum side side = 0; side < SIDE_COUNT; side++) {
			if (difference_has_numbers(difference))
				csv_real(&csv, difference->numbers[side]);
			else
				csv_text(&csv, difference->texts[side]);
		}
		csv_real(&csv, ratio_of(difference));
		csv_end_row(&csv);
	}
}
