// SPDX-License-Identifier: Apache-2.0
#include "view/text/table.h"

#include "base/numbers.h"

struct column *table_column(struct table *table, const char *title, enum alignment alignment)
{
	struct column *column = vec_push(&table->columns);

	column->alignment = alignment;
	column->title.ascii = column->over.ascii = table->style->ascii;
	line_add(&column->title, TONE_HEADING, "%s", title);
	return column;
}

struct line *table_blank(struct table *table)
{
	struct line *cell = vec_push(&table->cells);

	cell->ascii = table->style->ascii;
	return cell;
}

struct line *table_cell(struct table *table, enum tone tone, const char *format, ...)
{
	struct line *cell = table_blank(table);
	va_list arguments;

	va_start(arguments, format);
	line_add_list(cell, tone, format, arguments);
	va_end(arguments);
	return cell;
}

void table_end_row(struct table *table)
{
	while (table->columns.count && table->cells.count % table->columns.count)
		table_blank(table);
}

size_t table_row_count(const struct table *table)
{
	const size_t columns = table->columns.count;

	return columns ? (table->cells.count + columns - 1) / columns : 0;
}

static size_t gap_of(const struct table *table)
{
	return table->gap ? table->gap : 2;
}

/* With `squeezed`, as it would be with every clippable column at its narrowest. */
static size_t total_width(const struct table *table, bool squeezed)
{
	size_t width = 0;

	vec_each(column, &table->columns) {
		if (column->width)
			width += (squeezed && column->clippable ? column->least : column->width) +
			         gap_of(table);
	}
	return table->indent + excess_u64(width, gap_of(table));
}

/* Columns of one rank go together. */
static bool drop_columns(struct table *table)
{
	unsigned int highest = 0;

	vec_each(column, &table->columns) {
		if (column->width && column->expendable > highest)
			highest = column->expendable;
	}
	vec_each(column, &table->columns) {
		if (highest && column->expendable == highest)
			column->width = 0;
	}
	return highest > 0;
}

static bool narrow_widest(struct table *table)
{
	struct column *widest = NULL;

	vec_each(column, &table->columns) {
		if (column->clippable && column->width > max_u64(column->least, 1) &&
		    (!widest || column->width > widest->width))
			widest = column;
	}
	if (widest)
		widest->width--;
	return widest != NULL;
}

size_t table_layout(struct table *table)
{
	const size_t limit = table->style->width;

	for (size_t i = 0; i < table->columns.count; i++) {
		struct column *column = &table->columns.items[i];

		column->width = max_u64(column->least, column->title.width);
		for (size_t cell = i; cell < table->cells.count; cell += table->columns.count)
			column->width = max_u64(column->width, table->cells.items[cell].width);
	}
	while (limit && total_width(table, true) > limit && drop_columns(table))
		continue;
	while (limit && total_width(table, false) > limit && narrow_widest(table))
		continue;
	return total_width(table, false);
}

static void place(struct line *line, struct line *cell, const struct column *column, size_t at)
{
	line_clip(cell, column->width);
	line_pad(line, column->alignment == ALIGN_RIGHT ? at + column->width - cell->width : at);
	line_append(line, cell);
}

static void place_over(const struct table *table, struct line *line, struct column *first,
                       size_t at)
{
	const struct column *end = table->columns.items + table->columns.count;
	struct column whole = *first;

	for (const struct column *next = first + 1; next < end && next < first + first->span;
	     next++)
		whole.width += gap_of(table) + next->width;
	place(line, &first->over, &whole, at);
}

static void render_titles(struct table *table, struct page *page)
{
	struct line over = { .ascii = table->style->ascii };
	struct line titles = over;
	size_t at = table->indent;

	vec_each(column, &table->columns) {
		if (!column->width)
			continue;
		if (column->over.width)
			place_over(table, &over, column, at);
		if (column->title.width)
			place(&titles, &column->title, column, at);
		at += column->width + gap_of(table);
	}
	if (over.width)
		*page_line(page) = over;
	if (titles.width)
		*page_line(page) = titles;
}

/* Of the columns after the first, hides those before `from` and those that do not fit. Gives the
 * next. */
static size_t choose_block(struct table *table, const size_t *widths, size_t from)
{
	const size_t limit = table->style->width;
	size_t end = from;

	for (size_t i = 1; i < table->columns.count; i++)
		table->columns.items[i].width = 0;
	for (bool has_one = false; end<table->columns.count; has_one |= widths[end++]> 0) {
		table->columns.items[end].width = widths[end];
		if (has_one && widths[end] && limit && total_width(table, false) > limit) {
			table->columns.items[end].width = 0;
			break;
		}
	}
	return end;
}

static void render_block(struct table *table, struct page *page)
{
	render_titles(table, page);
	for (size_t row = 0; row < table_row_count(table); row++) {
		struct line *cell = &table->cells.items[row * table->columns.count];
		struct line *line = page_line(page);
		size_t at = table->indent;

		vec_each(column, &table->columns) {
			if (column->width) {
				place(line, cell, column, at);
				at += column->width + gap_of(table);
			}
			cell++;
		}
	}
}

/* A terminal would break a line that is too long inside a number, so the table breaks first. */
static void render(struct table *table, struct page *page, bool goes_on)
{
	size_t *widths = must_calloc(table->columns.count + 1, sizeof(*widths));
	size_t from = 1;

	table_end_row(table);
	table_layout(table);
	for (size_t i = 0; i < table->columns.count; i++)
		widths[i] = table->columns.items[i].width;
	do {
		if (from > 1)
			page_line(page);
		from = choose_block(table, widths, from);
		render_block(table, page);
	} while (goes_on && from < table->columns.count);
	free(widths);
	table_free(table);
}

void table_render(struct table *table, struct page *page)
{
	render(table, page, true);
}

void table_free(struct table *table)
{
	vec_each(column, &table->columns) {
		line_free(&column->title);
		line_free(&column->over);
	}
	vec_each(cell, &table->cells)
		line_free(cell);
	vec_free(&table->columns);
	vec_free(&table->cells);
}

size_t table_render_items(struct table *table, struct page *page, size_t rows_per_item)
{
	const size_t rows = table_row_count(table);

	render(table, page, !table->style->is_screen);

	const size_t first = page->lines.count - rows;

	for (size_t row = 0; row < rows; row++)
		page->lines.items[first + row].item = 1 + row / rows_per_item;
	return first;
}
