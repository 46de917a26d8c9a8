// SPDX-License-Identifier: Apache-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>

#include "base/numbers.h"
#include "model/format.h"
#include "support/rendered.h"
#include "view/text/chart.h"
#include "view/text/table.h"

#define assert_label(label, expected) assert_string_equal((label).text, expected)

static void sizes_have_three_digits_in_decimal_units(void **state)
{
	(void)state;
	assert_label(format_bytes(999), "999 B");
	assert_label(format_bytes(1000), "1.00 kB");
	assert_label(format_bytes(9996), "10.0 kB");
	assert_label(format_bytes(999600), "1.00 MB");
	assert_label(format_bytes(-2500000), "-2.50 MB");
	assert_label(format_bytes(-0.2), "0 B");
	assert_label(format_bytes((double)UINT64_MAX), "18.4 EB");
	assert_label(format_rate(14.1e9, false), "14.1 GB/s");
	assert_label(format_rate(50e9, true), "400 Gb/s");
	assert_label(format_exact(6553600), "6,553,600");
	assert_label(format_exact(1001), "1,001");
}

static void the_unknown_is_never_zero(void **state)
{
	(void)state;
	assert_label(format_rate_figure(FIGURE_UNKNOWN, false), "-");
	assert_label(format_rate_figure(figure_of(0), false), "0 B/s");
	assert_label(format_bytes(NAN), "-");
	assert_label(format_percent(NAN), "-");
}

static void shares_do_not_round_to_nothing_or_all(void **state)
{
	(void)state;
	assert_label(format_percent(0), "0%");
	assert_label(format_percent(0.00001), "<0.1%");
	assert_label(format_percent(0.99999), "99.9%");
	assert_label(format_percent(1), "100%");
}

static void times(void **state)
{
	(void)state;
	assert_label(format_duration(850), "850 ns");
	assert_label(format_duration(20100 * NS_PER_US), "20.1 ms");
	assert_label(format_duration(185 * NS_PER_SECOND), "3m05s");
	assert_label(format_duration(7620 * NS_PER_SECOND), "2h07m");
	assert_label(format_timestamp(1768473000999999999), "2026-01-15T10:30:00.999Z");
}

static const char *printed(struct page *page)
{
	static char text[1024];
	FILE *out = fmemopen(text, sizeof(text), "w");

	page_print(page, out);
	fclose(out);
	return text;
}

static struct page sample_table(const struct style *style, const char *name)
{
	struct table table = { .style = style };
	struct page page = { .style = style };
	struct column *column = table_column(&table, "NAME", ALIGN_LEFT);

	column->clippable = true;
	column->least = 5;
	table_column(&table, "N", ALIGN_RIGHT);
	table_column(&table, "NOTE", ALIGN_LEFT)->expendable = 1;
	table_cell(&table, TONE_BAD, "%s", name);
	table_cell(&table, TONE_PLAIN, "100");
	table_cell(&table, TONE_PLAIN, "ok");
	table_render(&table, &page);
	return page;
}

static void columns_align_by_what_a_terminal_shows(void **state)
{
	const struct style style = { 0 };
	struct page page = sample_table(&style, "訓練e\u0301x");

	(void)state;
	assert_string_equal(printed(&page), "NAME      N  NOTE\n訓練e\u0301x  100  ok\n");
}

static void a_narrow_table_clips_names_and_then_drops_columns(void **state)
{
	struct style style = { .ascii = true, .width = 17 };
	struct page page = sample_table(&style, "abcdefghij");

	(void)state;
	assert_string_equal(printed(&page), "NAME      N  NOTE\nabcde>  100  ok\n");
	style.width = 15;
	page = sample_table(&style, "abcdefghij");
	assert_string_equal(printed(&page), "NAME          N\nabcdefghij  100\n");
}

static void outside_text_cannot_drive_the_terminal(void **state)
{
	const struct style style = { 0 };
	struct page page = sample_table(&style, "\033[2J\n\xff\xc2\x9b%s");

	(void)state;
	assert_non_null(strstr(printed(&page), "\\x1b[2J\\x0a\\xff\\xc2\\x9b%s  100"));
}

static void colour_ends_with_its_text(void **state)
{
	const struct style style = { .palette = PALETTE_8 };
	struct page page = { .style = &style };

	(void)state;
	page_add(&page, TONE_GOOD, "up");
	assert_string_equal(printed(&page), "\033[0;32mup\033[0m\n");
}

static void wrapping_breaks_between_words(void **state)
{
	const struct style style = { .width = 10 };
	struct page page = { .style = &style };

	(void)state;
	page_add(&page, TONE_PLAIN, "a dead peer or path");
	page_wrap(&page, 2);
	assert_string_equal(printed(&page), "a dead\n  peer or\n  path\n");
}

static void bars_and_sparklines_tell_little_from_nothing_and_from_unknown(void **state)
{
	const struct style style = { 0 };
	struct page page = { .style = &style };

	(void)state;
	chart_bar(page_line(&page), TONE_GOOD, 0, 4);
	chart_bar(page_line(&page), TONE_GOOD, 0.001, 4);
	chart_bar(page_line(&page), TONE_GOOD, 0.5, 4);
	chart_bar(page_line(&page), TONE_GOOD, 3, 4);
	chart_sparkline(page_line(&page), TONE_GOOD, (double[]){ 0, 1, NAN, 700 }, 4, 700);
	assert_string_equal(rendered(&page), "────\n╸───\n━━──\n━━━━\n_▁ ▇\n");
}

static void a_plot_joins_its_points_and_leaves_gaps_open(void **state)
{
	const double values[] = { 0, 0, 3, 3, NAN, NAN, 1, 1 };
	const struct style style = { 0 };
	struct page page = { .style = &style };

	(void)state;
	chart_plot(page_line(&page), 1, 4, &(struct series){ values, 8, TONE_RX, 'o' }, 1, 3);
	assert_string_equal(rendered(&page), "⣀⠏ ⠤\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes_have_three_digits_in_decimal_units),
		cmocka_unit_test(the_unknown_is_never_zero),
		cmocka_unit_test(shares_do_not_round_to_nothing_or_all),
		cmocka_unit_test(times),
		cmocka_unit_test(columns_align_by_what_a_terminal_shows),
		cmocka_unit_test(a_narrow_table_clips_names_and_then_drops_columns),
		cmocka_unit_test(outside_text_cannot_drive_the_terminal),
		cmocka_unit_test(colour_ends_with_its_text),
		cmocka_unit_test(wrapping_breaks_between_words),
		cmocka_unit_test(bars_and_sparklines_tell_little_from_nothing_and_from_unknown),
		cmocka_unit_test(a_plot_joins_its_points_and_leaves_gaps_open),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
