// SPDX-License-Identifier: Apache-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "account/difference.h"
#include "base/text.h"
#include "feed/window.h"
#include "model/format.h"
#include "support/rendered.h"
#include "support/scene.h"
#include "view/top/top.h"

#define GB    UINT64_C(1000000000)
#define MARK  "▌"
#define PORTS 13

static struct scene *scene;
static struct top *top;
static struct window *window;

static void tick(void)
{
	struct snapshot *snapshot = scene_tick(scene, 1);
	struct report report;

	window_feed(window, snapshot);
	top_feed(top, snapshot, window_close(window, &report) ? &report : NULL);
}

static struct top *new_top(bool ascii)
{
	if (window)
		window_free(window);
	window = window_new(&scene->options);
	return top_new(&(struct top_setup){ .style.ascii = ascii,
	                                    .options = &scene->options,
	                                    .build = report_build,
	                                    .title = "LAB",
	                                    .can_probe = true });
}

static int set_up(void **state)
{
	(void)state;
	scene = scene_new();
	for (int i = 0; i < PORTS; i++)
		scene_port(scene, label_of("mlx5_%d", i).text, 1);
	top = new_top(false);
	tick();
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	top_free(top);
	scene_free(scene);
	return 0;
}

static struct port *port(size_t index)
{
	return scene->ports.items[index];
}

static const char *draw(size_t width, size_t height)
{
	struct page frame = top_draw(top, width, height);

	assert_int_equal(frame.lines.count, height);
	vec_each(line, &frame.lines)
		assert_in_range(line->width, 0, width);
	return rendered(&frame);
}

/* Gives what the last key asked for, and draws at 80x24. */
static struct top_request type(const char *keys)
{
	struct top_request request = { 0 };

	for (; *keys; keys++)
		request = top_press(top, (unsigned char)*keys);
	draw(80, 24);
	return request;
}

static void assert_selected(const char *name)
{
	assert_true(text_starts_with(rendered_line(MARK), label_of(MARK "%s ", name).text));
}

static void thirteen_ports_fit_80x24_with_their_pressure_and_every_note(void **state)
{
	(void)state;
	evidence_set(&scene->draft->evidence[EVIDENCE_KERNEL], EVIDENCE_OFF, "run it as root");
	scene->draft->lost[LOSS_PSN_JUMPS] = figure_of(2);
	scene_estimated(scene_process(scene, "python3", 1), port(12), TX, 25 * GB);
	tick();
	top_say(top, "hello");
	draw(80, 24);
	for (int i = 0; i < PORTS; i++)
		rendered_line(label_of("mlx5_%d Active", i).text);
	assert_string_equal(rendered_line("mlx5_12 Active"),
	                    "mlx5_12 Active ━━── 50% 0 25.0G 0 ~25.0G 0 0 - 0 ▇");
	assert_true(rendered_has("total 13/13") && rendered_has("gpu-07 LAB"));
	assert_true(rendered_has("kernel probes off: run it as root\nlost: 2 PSN steps"));
	assert_true(rendered_has("hello"));
}

static void before_a_window_rates_are_unknown(void **state)
{
	(void)state;
	draw(80, 24);
	assert_string_equal(rendered_line("mlx5_1 "), "mlx5_1 Active ──── - - - - - - - - 0");
}

/* Rank N is on rail N. Rates differ by under a percent, and `turn` says who is ahead. */
static void run_ranks(uint32_t turn)
{
	for (uint32_t rank = 0; rank < 8; rank++)
		scene_estimated(scene->consumers.items[rank], port(rank), TX,
		                20 * GB + (rank + turn) % 8 * GB / 50);
	tick();
}

static void eight_ranks_fit_80x24_keep_their_order_and_are_timed_by_one_key(void **state)
{
	(void)state;
	for (size_t spare = 8; spare < PORTS; spare++)
		scene_remove_port(port(spare));
	for (uint32_t rank = 0; rank < 8; rank++) {
		struct identity *identity =
			&scene_process(scene, "python3", 400007 - rank)->identity;

		TEXT_COPY(identity->job, "81234567");
		identity->rank = figure_of(rank);
	}
	run_ranks(0);
	type("2");
	for (uint32_t rank = 0; rank < 8; rank++)
		assert_true(rendered_has(label_of("81234567 r%u", rank).text));

	char *first = strndup(rendered_line(MARK), strlen(MARK "python3[400000]"));

	run_ranks(3);
	type("g");
	assert_true(text_starts_with(rendered_line(MARK), first));
	free(first);
	for (int presses = 0; presses < 6 && !rendered_has("sort: rank"); presses++)
		type("s");
	type("g");
	assert_selected("python3[400007]");
	assert_int_equal(type("T").toggle_probes.count, 8);
}

static void more_ports_scroll_under_their_titles(void **state)
{
	(void)state;
	for (int i = PORTS; i < 40; i++)
		scene_port(scene, label_of("mlx5_%d", i).text, 1);
	tick();
	type("G");
	assert_selected("mlx5_39");
	assert_true(rendered_has("-40 of 40") && rendered_has("PORT") &&
	            rendered_has("total 40/40"));
	assert_false(rendered_has("mlx5_0 "));
	type("jjk");
	assert_selected("mlx5_38");
	type("gk");
	assert_selected("mlx5_0");
}

static void the_selection_follows_its_port_through_sorting_and_removal(void **state)
{
	(void)state;
	scene_wire(port(5), TX, 2 * GB);
	scene_wire(port(9), RX, GB);
	tick();
	type("js");
	assert_selected("mlx5_5");
	scene_wire(port(9), RX, GB);
	tick();
	type("");
	assert_selected("mlx5_5");
	type("s");
	assert_selected("mlx5_9");
	type("SG");
	assert_selected("mlx5_9");
	scene_remove_port(port(9));
	tick();
	draw(80, 24);
	assert_true(rendered_has("device-lost"));
	assert_null(strstr(rendered_line(MARK), "mlx5_9"));
}

static void a_filter_takes_every_key_until_enter(void **state)
{
	(void)state;
	tick();
	assert_false(type("/q").quit);
	assert_true(rendered_has("No port matches"));
	type("é\177\1775_1\r");
	assert_true(rendered_has("total 4/4") && !rendered_has("mlx5_2"));
	assert_false(type("\033").quit);
	assert_true(rendered_has("mlx5_2"));
	assert_true(type("\033").quit);
}

static void a_pause_holds_the_picture_and_loses_no_sample(void **state)
{
	char held[4096];

	(void)state;
	tick();
	type("p");
	TEXT_COPY(held, draw(80, 24));
	scene_wire(port(0), TX, 40 * GB);
	tick();
	scene_wire(port(0), TX, 7 * GB);
	tick();
	assert_string_equal(draw(80, 24), held);
	assert_true(rendered_has("PAUSED"));
	type("p\r");
	assert_true(rendered_has("TX 7.00 GB/s peak 40.0 GB/s"));
	type("b");
	assert_true(rendered_has("TX 56.0 Gb/s peak 320 Gb/s"));
}

static void tab_goes_through_an_open_ports_charts(void **state)
{
	(void)state;
	scene_wire(port(0), RX, 4096 * 3000);
	scene_count(&port(0)->health[HEALTH_SYMBOL_ERROR], 7);
	tick();
	type("\r\t");
	assert_true(rendered_has("RX 3.00k/s") && rendered_has("[1 ports]"));
	type("\t");
	assert_true(rendered_has("symbol_error 7") && rendered_has("errors peak 7"));
	type("\r\t");
	assert_true(rendered_has("[2 procs]"));
}

static void a_key_probes_the_selected_process_wherever_it_has_moved(void **state)
{
	struct consumer *first = scene_process(scene, "first", 11);
	struct consumer *second = scene_process(scene, "second", 22);

	(void)state;
	scene_estimated(first, port(0), TX, 3 * GB);
	scene_estimated(second, port(0), TX, 2 * GB);
	scene_exact(scene_kernel(scene, "nvme_rdma"), port(0), OP_SEND, 1, 64);
	tick();
	assert_int_equal(type("x").toggle_probes.count, 0);
	type("2j");
	scene_estimated(second, port(0), TX, 9 * GB);
	tick();
	assert_int_equal(type("x").toggle_probes.items[0].pid, 22);
	assert_false(type("x").with_polls);
	assert_true(type("t").with_polls);
	assert_int_equal(type("Gx").toggle_probes.count, 0);
	assert_true(type("3").start_timing);
	type("2uuu");
	assert_true(rendered_has("user alice") && rendered_has("2 processes"));
}

static void a_finding_is_a_banner_and_its_hint_is_in_the_pane(void **state)
{
	(void)state;
	port(4)->link.state = PORT_INIT;
	for (int i = 0; i < 15; i++)
		tick();
	draw(80, 24);
	assert_non_null(strstr(rendered_line("no-subnet-manager"), "mlx5_4"));
	type("6");
	assert_true(rendered_has("no-subnet-manager: mlx5_4") && rendered_has("kernel on"));
}

static void a_seek_forgets_history_and_events(void **state)
{
	(void)state;
	scene_wire(port(0), TX, 40 * GB);
	*vec_push(&scene->draft->events) = (struct event){ .kind = EVENT_DEVICE, .what = "fatal" };
	tick();
	type("\r5");
	assert_true(rendered_has("fatal"));
	window_start_over(window);
	top_start_over(top);
	draw(80, 24);
	scene_wire(port(0), TX, 900 * GB);
	tick();
	scene_wire(port(0), TX, GB);
	tick();
	draw(80, 24);
	assert_false(rendered_has("fatal"));
	type("1");
	assert_true(rendered_has("TX 1.00 GB/s peak 1.00 GB/s"));
}

static void populate(void)
{
	for (size_t i = 0; i < PORTS; i++) {
		struct consumer *process =
			scene_process(scene, "\033]0;訓練\a\xff", (uint32_t)i + 1);
		struct rail *rail = scene_rail(process, port(i));

		scene_exact(process, port(i), OP_WRITE, 1000 * i, 65536);
		vec_push(&rail->qps)->qpn = 17;
		for (uint64_t ns = 1; ns < GB; ns *= 3)
			histogram_record(&rail->ops[OP_WRITE].latency_ns, ns);
		TEXT_COPY(vec_push(&scene->draft->events)->consumer_name, process->identity.name);
	}
	TEXT_COPY(port(0)->adapter.name,
	          "a\033[31m-device-with-a-very-long-name-indeed-and-then-some");
	scene->options.list_qps = true;
	tick();
}

static void every_pane_fits_every_size_and_prints_only_text(void **state)
{
	static const size_t widths[] = { 1, 2, 11, 12, 40, 80, 133, 400 };
	static const size_t heights[] = { 1, 2, 3, 5, 9, 10, 12, 24, 60 };

	(void)state;
	top_free(top);
	top = new_top(true);
	tick();
	populate();
	for (const char *key = "1\r\t\t2lG\r3G4G56?/"; *key; key++) {
		top_press(top, *key);
		for (size_t i = 0; i < ARRAY_SIZE(widths) * ARRAY_SIZE(heights); i++) {
			const char *text = draw(widths[i % ARRAY_SIZE(widths)],
			                        heights[i / ARRAY_SIZE(widths)]);

			while (*text == '\n' || (*text >= ' ' && *text <= '~'))
				text++;
			assert_string_equal(text, "");
		}
	}
}

static void keys_are_decoded_from_any_terminals_sequences(void **state)
{
	static const struct {
		const char *bytes;
		size_t taken;
		int key;
	} cases[] = {
		{ "jk", 1, 'j' },
		{ "\n", 1, PRESS_ENTER },
		{ "\033[Aq", 3, PRESS_UP },
		{ "\033OB", 3, PRESS_DOWN },
		{ "\033[6~", 4, PRESS_PAGE_DOWN },
		{ "\033", 0, PRESS_NONE },
		{ "\033[1;", 0, PRESS_NONE },
		{ "\033[1;5qq", 6, PRESS_NONE },
		{ "\033q", 2, PRESS_NONE },
		{ "\033\033", 1, PRESS_ESCAPE },
	};
	int key;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(key_decode(cases[i].bytes, strlen(cases[i].bytes), &key),
		                 cases[i].taken);
		assert_int_equal(key, cases[i].key);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			thirteen_ports_fit_80x24_with_their_pressure_and_every_note, set_up,
			tear_down),
		cmocka_unit_test_setup_teardown(before_a_window_rates_are_unknown, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(
			eight_ranks_fit_80x24_keep_their_order_and_are_timed_by_one_key, set_up,
			tear_down),
		cmocka_unit_test_setup_teardown(more_ports_scroll_under_their_titles, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(
			the_selection_follows_its_port_through_sorting_and_removal, set_up,
			tear_down),
		cmocka_unit_test_setup_teardown(a_filter_takes_every_key_until_enter, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(a_pause_holds_the_picture_and_loses_no_sample,
		                                set_up, tear_down),
		cmocka_unit_test_setup_teardown(tab_goes_through_an_open_ports_charts, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(
			a_key_probes_the_selected_process_wherever_it_has_moved, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_finding_is_a_banner_and_its_hint_is_in_the_pane,
		                                set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_seek_forgets_history_and_events, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(every_pane_fits_every_size_and_prints_only_text,
		                                set_up, tear_down),
		cmocka_unit_test_setup_teardown(keys_are_decoded_from_any_terminals_sequences,
		                                set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
