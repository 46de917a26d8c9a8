// SPDX-License-Identifier: Apache-2.0
/* What each key does. */
#include "base/numbers.h"
#include "base/text.h"
#include "view/top/state.h"
#include "view/top/top.h"

enum {
	CONTROL_L = 0x0c,
	CONTROL_U = 0x15,
	FAR = 1 << 20, /* more lines than any pane has */
};

static void type_filter(struct top *top, int key)
{
	char *filter = top->cursors[top->pane].filter;
	size_t length = strlen(filter);

	top->typing = key != PRESS_ENTER && key != PRESS_ESCAPE;
	if (key == PRESS_ESCAPE || key == CONTROL_U) {
		filter[0] = '\0';
	} else if (key == PRESS_BACKSPACE) {
		while (length && (filter[--length] & 0xc0) == 0x80)
			continue; /* the rest of a UTF-8 sequence */
		filter[length] = '\0';
	} else if (key >= ' ' && key < PRESS_UP && length + 1 < sizeof(top->cursors->filter)) {
		filter[length] = (char)key;
		filter[length + 1] = '\0';
	}
}

static void move(struct top *top, size_t back, size_t forward)
{
	struct cursor *cursor = &top->cursors[top->pane];

	if (pane_has_rows(top->pane))
		rows_select(top, excess_u64(cursor->item + forward, back));
	else
		cursor->scroll = excess_u64(cursor->scroll + forward, back);
}

static bool press_movement(struct top *top, int key)
{
	const size_t screenful = max_u64(top->cursors[top->pane].shown, 1);

	if (key == 'j' || key == PRESS_DOWN)
		move(top, 0, 1);
	else if (key == 'k' || key == PRESS_UP)
		move(top, 1, 0);
	else if (key == PRESS_PAGE_DOWN)
		move(top, 0, screenful);
	else if (key == PRESS_PAGE_UP)
		move(top, screenful, 0);
	else if (key == 'G' || key == PRESS_END)
		move(top, 0, FAR);
	else if (key == 'g' || key == PRESS_HOME)
		move(top, SIZE_MAX, 0);
	else if (key == 'l' || key == PRESS_RIGHT)
		top->first_rail += top->pane == PANE_PROCS && top->next_rail;
	else if (key == 'h' || key == PRESS_LEFT)
		top->first_rail -= top->pane == PANE_PROCS && top->first_rail;
	else
		return false;
	return true;
}

/* Tab goes through the charts while a port is open, and otherwise through the panes. */
static void press_tab(struct top *top, bool backwards)
{
	if (top->pane == PANE_PORTS && top->cursors[PANE_PORTS].opened)
		top->chart = (top->chart + (backwards ? CHART_COUNT - 1 : 1)) % CHART_COUNT;
	else
		top->pane = (top->pane + (backwards ? PANE_HELP - 1 : 1)) % PANE_HELP;
}

/* Undoes the last thing opened; false when there is nothing left to leave but the view. */
static bool back_out(struct top *top)
{
	struct cursor *cursor = &top->cursors[top->pane];

	if (top->pane == PANE_HELP)
		top->pane = top->pane_under_help;
	else if (cursor->opened)
		cursor->opened = false;
	else if (cursor->filter[0])
		cursor->filter[0] = '\0';
	else
		return false;
	return true;
}

static void toggle_help(struct top *top)
{
	if (top->pane == PANE_HELP) {
		back_out(top);
		return;
	}
	top->pane_under_help = top->pane;
	top->pane = PANE_HELP;
}

static bool is_timed(const struct top *top, const struct identity *process)
{
	return vec_find(id, &top->timed,
	                id->pid == process->process.pid &&
	                        id->start_ticks == process->process.start_ticks);
}

/* Any request ends the timing of a process that is timed. */
static void toggle(struct top *top, const struct identity *process, bool with_polls)
{
	*vec_push(&top->toggled) = process->process;
	if (is_timed(top, process))
		vec_keep(id, &top->timed, id->pid != process->process.pid);
	else if (with_polls)
		*vec_push(&top->timed) = process->process;
}

static bool is_member(const struct identity *process, const struct identity *job)
{
	return process->kind == CONSUMER_PROCESS &&
	       (text_equal(process->id, job->id) || same_job(process, job));
}

/* It times those that are not timed yet; if all are, it stops. */
static void toggle_job(struct top *top, const struct identity *job)
{
	const consumer_list *all = &top->report.later->consumers;
	const bool stops = !vec_find(
		other, all, is_member(&other->identity, job) && !is_timed(top, &other->identity));

	vec_each(other, all) {
		if (is_member(&other->identity, job) && is_timed(top, &other->identity) == stops)
			toggle(top, &other->identity, true);
	}
}

static struct top_request probe_selected(struct top *top, int key)
{
	struct report rows = rows_open(top);
	const size_t item = top->cursors[PANE_PROCS].item;
	const struct identity *selected =
		item < rows.consumers.count ? &rows.consumers.items[item].identity : NULL;

	top->toggled.count = 0;
	if (!top->setup.can_probe)
		top_say(top, "probes need a live node, and BPF");
	else if (top->pane != PANE_PROCS || !selected)
		top_say(top, "select a process in the procs pane (2) first");
	else if (key == 'T' && (selected->kind == CONSUMER_PROCESS || job_name_of(selected)[0]))
		toggle_job(top, selected);
	else if (selected->kind != CONSUMER_PROCESS)
		top_say(top, "only a process can be probed; kernel consumers are always exact");
	else
		toggle(top, selected, key != 'x');
	top->setup.misses_user_probes |= top->toggled.count > 0;
	rows_close(&rows);
	return (struct top_request){ .start_timing = key != 'x' && top->toggled.count,
		                     .toggle_probes = top->toggled,
		                     .with_polls = key != 'x' };
}

static void press_setting(struct top *top, int key)
{
	struct cursor *cursor = &top->cursors[top->pane];
	enum grouping *grouping = &top->setup.options->grouping;

	switch (key) {
	case PRESS_ENTER:
		cursor->opened = !cursor->opened && top->pane <= PANE_PROCS;
		break;
	case PRESS_TAB:
	case PRESS_BACK_TAB:
		press_tab(top, key == PRESS_BACK_TAB);
		break;
	case 's':
		cursor->sort = (cursor->sort + 1) %
		               (top->pane == PANE_PROCS || top->pane == PANE_LATENCY ? SORT_COUNT
		                                                                     : SORT_RANK);
		move(top, SIZE_MAX, 0);
		break;
	case 'S':
		cursor->reversed = !cursor->reversed;
		move(top, SIZE_MAX, 0);
		break;
	case '/':
		top->typing = top->pane < PANE_FINDINGS;
		break;
	case 'p':
	case ' ':
		top_set_paused(top, !top->paused);
		break;
	case 'c':
		top->charts_rails = !top->charts_rails;
		break;
	case 'b':
		top->style.bits = top->setup.options->findings.bits = !top->style.bits;
		break;
	case 'u':
		*grouping = (*grouping + 1) % (GROUP_BY_USER + 1);
		top_rebuild(top);
		break;
	case '?':
		toggle_help(top);
		break;
	default:
		if (key >= '1' && key < '1' + PANE_HELP)
			top->pane = (enum pane)(key - '1');
	}
}

struct top_request top_press(struct top *top, int key)
{
	const enum pane before = top->pane;
	struct top_request request = { 0 };

	if (top->typing)
		type_filter(top, key);
	else if (key == 'q' || key == PRESS_ESCAPE)
		request.quit = key == 'q' || !back_out(top);
	else if (key == 'x' || key == 't' || key == 'T')
		request = probe_selected(top, key);
	else if (key == 'r' || key == CONTROL_L)
		request = (struct top_request){ .repaint = true, .sample = key == 'r' };
	else if (!press_movement(top, key))
		press_setting(top, key);
	request.start_timing |= top->pane == PANE_LATENCY && before != PANE_LATENCY;
	return request;
}
