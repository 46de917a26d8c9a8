// SPDX-License-Identifier: Apache-2.0
#include "view/top/graph.h"

#include <math.h>

#include "base/numbers.h"
#include "model/format.h"
#include "view/text/chart.h"
#include "view/text/labels.h"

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

static size_t samples_shown(const struct timeline *history, const struct style *style)
{
	return min_u64(chart_capacity(style->ascii, excess_u64(style->width, AXIS_WIDTH)),
	               history->length);
}

/* In `height` lines, and one more for the time. */
static void plot(const struct timeline *history, const struct series *series, size_t count,
                 enum chart_kind kind, size_t height, struct page *page)
{
	const double unit = kind == CHART_THROUGHPUT && page->style->bits ? 8 : 1;
	double peak = 0;

	for (size_t i = 0; i < count; i++)
		peak = fmax(peak, summarise(&series[i]).peak);

	const double top = chart_ceiling(peak * unit) / unit;

	add_scale(kind, top, height, page);
	chart_plot(&page->lines.items[page->lines.count - height], height,
	           excess_u64(page->style->width, AXIS_WIDTH), series, count, top);
	add_time_axis(history, samples_shown(history, page->style), page);
}

void graph_draw(const struct timeline *history, const struct track *track, enum chart_kind kind,
                size_t height, struct page *page)
{
	const size_t shown = samples_shown(history, page->style);
	struct series series[PAIR];

	if (height < 3 || !shown || !track)
		return;
	for (size_t i = 0; i < PAIR; i++)
		series[i] = (struct series){
			.values = track->values[curves[kind][i].measure] + TIMELINE_LENGTH - shown,
			.count = shown,
			.tone = curves[kind][i].tone,
			.letter = i ? '*' : 'o',
		};
	add_legend(series, kind, page);
	plot(history, series, PAIR, kind, height - 2, page);
}

/* The busier direction, as for the load. */
static double busier(const struct track *track, size_t age)
{
	return fmax(track->values[MEASURE_RX_BYTES][TIMELINE_LENGTH - age],
	            track->values[MEASURE_TX_BYTES][TIMELINE_LENGTH - age]);
}

void graph_draw_rails(const struct timeline *history, const struct report *report, size_t height,
                      struct page *page)
{
	static const enum tone tones[] = { TONE_RX,     TONE_TX,  TONE_GOOD,   TONE_WARNING,
		                           TONE_ACCENT, TONE_BAD, TONE_STRONG, TONE_DIM };
	const size_t shown = samples_shown(history, page->style);
	VEC(struct series) rails = { 0 };

	if (height < 3 || !shown)
		return;

	double *values = must_calloc(report->ports.count * shown + 1, sizeof(*values));
	struct line *legend = page_line(page);

	vec_each(row, &report->ports) {
		const struct track *track = timeline_track(history, row->port->serial);
		const struct series series = { values + rails.count * shown, shown,
			                       tones[rails.count % ARRAY_SIZE(tones)],
			                       (char)('a' + rails.count % 26) };

		if (!track || row->port->link.state != PORT_ACTIVE)
			continue;
		for (size_t i = 0; i < shown; i++)
			values[rails.count * shown + i] = busier(track, shown - i);
		line_add(legend, series.tone, "%s %s ",
		         style_glyph(page->style, "●", (char[]){ series.letter, '\0' }),
		         row_label(report, row).text);
		*vec_push(&rails) = series;
	}
	plot(history, rails.items, rails.count, CHART_THROUGHPUT, height - 2, page);
	vec_free(&rails);
	free(values);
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
