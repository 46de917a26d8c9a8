// SPDX-License-Identifier: Apache-2.0
/*
 * The input is a recording's lines, each without its checksum and closing brace. They are summed
 * and compressed here, as a forger would, so that their content reaches the views.
 */

#include <ctype.h>
#include <zstd.h>

#include "account/difference.h"
#include "cli/commands.h"
#include "cli/loop.h"
#include "feed/feed.h"
#include "feed/window.h"
#include "store/line.h"
#include "support/input.h"
#include "view/top/top.h"

static const char *forge(const uint8_t *data, size_t size)
{
	char *text = input_as_text(data, size);
	struct json_writer lines = { 0 };
	uint32_t crc = 0;

	for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;) {
		const size_t start = lines.length;

		lines.capacity = lines.length += strlen(line);
		lines.text = must_resize(lines.text, lines.capacity, 1);
		lines.needs_comma = true;
		memcpy(lines.text + start, line, lines.length - start);
		if (strstr(line, "\"header\""))
			crc = 0;
		line_end(&lines, start, &crc);
	}

	const size_t room = ZSTD_compressBound(lines.length);
	char *frame = must_calloc(room, 1);
	const char *path =
		input_as_file(frame, ZSTD_compress(frame, room, lines.text, lines.length, -5))
			->path;

	free(frame);
	json_writer_free(&lines);
	free(text);
	return path;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned int seed);

/* Most blind edits only break the JSON, so most edits here give a number an extreme value. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned int seed)
{
	static const char *const extremes[] = { "0",
		                                "1",
		                                "-1",
		                                "64",
		                                "975",
		                                "2147483648",
		                                "4294967295",
		                                "9223372036854775807",
		                                "-9223372036854775808",
		                                "18446744073709551615" };
	const char *extreme = extremes[seed / 4 % ARRAY_SIZE(extremes)];
	const size_t length = strlen(extreme);
	size_t start = seed / 64 % (size + 1);

	while (start < size && !(start && data[start - 1] == ':' && isdigit(data[start])))
		start++;

	size_t end = start;

	while (end < size && isdigit(data[end]))
		end++;
	if (seed % 4 == 0 || start == size || size + length > room)
		return LLVMFuzzerMutate(data, size, room);
	memmove(data + start + length, data + end, size - end);
	memcpy(data + start, extreme, length); // NOLINT(bugprone-not-null-terminated-result)
	return size - (end - start) + length;
}

static int draw_top(struct options *options)
{
	int status;
	struct feed *feed = open_feed(options, &(struct feed_plan){ .runs_on = true }, &status);
	struct feed_item item;

	if (!feed)
		return status;

	struct top *top =
		top_new(&(struct top_setup){ .options = &options->report, .build = report_build });
	struct window *window = window_new(&options->report);
	struct report report;

	while (feed->next(feed, &item) == FEED_SNAPSHOT) {
		if (item.starts_over) {
			window_start_over(window);
			top_start_over(top);
		}
		window_feed(window, item.snapshot);
		top_feed(top, item.snapshot,
		         item.closes_window && window_close(window, &report) ? &report : NULL);
		snapshot_release(item.snapshot);
	}
	for (const char *key = "1\r2\r3\r456"; *key; key++) {
		top_press(top, *key);

		struct page frame = top_draw(top, 100, 30);

		page_free(&frame);
	}
	top_free(top);
	window_free(window);
	return feed->close(feed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static int (*const views[])(struct options *) = { run_ports,   run_procs,  run_latency,
		                                          run_compare, run_events, run_doctor,
		                                          run_export,  draw_top };
	/* Edits change the length, so an input's descendants come to every view and option. */
	const size_t variant = size / ARRAY_SIZE(views);
	struct options options = {
		.json = variant % 2,
		.interval_ns = variant % 3 * 1000000000,
		.report = { .list_qps = true, .grouping = variant % 5 % (GROUP_BY_USER + 1) },
		.recording.from = forge(data, size),
	};

	views[size % ARRAY_SIZE(views)](&options);
	vec_free(&options.report.selection.processes);
	return 0;
}
