// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * Lines of toned text, for a stream or for a part of the screen. All text that enters a line is
 * made printable, so names from outside can be passed as they are.
 */

#include <stdarg.h>
#include <stdint.h>

#include "base/vec.h"
#include "view/text/style.h"

struct glyph {
	char bytes[5];
	uint8_t columns;
	uint8_t tone;
};

struct line {
	VEC(struct glyph) glyphs;
	size_t width; /* in columns */
	size_t item;  /* 1 + the index of what it shows, for selecting; 0: a heading or a note */
	bool ascii;
	bool selected;
};

/* Start one as { .style = &style }. */
struct page {
	const struct style *style;
	VEC(struct line) lines;
};

void line_add(struct line *line, enum tone tone, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void line_add_list(struct line *line, enum tone tone, const char *format, va_list arguments)
	__attribute__((format(printf, 3, 0)));
void line_repeat(struct line *line, enum tone tone, const char *text, size_t times);
void line_append(struct line *line, const struct line *more);
/* Adds spaces until it is that wide. */
void line_pad(struct line *line, size_t width);
/* Cuts it down to that width, ending in an ellipsis if anything is lost. */
void line_clip(struct line *line, size_t width);
/* Without a newline or trailing spaces; returns the columns that it wrote. */
size_t line_print(const struct line *line, const struct style *style, FILE *out);
void line_free(struct line *line);

/* Appends an empty line; its address holds until the next is added. */
struct line *page_line(struct page *page);
/* Appends a line with that text. */
struct line *page_add(struct page *page, enum tone tone, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* Breaks the last line between words to fit the style's width, and indents what follows. */
void page_wrap(struct page *page, size_t indent);
/* Appends an empty line unless the page is empty or ends in one. */
void page_gap(struct page *page);
/* Prints the page and frees it. */
void page_print(struct page *page, FILE *out);
void page_free(struct page *page);
