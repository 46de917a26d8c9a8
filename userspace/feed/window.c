// SPDX-License-Identifier: Apache-2.0
#include "feed/window.h"

#include "account/difference.h"
#include "diagnose/history.h"
#include "diagnose/watch.h"

struct window {
	const struct report_options *options;
	struct watch *watch;
	struct snapshot *start;
	struct snapshot *reviewed; /* up to here the findings have been followed */
	struct snapshot *latest;
	consumer_list departed;
};

struct window *window_new(const struct report_options *options)
{
	struct window *window = must_calloc(1, sizeof(*window));

	window->options = options;
	window->watch = watch_new(options);
	return window;
}

static void move_on(struct snapshot **mark, struct snapshot *snapshot)
{
	snapshot_retain(snapshot);
	snapshot_release(*mark);
	*mark = snapshot;
}

static void review(struct window *window)
{
	struct report part;

	report_build_ports(&part, window->reviewed, window->latest, window->options);
	watch_review(window->watch, &part);
	report_free(&part);
	move_on(&window->reviewed, window->latest);
}

void window_feed(struct window *window, struct snapshot *snapshot)
{
	if (!window->start) {
		move_on(&window->start, snapshot);
		move_on(&window->reviewed, snapshot);
	} else if (window->latest->monotonic_ns >=
	           window->reviewed->monotonic_ns + ABOUT_SECONDS(1)) {
		review(window);
	}
	if (window->latest && window->latest != window->start) {
		vec_each(consumer, &window->latest->consumers) {
			if (consumer->gone)
				consumer_copy(vec_push(&window->departed), consumer);
		}
	}
	move_on(&window->latest, snapshot);
	watch_feed(window->watch, snapshot);
}

bool window_close(struct window *window, struct report *report)
{
	if (window->start == window->latest)
		return false;
	if (window->reviewed != window->start)
		review(window);
	report_build(report, window->start, window->latest, &window->departed, window->options);
	watch_judge(window->watch, report);
	consumer_list_free(&window->departed);
	move_on(&window->start, window->latest);
	move_on(&window->reviewed, window->latest);
	return true;
}

void window_end_lead_in(struct window *window)
{
	struct report unwanted;

	if (!window_close(window, &unwanted))
		return;
	report_free(&unwanted);
	watch_forget_ended(window->watch);
}

static void forget(struct window *window)
{
	watch_free(window->watch);
	snapshot_release(window->start);
	snapshot_release(window->reviewed);
	snapshot_release(window->latest);
	consumer_list_free(&window->departed);
}

void window_start_over(struct window *window)
{
	forget(window);
	*window =
		(struct window){ .options = window->options, .watch = watch_new(window->options) };
}

void window_free(struct window *window)
{
	forget(window);
	free(window);
}
