// SPDX-License-Identifier: Apache-2.0
#pragma once

/* What the parts of the full-screen view share. */

#include "view/top/setup.h"
#include "view/top/timeline.h"

enum pane {
	PANE_PORTS,
	PANE_PROCS,
	PANE_LATENCY,
	PANE_LEDGER,
	PANE_EVENTS,
	PANE_FINDINGS,
	PANE_HELP,
	PANE_COUNT
};

enum sort_key {
	SORT_NAME,
	SORT_TRAFFIC,
	SORT_RX,
	SORT_TX,
	SORT_ERRORS,
	SORT_RANK,
	SORT_COUNT
};

enum chart_kind {
	CHART_THROUGHPUT,
	CHART_PACKETS,
	CHART_ERRORS,
	CHART_COUNT
};

/* Where the user is in a pane. */
struct cursor {
	size_t item;
	char anchor[CONSUMER_ID_SIZE]; /* names the selected row, which it follows as rows move */
	size_t scroll;                 /* in rows, or in lines of text */
	enum sort_key sort;
	bool reversed;
	bool opened; /* the selected row's details are shown */
	char filter[48];

	/* As last drawn. */
	size_t first_shown;
	size_t shown;
	size_t total;
};

struct top {
	struct top_setup setup;
	struct style style; /* of a pane, inside the screen's margins */

	struct report report; /* on view; `later` is NULL before the first snapshot */
	struct timeline history;
	event_list events; /* oldest first */
	uint64_t events_forgotten;

	/* A pause holds the picture while sampling goes on. */
	bool paused;
	struct report waiting;
	struct timeline held_history;
	event_list held_events;

	enum pane pane;
	enum pane pane_under_help;
	struct cursor cursors[PANE_COUNT];
	enum chart_kind chart;
	bool charts_rails;
	process_list timed;   /* those whose polls a key has asked to probe */
	process_list toggled; /* by the last key */
	size_t first_rail;
	size_t next_rail;
	bool typing;
	char message[512];
	uint64_t message_until_ns;
	char player_status[128];
};

void top_set_paused(struct top *top, bool paused);
/* Builds the report on view again, after a change to the options. */
void top_rebuild(struct top *top);
/* False while only a first snapshot is in, which gives no rates. */
bool top_has_window(const struct top *top);

/* The report with the pane's filter and order. It borrows all but its two lists. */
struct report rows_open(struct top *top);
void rows_order_consumers(consumer_list *consumers, const struct cursor *cursor);
void rows_close(struct report *rows);
/* Moves the selection to an item, or as near as there is one. */
void rows_select(struct top *top, size_t item);
bool pane_has_rows(enum pane pane);
const char *sort_name(enum sort_key key);

/* Appends the current pane in at most `height` lines. */
void panes_draw(struct top *top, size_t height, struct page *page);
void ports_pane_draw(struct top *top, const struct report *rows, size_t height, struct page *page);
void help_draw(const struct top *top, struct page *page);

/* Moves `list` onto the page, scrolled to keep the selection, its titles and its sums on view. */
void scroll_rows(struct cursor *cursor, struct page *list, size_t height, struct page *page);
/* The same for text with nothing to select. */
void scroll_text(struct cursor *cursor, struct page *text, size_t height, struct page *page);
/* Moves at most `height` lines onto the page, and frees the rest. */
void take_lines(struct page *from, size_t height, struct page *page);
/* Begins a rule across the pane with a title; more can be added before rule_end(). */
struct line *rule_begin(struct page *page, const char *title);
void rule_end(struct page *page);
