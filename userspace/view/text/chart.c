// SPDX-License-Identifier: Apache-2.0
#include "view/text/chart.h"

#include <math.h>

#include "base/numbers.h"

/* Of `steps`, how many a share fills: none only for nothing. */
static size_t steps_filled(double share, size_t steps)
{
	if (!(share > 0) || !steps)
		return 0;
	return (size_t)fmax(1, round(fmin(share, 1) * (double)steps));
}

void chart_bar(struct line *line, enum tone tone, double share, size_t width)
{
	const size_t halves =
		line->ascii ? 2 * steps_filled(share, width) : steps_filled(share, 2 * width);

	line_repeat(line, tone, line->ascii ? "#" : "━", halves / 2);
	line_repeat(line, tone, "╸", halves % 2);
	line_repeat(line, TONE_FAINT, line->ascii ? "." : "─", width - (halves + 1) / 2);
}

void chart_sparkline(struct line *line, enum tone tone, const double *values, size_t count,
                     double top)
{
	/* No full block, so that the sparklines of adjacent rows stay apart. */
	static const char *const blocks[] = { "_", "▁", "▂", "▃", "▄", "▅", "▆", "▇" };
	static const char *const letters[] = { "_", ".", ":", "-", "=", "+", "*", "#" };

	for (size_t i = 0; i < count; i++) {
		const size_t level = steps_filled(values[i] / top, ARRAY_SIZE(blocks) - 1);

		if (isnan(values[i]))
			line_pad(line, line->width + 1);
		else
			line_repeat(line, level ? tone : TONE_FAINT,
			            (line->ascii ? letters : blocks)[level], 1);
	}
}

double chart_ceiling(double value)
{
	static const double steps[] = { 1, 2, 3, 4, 6, 8 };
	const double decade = pow(10, floor(log10(fmax(value, 1))));

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		if (steps[i] * decade >= value)
			return steps[i] * decade;
	}
	return 10 * decade;
}

enum {
	DOTS_ACROSS = 2,
	DOTS_DOWN = 4,
	FEWEST_SAMPLES = 30,
};

struct canvas {
	size_t width;
	size_t height;
	struct patch {
		uint8_t dots; /* as the bits of a braille pattern */
		const struct series *series;
	} * patches;
};

size_t chart_capacity(bool ascii, size_t width)
{
	return ascii ? width : DOTS_ACROSS * width;
}

/* `y` counts dots from the bottom. */
static void set_dot(const struct canvas *canvas, size_t x, size_t y, const struct series *series)
{
	static const uint8_t bits[DOTS_DOWN][DOTS_ACROSS] = {
		{ 0x40, 0x80 }, { 0x04, 0x20 }, { 0x02, 0x10 }, { 0x01, 0x08 }
	};
	const size_t row = canvas->height - 1 - y / DOTS_DOWN;
	struct patch *patch = &canvas->patches[row * canvas->width + x / DOTS_ACROSS];

	patch->dots |= bits[y % DOTS_DOWN][x % DOTS_ACROSS];
	if (!patch->series || x / DOTS_ACROSS % 2)
		patch->series = series;
}

/* The value `age` samples before the last, where that may fall between two. */
static double value_at(const struct series *series, double age)
{
	const size_t newer = (size_t)age;
	const double blend = age - (double)newer;

	if (age > (double)series->count - 1)
		return NAN;

	const double *value = &series->values[series->count - 1 - newer];

	if (blend == 0 || isnan(value[0]) || isnan(value[-1]))
		return blend < 0.5 ? value[0] : value[-1];
	return value[0] + blend * (value[-1] - value[0]);
}

/* A short series is stretched, so that a chart fills in half a minute and not in several. */
static void draw_series(const struct canvas *canvas, const struct series *series, double top,
                        bool ascii)
{
	const size_t steps = chart_capacity(ascii, canvas->width);
	const size_t samples = min_u64(max_u64(series->count, FEWEST_SAMPLES), steps);
	const size_t highest = canvas->height * DOTS_DOWN - 1;
	double before = NAN;

	for (size_t step = 0; step < steps; step++) {
		const double age =
			(double)((steps - 1 - step) * (samples - 1)) / fmax((double)steps - 1, 1);
		const double value = value_at(series, age);
		const size_t to = steps_filled(value / top, highest);
		size_t y = isnan(before) ? to : steps_filled(before / top, highest);

		before = value;
		if (isnan(value))
			continue;
		do {
			y = y + (y < to) - (y > to);
			set_dot(canvas, ascii ? step * DOTS_ACROSS : step, y, series);
		} while (y != to);
	}
}

static void add_patch(struct line *line, const struct patch *patch)
{
	const char braille[] = { '\xe2', (char)(0xa0 | patch->dots >> 6),
		                 (char)(0x80 | (patch->dots & 0x3f)), '\0' };

	if (!patch->dots)
		line_pad(line, line->width + 1);
	else if (line->ascii)
		line_add(line, patch->series->tone, "%c", patch->series->letter);
	else
		line_repeat(line, patch->series->tone, braille, 1);
}

void chart_plot(struct line *lines, size_t height, size_t width, const struct series *series,
                size_t series_count, double top)
{
	if (!height || !width)
		return;

	const struct canvas canvas = { width, height,
		                       must_calloc(width * height, sizeof(struct patch)) };

	for (size_t i = 0; i < series_count; i++)
		draw_series(&canvas, &series[i], top, lines->ascii);
	for (size_t i = 0; i < width * height; i++)
		add_patch(&lines[i / width], &canvas.patches[i]);
	free(canvas.patches);
}
