// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "view/top/state.h"

/* A legend, a plot and a time axis, in exactly `height` lines; nothing in under 3. */
void graph_draw(const struct timeline *history, const struct track *track, enum chart_kind kind,
                size_t height, struct page *page);
/* The same with a line for each active port's busier direction. */
void graph_draw_rails(const struct timeline *history, const struct report *report, size_t height,
                      struct page *page);
/* Adds the track's latest traffic to a line, as a sparkline whose top is `top`. */
void graph_sparkline(struct line *line, enum tone tone, const struct track *track, size_t width,
                     double top);
/* The most that a sparkline of that width has to show. */
double graph_sparkline_peak(const struct track *track, size_t width);
