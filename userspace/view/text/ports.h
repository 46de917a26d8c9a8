// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model/report.h"
#include "view/text/table.h"

struct ports_look {
	bool window_totals;  /* the bytes of the window in place of the device's totals */
	bool terse;          /* units in the headings, for a narrow screen */
	bool shows_pressure; /* congestion, retransmits, the busy share and the nearest GPU */
	size_t bar_width;    /* of the load bar; 0: none */
};

/* That of its worst finding; without one, strong while it is active. */
enum tone port_tone(const struct report *report, const struct port *port);
/* A row for each port, in the report's order, and the node's sum when there are several. */
void ports_table(const struct report *report, const struct ports_look *look, struct table *table);
/* A line for each thing that the row cannot say: why counters are missing, which have risen. */
void ports_remarks(const struct report *report, const struct port_report *row, struct page *page);
/* The whole view. */
void ports_render(const struct report *report, bool window_totals, struct page *page);
