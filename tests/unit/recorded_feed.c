// SPDX-License-Identifier: Apache-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/numbers.h"
#include "base/text.h"
#include "cli/options.h"
#include "feed/recorded.h"
#include "feed/window.h"
#include "support/recordings.h"
#include "support/scene.h"

#define MINUTE_NS (60 * NS_PER_SECOND)
#define HOUR_NS   (60 * MINUTE_NS)

static const struct rotation_limits no_limits;

/* From 10:30:00 UTC, a little early or late each second, with an event half way between two. */
static void record_seconds(struct scene *scene, const char *path, struct rotation_limits limits,
                           size_t seconds)
{
	struct port *port = scene_port(scene, "mlx5_0", 1);
	struct consumer *process = scene_process(scene, "train", 42);
	struct recorder *recorder = start_recorder(path, limits);

	assert_true(recorder_add(recorder, scene_tick(scene, 0), false));
	for (size_t second = 1; second <= seconds; second++) {
		scene_estimated(process, port, TX, 1000);
		*vec_push(&scene->draft->events) =
			(struct event){ .wall_ns = scene->draft->wall_ns + NS_PER_SECOND / 2 };
		assert_true(
			recorder_add(recorder, scene_tick(scene, second % 2 ? 0.98 : 1.02), true));
	}
	assert_true(recorder_close(recorder));
}

struct played {
	int status;
	char windows[256]; /* "0-2 2-4", in seconds of each run */
	size_t events;
	uint64_t bytes;
};

static void note_report(struct played *played, struct report *report)
{
	TEXT_APPEND(played->windows, "%s%lu-%lu", *played->windows ? " " : "",
	            report->earlier->sequence - 1, report->later->sequence - 1);
	vec_each(consumer, &report->consumers)
		played->bytes += consumer_bytes(consumer);
	report_free(report);
}

static struct played play(struct options options, const char *since, const char *until)
{
	struct played played = { 0 };
	struct feed_item item;
	struct report report;

	assert_true(!since || moment_parse(since, &options.recording.since));
	assert_true(!until || moment_parse(until, &options.recording.until));
	if (!options.recording.from)
		options.recording.from = "run";

	struct feed *feed =
		recorded_feed_open(&(struct feed_options){ .interval_ns = options.interval_ns,
	                                                   .count = options.count,
	                                                   .report = &options.report,
	                                                   .recording = &options.recording },
	                           &played.status);
	struct window *window = window_new(&options.report);

	while (feed && feed->next(feed, &item) == FEED_SNAPSHOT) {
		if (item.starts_over) {
			window_free(window);
			window = window_new(&options.report);
		}
		window_feed(window, item.snapshot);
		played.events += item.snapshot->events.count;
		snapshot_release(item.snapshot);
		if (item.closes_window) {
			assert_true(window_close(window, &report));
			note_report(&played, &report);
		}
	}
	window_free(window);
	if (feed)
		feed->close(feed);
	return played;
}

static void assert_windows(uint64_t interval_ms, uint64_t count, const char *since,
                           const char *until, const char *expected)
{
	const struct played played =
		play((struct options){ .interval_ns = interval_ms * NS_PER_MS, .count = count },
	             since, until);

	assert_string_equal(played.windows, expected);
}

static void windows_follow_interval_and_count(void **state)
{
	record_seconds(*state, "run", no_limits, 7);
	assert_windows(0, 0, NULL, NULL, "0-7");
	assert_windows(1000, 3, NULL, NULL, "0-1 1-2 2-3");
	assert_windows(3000, 0, NULL, NULL, "0-3 3-6 6-7");
	assert_windows(2400, 0, NULL, NULL, "0-2 2-5 5-7");
	assert_windows(100, 2, NULL, NULL, "0-1 1-2");
}

static void the_recorded_interval_gives_the_recorded_windows(void **state)
{
	struct recorder *recorder = start_recorder("run", no_limits);

	for (size_t i = 0; i < 6; i++)
		assert_true(recorder_add(recorder, scene_tick(*state, 1), i == 1 || i == 4));
	assert_true(recorder_close(recorder));
	assert_windows(1000, 0, NULL, NULL, "0-1 1-4 4-5");
}

static void since_and_until_take_the_snapshots_that_cover_them(void **state)
{
	record_seconds(*state, "run", no_limits, 300);
	assert_windows(0, 0, "+3s", "5", "3-5");
	assert_windows(0, 0, "-1m", "-30s", "240-270");
	assert_windows(0, 0, "10:32", "10:32:04", "120-124");
	assert_windows(0, 0, "2026-01-15T10:31:59.5Z", "2026-01-15 11:31:59.6+01:00", "119-120");
	assert_windows(0, 0, "2026-01-15T10:30:00.980Z", "@1768473002.98", "1-3");
	assert_windows(0, 0, "09:00", "23:00", "0-300");
	assert_windows(2000, 0, "+251s", "+256s", "251-253 253-255 255-256");
	assert_int_equal(play((struct options){ 0 }, "10:30:02.2", "10:30:05.2").events, 3);
	assert_int_equal(play((struct options){ 0 }, "+6m", NULL).status, STATUS_FAILED);
	assert_int_equal(play((struct options){ 0 }, NULL, "10:00").status, STATUS_FAILED);
	assert_int_equal(play((struct options){ 0 }, "+9s", "+8s").status, STATUS_USAGE);
}

static uint64_t resolved(const char *text, uint64_t length_ns)
{
	struct moment moment;

	assert_true(moment_parse(text, &moment));
	return moment_resolve(&moment, SCENE_WALL_NS, SCENE_WALL_NS + length_ns);
}

static void distances_from_the_ends_hold_across_a_step_of_the_clock(void **state)
{
	const char *const paths[] = { "back", "forward" };
	struct scene *scene = *state;

	scene_port(scene, "mlx5_0", 1);
	for (int forward = 0; forward < 2; forward++) {
		struct recorder *recorder = start_recorder(paths[forward], no_limits);
		const struct options options = { .recording.from = paths[forward] };

		scene->draft->sequence = 0;
		for (int second = 0; second <= 300; second++) {
			if (second == 130)
				scene->draft->wall_ns += forward ? HOUR_NS : -HOUR_NS;
			assert_true(recorder_add(recorder, scene_tick(scene, 1), second > 0));
		}
		assert_true(recorder_close(recorder));
		assert_string_equal(play(options, "-20s", NULL).windows, "280-300");
		assert_string_equal(play(options, "-200s", NULL).windows, "100-300");
		assert_string_equal(play(options, "+200s", NULL).windows, "200-300");
		assert_string_equal(play(options, "+100s", "-100s").windows, "100-200");
		assert_string_equal(play(options, "-250s", "+250s").windows, "50-250");
	}
}

static void a_time_of_day_is_local_and_the_latest_in_the_recording(void **state)
{
	(void)state;
	assert_int_equal(resolved("03:00", 20 * HOUR_NS),
	                 SCENE_WALL_NS + 16 * HOUR_NS + 30 * MINUTE_NS);
	assert_int_equal(resolved("11:30", 30 * HOUR_NS), SCENE_WALL_NS + 25 * HOUR_NS);
	setenv("TZ", "EST5", 1);
	tzset();
	assert_int_equal(resolved("5:31", HOUR_NS), SCENE_WALL_NS + MINUTE_NS);
	assert_int_equal(resolved("10:31Z", HOUR_NS), SCENE_WALL_NS + MINUTE_NS);
	assert_int_equal(resolved("2026-01-15", HOUR_NS),
	                 SCENE_WALL_NS - 5 * HOUR_NS - 30 * MINUTE_NS);
	setenv("TZ", "UTC", 1);
	tzset();
}

static void what_is_no_time_is_refused(void **state)
{
	static const char *const texts[] = { "",
		                             "+",
		                             "@",
		                             "@-1",
		                             "@99999999999999",
		                             "noon",
		                             "25:00",
		                             "10:",
		                             "10:30:",
		                             "10:30pm",
		                             "2026-02-30",
		                             "2026-01-15T",
		                             "2026-01-15x10:30",
		                             "01/02/2026",
		                             "9999-01-01",
		                             "15-01-2026" };
	struct moment moment;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		if (moment_parse(texts[i], &moment))
			fail_msg("took '%s'", texts[i]);
	}
}

static void no_window_spans_two_runs_in_a_folder(void **state)
{
	const struct rotation_limits limits = { .age_ns = 16 * NS_PER_SECOND };
	struct scene *later = scene_new();

	later->draft->wall_ns += HOUR_NS;
	record_seconds(*state, "runs", limits, 5);
	record_seconds(later, "runs", limits, 3);
	scene_free(later);

	const struct played played = play((struct options){ .recording.from = "runs" }, NULL, NULL);

	assert_string_equal(played.windows, "0-5 0-3");
	assert_int_equal(played.bytes, 8000);
}

static void a_consumer_that_left_in_a_gap_keeps_its_bytes(void **state)
{
	struct scene *scene = *state;
	struct port *port = scene_port(scene, "mlx5_0", 1);
	struct consumer *process = scene_process(scene, "train", 42);
	struct snapshot *kept[3] = { scene_tick(scene, 0) };

	scene_estimated(process, port, TX, 5000);
	kept[1] = scene_tick(scene, 1);
	process->gone = true;
	scene_tick(scene, 1);
	kept[2] = scene_tick(scene, 1);
	record_snapshots("run", kept, ARRAY_SIZE(kept));
	assert_int_equal(play((struct options){ 0 }, NULL, NULL).bytes, 5000);
}

static uint64_t folder_bytes(const char *folder, size_t *count)
{
	rotated_file_list files = { 0 };
	uint64_t bytes = 0;

	assert_true(rotation_list(folder, &files));
	vec_each(file, &files)
		bytes += file->bytes;
	*count = files.count;
	vec_free(&files);
	return bytes;
}

static void rotation_keeps_the_newest_within_the_size(void **state)
{
	size_t count;

	mkdir("sized", 0700);
	close(creat("sized/ibtrace-notes.jsonl.zst", 0600));
	record_seconds(*state, "sized", (struct rotation_limits){ .bytes = 20000 }, 1000);
	/* A file ends after the snapshot that fills it, and a small one here is 100 bytes. */
	assert_in_range(folder_bytes("sized", &count), 15000, 20100);
	assert_in_range(count, 7, 8);
	assert_true(file_exists(AT_FDCWD, "sized/ibtrace-notes.jsonl.zst"));
	assert_string_equal(
		play((struct options){ .recording.from = "sized" }, "-100s", NULL).windows,
		"900-1000");
}

static void rotation_deletes_what_is_older_than_the_age(void **state)
{
	static const char *const names[] = { "aged/ibtrace-000007-20260115T080000Z.jsonl.zst",
		                             "aged/ibtrace-000008-20260115T090000Z.jsonl.zst" };
	const time_t now = (time_t)(SCENE_WALL_NS / NS_PER_SECOND);
	size_t count;

	mkdir("aged", 0700);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct timespec written = { now - (i ? 10 : 90), 0 };

		close(creat(names[i], 0600));
		utimensat(AT_FDCWD, names[i], (struct timespec[]){ written, written }, 0);
	}
	record_seconds(*state, "aged", (struct rotation_limits){ .age_ns = 80 * NS_PER_SECOND },
	               25);
	assert_false(file_exists(AT_FDCWD, names[0]));
	assert_true(file_exists(AT_FDCWD, names[1]));
	assert_true(file_exists(AT_FDCWD, "aged/ibtrace-000011-20260115T103020Z.jsonl.zst"));
	folder_bytes("aged", &count);
	assert_int_equal(count, 4);
}

#define SCENE_TEST(name) cmocka_unit_test_setup_teardown(name, scene_setup, scene_teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(windows_follow_interval_and_count),
		SCENE_TEST(the_recorded_interval_gives_the_recorded_windows),
		SCENE_TEST(since_and_until_take_the_snapshots_that_cover_them),
		SCENE_TEST(distances_from_the_ends_hold_across_a_step_of_the_clock),
		cmocka_unit_test(a_time_of_day_is_local_and_the_latest_in_the_recording),
		cmocka_unit_test(what_is_no_time_is_refused),
		SCENE_TEST(no_window_spans_two_runs_in_a_folder),
		SCENE_TEST(a_consumer_that_left_in_a_gap_keeps_its_bytes),
		SCENE_TEST(rotation_keeps_the_newest_within_the_size),
		SCENE_TEST(rotation_deletes_what_is_older_than_the_age),
	};

	setenv("TZ", "UTC", 1);
	log_hold(true);
	return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
