// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Small pictures made of characters. A value of NAN is a gap. */

#include "view/text/page.h"

/* A bar `width` columns wide, filled to `share`. Anything above nothing shows. */
void chart_bar(struct line *line, enum tone tone, double share, size_t width);
/* One column for each value, on a scale from 0 to `top`. */
void chart_sparkline(struct line *line, enum tone tone, const double *values, size_t count,
                     double top);

struct series {
	const double *values; /* oldest first; the last is drawn at the right edge */
	size_t count;
	enum tone tone;
	char letter; /* its mark in ASCII */
};

/* The smallest round number that is no less than `value`, and at least 1. */
double chart_ceiling(double value);
/* How many of the latest values a plot of that width shows. */
size_t chart_capacity(bool ascii, size_t width);
/*
 * Adds a plot `width` columns wide to `height` lines: braille dots, or characters in ASCII.
 * Where series meet they take turns at the colour, so that neither hides the other.
 */
void chart_plot(struct line *lines, size_t height, size_t width, const struct series *series,
                size_t series_count, double top);
