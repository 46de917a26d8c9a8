// SPDX-License-Identifier: Apache-2.0
#include "view/top/graph.h"

#include <math.h>

#include "base/numbers.h"
#include "model/format.h"
#include "view/text/chart.h"

enum {
	AXIS_WIDTH = 11, /* "1.00 GB/s ┤" */
	PAIR = 2,
};

static const struct {
	enum measure measure;
	enum tone tone;
	const char *name;
} curves[CHART_COUNT][PAIR] = {
	[CHART_THROUGHPUT] = { { MEASURE_RX_BYTES, TONE_RX, "RX" },
	                       { MEASURE_TX_BYTES, TONE_TX, "TX" } },
	[CHART_PACKETS] = { { MEASURE_RX_PACKETS, TONE_RX, "RX" },
	                    { MEASURE_TX_PACKETS, TONE_TX, "TX" } },
	[CHART_ERRORS] = { { MEASURE_ERRORS, TONE_BAD, "errors" },
	                   { MEASURE_RETRIES, TONE_WARNING, "retries" } },
};

static struct label value_label(const struct style *style, enum chart_kind kind, double value)
{
	if (kind == CHART_THROUGHPUT)
		return format_rate(value, style->bits);
	return label_of("%s%s", format_short(value).text,
	                kind == CHART_PACKETS && !isnan(value) ? "/s" : "");
}

struct summary {
	double last;
	double mean;
	double peak;
};

static struct summary summarise(const struct series *series)
{
	struct summary summary = { NAN, 0, NAN };
	double known = 0;

	for (size_t i = 0; i < series->count; i++) {
		summary.last = series->values[i];
		if (isnan(summary.last))
			continue;
		summary.mean += summary.last;
		summary.peak = fmax(summary.peak, summary.last);
		known++;
	}
	summary.mean = known ? summary.mean / known : NAN;
	return summary;
}

static void add_legend(const struct series *series, enum chart_kind kind, struct page *page)
{
	const struct style *style = page->style;
	struct line *line = page_line(page);

	line_pad(line, style->width > 100 ? AXIS_WIDTH : 0);
	for (size_t i = 0; i < PAIR; i++) {
		const struct summary summary = summarise(&series[i]);

		line_add(line, series[i].tone, "%s%s %s ", i ? "    " : "",
		         style_glyph(style, "●", i ? "*" : "o"), curves[kind][i].name);
		if (kind != CHART_ERRORS)
			line_add(line, TONE_STRONG, "%s  ",
			         value_label(style, kind, summary.last).text);
		if (kind != CHART_ERRORS && style->width > 110)
			line_add(line, TONE_DIM, "mean %s  ",
			         value_label(style, kind, summary.mean).text);
		line_add(line, TONE_DIM, "peak %s", value_label(style, kind, summary.peak).text);
	}
}

static void add_scale(enum chart_kind kind, double top, size_t height, struct page *page)
{
	const struct style *style = page->style;

	for (size_t row = 0; row < height; row++) {
		const bool middle = height >= 5 && height % 2 && row == height / 2 && top > 10;
		const double value = !row ? top : middle ? top / 2 : 0;
		const bool marked = !row || middle || row == height - 1;
		struct line *line = page_add(page, TONE_DIM, "%*s ", AXIS_WIDTH - 2,
		                             marked ? value_label(style, kind, value).text : "");

		line_add(line, TONE_FAINT, "%s",
		         marked ? style_glyph(style, "┤", "+") : style_glyph(style, "│", "|"));
	}
}

static void add_time_axis(const struct timeline *history, size_t shown, struct page *page)
{
	const uint64_t *end = history->wall_ns + TIMELINE_LENGTH;
	const char *dash = style_glyph(page->style, "─", "-");
	const struct label span =
		label_of(" last %s ", format_duration(excess_u64(end[-1], *(end - shown))).text);
	struct line *line = page_add(page, TONE_FAINT, "%*s%s", AXIS_WIDTH - 1, "",
	                             style_glyph(page->style, "└", "+"));

	line_repeat(line, TONE_FAINT, dash,
	            excess_u64(page->style->width,
	                       line->width + (shown > 1 ? strlen(span.text) + 1 : 0)));
	if (shown > 1) {
		line_add(line, TONE_DIM, "%s", span.text);
		line_repeat(line, TONE_FAINT, dash, 1);
	}
}

void graph_draw(const struct timeline *history, const struct track *track, enum chart_kind kind,
                size_t height, struct page *page)
{
	const struct style *style = page->style;
	const size_t width = excess_u64(style->width, AXIS_WIDTH);
	const size_t shown = min_u64(chart_capacity(style->ascii, width), history->length);
	const double unit = kind == CHART_THROUGHPUT && style->bits ? 8 : 1;
	struct series series[PAIR];
	double peak = 0;

	if (height < 3 || !shown || !track)
		return;
	for (size_t i = 0; i < PAIR; i++) {
		series[i] = (struct series){
			.values = track->values[curves[kind][i].measure] + TIMELINE_LENGTH - shown,
			.count = shown,
			.tone = curves[kind][i].tone,
			.letter = i ? '*' : 'o',
		};
		peak = fmax(peak, summarise(&series[i]).peak);
	}

	const double top = chart_ceiling(peak * unit) / unit;

	add_legend(series, kind, page);
	add_scale(kind, top, height - 2, page);
	chart_plot(&page->lines.items[page->lines.count - (height - 2)], height - 2, width, series,
	           PAIR, top);
	add_time_axis(history, shown, page);
}

/* The busier direction, as for the load. */
static double busier(const struct track *track, size_t age)
{
	return fmax(track->values[MEASURE_RX_BYTES][TIMELINE_LENGTH - age],
	            track->values[MEASURE_TX_BYTES][TIMELINE_LENGTH - age]);
}

double graph_sparkline_peak(const struct track *track, size_t width)
{
	double peak = 0;

	for (size_t age = min_u64(width, TIMELINE_LENGTH); track && age; age--)
		peak = fmax(peak, busier(track, age));
	return peak;
}

void graph_sparkline(struct line *line, enum tone tone, const struct track *track, size_t width,
                     double top)
{
	for (size_t age = min_u64(width, TIMELINE_LENGTH); track && age; age--)
		chart_sparkline(line, tone, &(double){ busier(track, age) }, 1, top);
}
