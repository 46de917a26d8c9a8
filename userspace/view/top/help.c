// SPDX-License-Identifier: Apache-2.0
#include "view/top/state.h"
#include "view/top/top.h"

const struct key_help top_keys[] = {
	{ "1-6, Tab", "choose a pane" },
	{ "j k, arrows", "select a row; PgUp, PgDn, g and G go further" },
	{ "Enter", "open the row: a port's charts (Tab for the next), a process's QPs" },
	{ "s, S", "sort by name, traffic, RX, TX, errors or rank; reverse" },
	{ "/", "filter the rows; Esc clears it" },
	{ "h l", "in procs, scroll across the rails" },
	{ "u", "group processes by job, cgroup or user" },
	{ "x", "in procs, count this process exactly (probes it), or stop" },
	{ "t", "the same, and time its work requests" },
	{ "T", "time every process of its job, or stop" },
	{ "c", "in ports, chart each rail, or their sum" },
	{ "b", "bits or bytes" },
	{ "p", "pause the picture; sampling goes on" },
	{ "r", "sample now" },
	{ "q, Esc", "quit; Esc first closes what is open" },
	{ NULL, NULL },
};

const struct key_help player_keys[] = {
	{ "Space", "pause or play" },
	{ ", .", "one window back, forward" },
	{ "Left Right", "10 seconds back, forward" },
	{ "[ ]", "a minute back, forward" },
	{ "< >", "10 minutes back, forward" },
	{ "Home End", "to the start, to the end" },
	{ "- + 0", "slower, faster, as recorded" },
	{ 0 },
};

static const struct key_help marks[] = {
	{ "wire, traced", "the port's counters; the payload that has a known owner" },
	{ "CONG RETX", "rises of the congestion and the retransmission counters" },
	{ "~  <", "an estimate from packet counts; an upper bound" },
	{ "!", "under half of the same process's busiest rail" },
	{ "-  ?", "unknown, which is not zero" },
	{ NULL, NULL },
};

static void add_section(const char *title, const struct key_help *rows, struct page *page)
{
	rule_begin(page, title);
	rule_end(page);
	for (; rows->keys; rows++) {
		line_add(page_add(page, TONE_ACCENT, "%-12s ", rows->keys), TONE_PLAIN, "%s",
		         rows->meaning);
		page_wrap(page, 13);
	}
}

void help_draw(const struct top *top, struct page *page)
{
	if (top->setup.player_keys)
		add_section("replay", top->setup.player_keys, page);
	add_section("keys", top_keys, page);
	add_section("figures", marks, page);
}
