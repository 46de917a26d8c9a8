// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* What a piece of text means; the palette decides how that looks. */
enum tone {
	TONE_PLAIN,
	TONE_DIM,
	TONE_FAINT, /* rules, and the empty part of a bar */
	TONE_STRONG,
	TONE_HEADING,
	TONE_ACCENT,
	TONE_GOOD,
	TONE_WARNING,
	TONE_BAD,
	TONE_RX,
	TONE_TX,
	TONE_BADGE,
	TONE_WARNING_BADGE,
	TONE_BAD_BADGE,
	TONE_COUNT
};

enum palette {
	PALETTE_NONE,       /* no escape sequences at all */
	PALETTE_MONOCHROME, /* bold and reverse only */
	PALETTE_8,
	PALETTE_256,
};

/* A zeroed one is plain Unicode text of any width. */
struct style {
	bool bits;
	bool ascii;
	enum palette palette;
	size_t width;   /* in columns; 0: no limit */
	bool is_screen; /* of `top`, where rows cannot go on in a second table */
};

/* Suits `out`: colour and a width only on a terminal, and Unicode only in a UTF-8 locale. */
struct style style_for(FILE *out, bool bits, bool ascii);

static inline const char *style_glyph(const struct style *style, const char *unicode,
                                      const char *ascii)
{
	return style->ascii ? ascii : unicode;
}

/* Writes the escape sequence that sets a tone, if the palette has any. */
void style_set_tone(const struct style *style, enum tone tone, bool selected, FILE *out);
