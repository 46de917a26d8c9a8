// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model/report.h"
#include "view/text/page.h"

/* A row for each consumer, operation and rail, and for each peer under it; each is an item. */
void latency_table(const struct report *report, struct page *page);
/* The histograms of one item, in at most `height` lines; 0: any number. */
void latency_histograms(const struct report *report, size_t item, size_t height, struct page *page);
/* Who has no latency, and why. */
void latency_remarks(const struct report *report, struct page *page);
/* The whole view. */
void latency_render(const struct report *report, struct page *page);
