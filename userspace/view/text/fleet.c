// SPDX-License-Identifier: Apache-2.0
#include <math.h>

#include "base/numbers.h"
#include "model/format.h"
#include "view/fleet_view.h"
#include "view/text/doctor.h"
#include "view/text/table.h"

enum {
	MOST_COLUMNS = 32,
	TERMINAL_QUIET_ROWS = 16,
	TERMINAL_OUTLIER_ROWS = 64,
	TERMINAL_FINDINGS = 20,
	SHADES = 5,
};

struct heat_map {
	const struct fleet_group *group;
	const struct style *style;
	size_t columns[MOST_COLUMNS]; /* which of the group's are shown */
	size_t column_count;
	double full; /* the rate that gets the darkest shade */
};

static bool has_outlier(const struct fleet_column *column)
{
	return vec_find(rail, &column->rails, (*rail)->lag);
}

static void choose_columns(struct heat_map *map)
{
	const struct fleet_group *group = map->group;
	size_t room = MOST_COLUMNS; /* for those without an outlier */

	vec_each(column, &group->columns) {
		room -= room && has_outlier(column);
		map->full = fmax(map->full, column->usual);
	}
	for (size_t i = 0; i < group->columns.count && map->column_count < MOST_COLUMNS; i++) {
		const bool wanted = has_outlier(&group->columns.items[i]);

		if (wanted || room)
			map->columns[map->column_count++] = i;
		room -= !wanted && room;
	}
}

static const char *shade_of(const struct heat_map *map, double rate)
{
	static const char *const blocks[SHADES] = { "·", "░", "▒", "▓", "█" };
	static const char *const marks[SHADES] = { ".", ":", "+", "*", "#" };
	const double share = map->full > 0 ? fmin(rate / map->full, 1) : 0;
	const size_t shade = (size_t)lround(share * (SHADES - 1));

	return style_glyph(map->style, blocks[shade], marks[shade]);
}

static void add_cell(struct table *table, const struct heat_map *map, const struct fleet_node *node,
                     size_t column)
{
	struct line *cell = table_blank(table);

	vec_each(rail, &node->rails) {
		const double rate = fleet_rail_rate(rail);
		const bool lags = rail->lag || node->lag;

		if (rail->column != column)
			continue;
		if (rail->state != PORT_ACTIVE) {
			line_add(cell, TONE_WARNING, "%s", port_state_name(rail->state));
		} else if (rate < 0) {
			line_add(cell, TONE_DIM, UNKNOWN_TEXT);
		} else {
			line_add(cell, lags ? TONE_BAD : TONE_PLAIN, "%s%s ", lags ? "!" : "",
			         format_short(map->style->bits ? 8 * rate : rate).text);
			line_repeat(cell, lags ? TONE_BAD : TONE_GOOD, shade_of(map, rate), 2);
		}
		return;
	}
}

static void add_row(struct table *table, const struct heat_map *map, const struct fleet_node *node)
{
	const struct finding *worst = NULL;

	vec_each(finding, &node->findings) {
		if (!worst || finding_order(finding, worst) < 0)
			worst = finding;
	}

	const enum tone tone = node->alarm > SEVERITY_WARNING ? TONE_WARNING : TONE_PLAIN;

	table_cell(table, tone, "%s", node->name);
	for (size_t i = 0; i < map->column_count; i++)
		add_cell(table, map, node, map->columns[i]);
	table_cell(table, tone, "%s",
	           node->status != NODE_OK ? node_status_name(node->status)
	           : worst                 ? worst->id
	                                   : "");
}

static void add_columns(struct table *table, const struct heat_map *map)
{
	const struct fleet_column *all = map->group->columns.items;
	bool several_ports = false;

	for (size_t i = 0; i < map->column_count; i++)
		several_ports |= all[map->columns[i]].port != 1;
	table_column(table, "NODE", ALIGN_LEFT);
	for (size_t i = 0; i < map->column_count; i++) {
		const struct fleet_column *column = &all[map->columns[i]];

		table_column(table,
		             format_port(column->device, several_ports ? column->port : 0).text,
		             ALIGN_RIGHT);
	}
	table_column(table, "", ALIGN_LEFT)->expendable = 1;
}

static size_t rows_to_show(const struct fleet_group *group, const struct style *style)
{
	size_t outliers = 0;

	if (!style->width)
		return group->count;
	while (outliers < group->count && group->nodes[outliers].alarm)
		outliers++;
	return min_u64(group->count,
	               min_u64(outliers, TERMINAL_OUTLIER_ROWS) + TERMINAL_QUIET_ROWS);
}

static void print_group(const struct fleet *fleet, const struct fleet_group *group,
                        const struct style *style, FILE *out)
{
	const size_t rows = rows_to_show(group, style);
	struct heat_map map = { .group = group, .style = style };
	struct table table = { .style = style };
	struct page page = { .style = style };
	struct line *title = page_line(&page);

	if (group->job)
		line_add(title, TONE_HEADING, "Job %s, ", group->job);
	else if (fleet->groups.count > 1)
		line_add(title, TONE_HEADING, "No visible job, ");
	line_add(title, TONE_HEADING, "%zu node%s", group->count, group->count == 1 ? "" : "s");
	if (group->columns.count)
		line_add(title, TONE_DIM, " (%s per second in the busier direction; ! lags)",
		         style->bits ? "bits" : "bytes");
	choose_columns(&map);
	add_columns(&table, &map);
	for (size_t i = 0; i < rows; i++)
		add_row(&table, &map, &group->nodes[i]);
	table_render(&table, &page);
	if (rows < group->count)
		page_add(&page, TONE_DIM, "%zu more nodes; a pipe or a file gets them all",
		         group->count - rows);
	if (map.column_count < group->columns.count)
		page_add(&page, TONE_DIM, "%zu more rails; choose with -d, or use --json",
		         group->columns.count - map.column_count);
	page_print(&page, out);
}

void fleet_print_text(const struct fleet *fleet, const struct style *style, bool with_maps,
                      FILE *out)
{
	const size_t count = fleet->findings.count;
	const size_t shown = style->width ? min_u64(count, TERMINAL_FINDINGS) : count;
	struct page page = { .style = style };

	line_add(page_add(&page, TONE_HEADING, "Verdict: "),
	         fleet->verdict.kind == VERDICT_ALIKE ? TONE_PLAIN : TONE_WARNING, "%s",
	         fleet->verdict.message);
	page_wrap(&page, strlen("Verdict: "));
	page_print(&page, out);
	for (size_t i = 0; i < shown; i++) {
		const struct fleet_finding *entry = &fleet->findings.items[i];

		fputc('\n', out);
		doctor_print_finding(entry->finding, entry->node->name, 0, style, out);
	}
	if (shown < count)
		fprintf(out, "\n%zu more findings; a pipe or a file gets them all\n",
		        count - shown);
	for (size_t i = 0; with_maps && i < fleet->groups.count; i++) {
		fputc('\n', out);
		print_group(fleet, &fleet->groups.items[i], style, out);
	}
}
