// SPDX-License-Identifier: Apache-2.0
#include "view/top/top.h"
#include "base/numbers.h"
#include "base/text.h"
#include "view/text/events.h"
#include "view/top/state.h"

enum {
	EVENTS_KEPT = 500,
	MESSAGE_SECONDS = 8,
};

struct top *top_new(const struct top_setup *setup)
{
	struct top *top = must_calloc(1, sizeof(*top));

	top->setup = *setup;
	top->style = setup->style;
	top->style.is_screen = true;
	top->cursors[PANE_PROCS].sort = SORT_TRAFFIC;
	return top;
}

static void forget(struct top *top)
{
	report_free(&top->report);
	report_free(&top->waiting);
	timeline_clear(&top->history);
	timeline_clear(&top->held_history);
	vec_free(&top->events);
	vec_free(&top->held_events);
}

void top_free(struct top *top)
{
	forget(top);
	vec_free(&top->timed);
	vec_free(&top->toggled);
	free(top);
}

void top_start_over(struct top *top)
{
	forget(top);
	top->events_forgotten = 0;
	top->paused = false;
	top->message[0] = '\0';
}

static void keep_events(struct top *top, const struct snapshot *snapshot)
{
	vec_each(event, &snapshot->events) {
		if (event_is_wanted(event, snapshot, top->setup.options))
			*vec_push(&top->events) = *event;
	}

	const size_t surplus = excess_u64(top->events.count, EVENTS_KEPT);

	if (!surplus)
		return;
	memmove(top->events.items, top->events.items + surplus, EVENTS_KEPT * sizeof(struct event));
	top->events.count = EVENTS_KEPT;
	top->events_forgotten += surplus;
}

void top_feed(struct top *top, struct snapshot *snapshot, const struct report *report)
{
	struct report *slot = top->paused ? &top->waiting : &top->report;

	keep_events(top, snapshot);
	if (!top->message_until_ns)
		top->message_until_ns = snapshot->monotonic_ns + MESSAGE_SECONDS * NS_PER_SECOND;
	if (snapshot->monotonic_ns > top->message_until_ns)
		top->message[0] = '\0';
	if (report) {
		timeline_add(&top->history, report);
		report_free(slot);
		*slot = *report;
	} else if (!top->report.later) {
		/* The ports and their totals are worth showing before there are rates. */
		top->setup.build(&top->report, snapshot, snapshot, NULL, top->setup.options);
		consumer_list_free(&top->report.consumers);
		top->report.seconds = 1;
	}
}

bool top_has_window(const struct top *top)
{
	return top->report.earlier != top->report.later;
}

void top_rebuild(struct top *top)
{
	struct report *old = &top->report;
	struct report report;

	if (!top_has_window(top))
		return;
	top->setup.build(&report, old->earlier, old->later, NULL, top->setup.options);
	vec_copy(&report.findings, &old->findings);
	report_free(old);
	*old = report;
}

void top_set_paused(struct top *top, bool paused)
{
	top->paused = paused;
	vec_free(&top->held_events);
	if (paused) {
		timeline_copy(&top->held_history, &top->history);
		vec_copy(&top->held_events, &top->events);
	} else if (top->waiting.later) {
		report_free(&top->report);
		top->report = top->waiting;
		top->waiting = (struct report){ 0 };
	}
}

void top_say(struct top *top, const char *message)
{
	TEXT_COPY(top->message, message);
	top->message_until_ns = 0;
}

void top_set_player_status(struct top *top, const char *status)
{
	TEXT_COPY(top->player_status, status);
}

bool top_is_typing(const struct top *top)
{
	return top->typing;
}
