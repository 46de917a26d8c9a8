// SPDX-License-Identifier: Apache-2.0
#include "feed/window.h"

#include "account/difference.h"
#include "diagnose/watch.h"

struct window {
	const struct report_options *options;
	struct watch *watch;
	struct snapshot *start;
	struct snapshot *latest;
	consumer_list departed;
};

struct window *window_new(const struct report_options *options)
{
	struct window *window = must_calloc(1, sizeof(*window));

	window->options = options;
	window->watch = watch_new(&options->findings);
	return window;
}

void window_feed(struct window *window, struct snapshot *snapshot)
{
	if (!window->start)
		window->start = snapshot_retain(snapshot);
	if (window->latest && window->latest != window->start) {
		vec_each(consumer, &window->latest->consumers) {
			if (consumer->gone)
				consumer_copy(vec_push(&window->departed), consumer);
		}
	}
	snapshot_release(window->latest);
	window->latest = snapshot_retain(snapshot);
	watch_feed(window->watch, snapshot);
}

bool window_close(struct window *window, struct report *report)
{
	if (window->start == window->latest)
		return false;
	report_build(report, window->start, window->latest, &window->departed, window->options);
	watch_judge(window->watch, report);
	consumer_list_free(&window->departed);
	snapshot_release(window->start);
	window->start = snapshot_retain(window->latest);
	return true;
}

static void forget(struct window *window)
{
	watch_free(window->watch);
	snapshot_release(window->start);
	snapshot_release(window->latest);
	consumer_list_free(&window->departed);
}

void window_start_over(struct window *window)
{
	forget(window);
	*window = (struct window){ .options = window->options,
		                   .watch = watch_new(&window->options->findings) };
}

void window_free(struct window *window)
{
	forget(window);
	free(window);
}
