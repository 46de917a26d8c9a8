// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * Columns as wide as their cells. Start one as { .style = &style }, add the columns, then each
 * row's cells in order; a new row starts by itself. Cells take outside text as it is.
 */

#include "view/text/page.h"

enum alignment {
	ALIGN_LEFT,
	ALIGN_RIGHT
};

struct column {
	struct line title;
	struct line over; /* a heading above the titles of `span` columns, from this one on */
	size_t span;
	enum alignment alignment;
	/* When the style's width is too small, the highest of these goes first; 0 always stays. */
	unsigned int expendable;
	size_t least;   /* it is never narrower, so that a live view holds still */
	bool clippable; /* its cells may be cut down to `least` to make the table fit */
	size_t width;   /* 0 after layout: left out */
};

struct table {
	const struct style *style;
	VEC(struct column) columns;
	VEC(struct line) cells;
	size_t indent;
	size_t gap; /* between columns; 0 means two spaces */
};

/* The addresses that these give hold until the next call. */
struct column *table_column(struct table *table, const char *title, enum alignment alignment);
struct line *table_cell(struct table *table, enum tone tone, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* An empty cell, to be filled with line_add(). */
struct line *table_blank(struct table *table);
/* Fills the rest of the row with empty cells. */
void table_end_row(struct table *table);
size_t table_row_count(const struct table *table);

/* Settles the columns' widths and gives the table's. */
size_t table_layout(struct table *table);
/*
 * Appends the titles (unless all are empty) and a line for each row, and frees the table. Columns
 * that do not fit follow in further blocks, each after the first column.
 */
void table_render(struct table *table, struct page *page);
/* The first block alone, marking each `rows_per_item` rows as one item; returns the index of the
 * first row's line. */
size_t table_render_items(struct table *table, struct page *page, size_t rows_per_item);
void table_free(struct table *table);
