// SPDX-License-Identifier: Apache-2.0
#include "view/text/page.h"

#include <uniwidth.h>

#include "base/text.h"

enum {
	TEXT_SIZE = 2048
};

static void push_glyph(struct line *line, struct glyph glyph)
{
	*vec_push(&line->glyphs) = glyph;
	line->width += glyph.columns;
}

static void pop_glyph(struct line *line)
{
	line->width -= line->glyphs.items[--line->glyphs.count].columns;
}

static void add_text(struct line *line, enum tone tone, const char *raw)
{
	char safe[TEXT_SIZE];
	const char *text = text_printable(safe, sizeof(safe), raw, line->ascii);
	uint32_t code_point = 0;

	for (size_t length; (length = utf8_decode(text, &code_point)); text += length) {
		struct glyph glyph = { .columns = (uint8_t)uc_width(code_point, "UTF-8"),
			               .tone = (uint8_t)tone };

		memcpy(glyph.bytes, text, length);
		push_glyph(line, glyph);
	}
}

void line_add_list(struct line *line, enum tone tone, const char *format, va_list arguments)
{
	char text[TEXT_SIZE];

	vsnprintf(text, sizeof(text), format, arguments);
	add_text(line, tone, text);
}

void line_add(struct line *line, enum tone tone, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	line_add_list(line, tone, format, arguments);
	va_end(arguments);
}

void line_repeat(struct line *line, enum tone tone, const char *text, size_t times)
{
	for (; times; times--)
		add_text(line, tone, text);
}

void line_append(struct line *line, const struct line *more)
{
	vec_each(glyph, &more->glyphs)
		push_glyph(line, *glyph);
}

void line_pad(struct line *line, size_t width)
{
	while (line->width < width)
		push_glyph(line, (struct glyph){ " ", 1, TONE_PLAIN });
}

static bool is_space(const struct glyph *glyph)
{
	return glyph->bytes[0] == ' ' && glyph->tone < TONE_BADGE;
}

void line_clip(struct line *line, size_t width)
{
	while (line->width > width && is_space(&line->glyphs.items[line->glyphs.count - 1]))
		pop_glyph(line);
	if (line->width <= width)
		return;
	while (line->glyphs.count && line->width >= width)
		pop_glyph(line);
	if (width)
		add_text(line, TONE_DIM, line->ascii ? ">" : "…");
}

size_t line_print(const struct line *line, const struct style *style, FILE *out)
{
	size_t count = line->glyphs.count;
	enum tone tone = TONE_PLAIN;

	while (!line->selected && count && is_space(&line->glyphs.items[count - 1]))
		count--;
	if (line->selected)
		style_set_tone(style, tone, true, out);
	for (size_t i = 0; i < count; i++) {
		const struct glyph *glyph = &line->glyphs.items[i];

		if (glyph->tone != tone) {
			tone = glyph->tone;
			style_set_tone(style, tone, line->selected, out);
		}
		fputs(glyph->bytes, out);
	}
	if (tone != TONE_PLAIN || line->selected)
		style_set_tone(style, TONE_PLAIN, false, out);
	return line->width - (line->glyphs.count - count);
}

void line_free(struct line *line)
{
	vec_free(&line->glyphs);
	line->width = 0;
}

struct line *page_line(struct page *page)
{
	struct line *line = vec_push(&page->lines);

	line->ascii = page->style->ascii;
	return line;
}

struct line *page_add(struct page *page, enum tone tone, const char *format, ...)
{
	struct line *line = page_line(page);
	va_list arguments;

	va_start(arguments, format);
	line_add_list(line, tone, format, arguments);
	va_end(arguments);
	return line;
}

static size_t word_width(const struct line *line, size_t from)
{
	size_t width = 0;

	for (; from < line->glyphs.count && !is_space(&line->glyphs.items[from]); from++)
		width += line->glyphs.items[from].columns;
	return width;
}

void page_wrap(struct page *page, size_t indent)
{
	const size_t width = page->style->width;

	if (!width || !page->lines.count || page->lines.items[page->lines.count - 1].width <= width)
		return;

	struct line whole = page->lines.items[--page->lines.count];
	struct line *line = page_line(page);

	for (size_t i = 0; i < whole.glyphs.count; i++) {
		if (is_space(&whole.glyphs.items[i]) && line->width > indent &&
		    line->width + 1 + word_width(&whole, i + 1) > width) {
			line = page_line(page);
			line_pad(line, indent);
		} else {
			push_glyph(line, whole.glyphs.items[i]);
		}
	}
	line_free(&whole);
}

void page_gap(struct page *page)
{
	if (page->lines.count && page->lines.items[page->lines.count - 1].width)
		page_line(page);
}

/* In one write, since standard error has no buffer and COMMAND may be writing there too. */
void page_print(struct page *page, FILE *out)
{
	char *text = NULL;
	size_t length = 0;
	FILE *buffer = open_memstream(&text, &length);

	vec_each(line, &page->lines) {
		line_print(line, page->style, buffer ? buffer : out);
		fputc('\n', buffer ? buffer : out);
	}
	if (buffer && fclose(buffer) == 0)
		fwrite(text, 1, length, out);
	free(text);
	page_free(page);
}

void page_free(struct page *page)
{
	vec_each(line, &page->lines)
		line_free(line);
	vec_free(&page->lines);
}
