// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * The terminal on standard output, for the full-screen view. terminfo says what it can do; the
 * drawing is plain ECMA-48 and UTF-8, since curses would need the node's locale files for
 * Unicode, and a static binary cannot count on those or on a terminal database.
 */

#include "view/text/page.h"

/* False when standard output is no terminal, or one that cannot address its cursor. */
bool terminal_style(bool bits, bool ascii, struct style *style);

struct terminal {
	int input;   /* -1 when there is no keyboard */
	int changed; /* readable after a resize, or on coming back from the background */
	size_t width;
	size_t height;
	VEC(char *) painted; /* what each line shows now */
	char typed[64];
	size_t typed_length;
};

/* Takes the screen over. It is given back at exit and on any signal that would end the program. */
void terminal_open(struct terminal *terminal);
void terminal_close(struct terminal *terminal);
/* Reads the size again, and has the next frame painted in full. */
void terminal_reset(struct terminal *terminal);
/* Sends the lines that differ from the frame before. */
void terminal_paint(struct terminal *terminal, const struct page *frame);
/* Call it when `input` is readable; false once the terminal has hung up. */
bool terminal_read(struct terminal *terminal);
/* The next key that was read; false when there is none. */
bool terminal_key(struct terminal *terminal, int *key);
