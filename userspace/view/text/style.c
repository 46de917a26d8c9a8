// SPDX-License-Identifier: Apache-2.0
#include "view/text/style.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value ? value : "";
}

/* By name, since a static binary cannot count on loading the node's locale files. */
static bool locale_is_utf8(void)
{
	static const char *const names[] = { "LC_ALL", "LC_CTYPE", "LANG" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *locale = variable(names[i]);

		if (*locale)
			return strcasestr(locale, "UTF-8") || strcasestr(locale, "UTF8");
	}
	return false;
}

static enum palette terminal_palette(void)
{
	const char *term = variable("TERM");

	if (*variable("NO_COLOR") || !*term || text_equal(term, "dumb"))
		return PALETTE_NONE;
	return strstr(term, "256color") || *variable("COLORTERM") ? PALETTE_256 : PALETTE_8;
}

struct style style_for(FILE *out, bool bits, bool ascii)
{
	struct style style = { .bits = bits, .ascii = ascii || !locale_is_utf8() };
	struct winsize size;

	if (!isatty(fileno(out)))
		return style;
	style.palette = terminal_palette();
	if (ioctl(fileno(out), TIOCGWINSZ, &size) == 0)
		style.width = size.ws_col;
	return style;
}

/* SGR parameters. The 256 colours are mid-tones, legible on dark and on light backgrounds. */
static const char *const looks[TONE_COUNT][PALETTE_256] = {
	[TONE_PLAIN] = { "", "", "" },
	[TONE_DIM] = { "", ";2", ";38;5;245" },
	[TONE_FAINT] = { "", ";2", ";38;5;240" },
	[TONE_STRONG] = { ";1", ";1", ";1" },
	[TONE_HEADING] = { ";1", ";1", ";1;38;5;103" },
	[TONE_ACCENT] = { ";1", ";1;36", ";1;38;5;75" },
	[TONE_GOOD] = { "", ";32", ";38;5;71" },
	[TONE_WARNING] = { ";1", ";33", ";38;5;214" },
	[TONE_BAD] = { ";1", ";1;31", ";1;38;5;203" },
	[TONE_RX] = { "", ";36", ";38;5;38" },
	[TONE_TX] = { "", ";35", ";38;5;176" },
	[TONE_BADGE] = { ";7", ";30;46", ";1;38;5;16;48;5;75" },
	[TONE_WARNING_BADGE] = { ";7", ";30;43", ";1;38;5;16;48;5;214" },
	[TONE_BAD_BADGE] = { ";1;7", ";1;37;41", ";1;38;5;231;48;5;160" },
};

void style_set_tone(const struct style *style, enum tone tone, bool selected, FILE *out)
{
	if (style->palette == PALETTE_NONE)
		return;

	const char *look = looks[tone][style->palette - PALETTE_MONOCHROME];

	if (!selected)
		fprintf(out, "\033[0%sm", look);
	else if (style->palette == PALETTE_256)
		fprintf(out, "\033[0;38;5;255;48;5;236%sm", look);
	else
		fputs("\033[0;7m", out);
}
