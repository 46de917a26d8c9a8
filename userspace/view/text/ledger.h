// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model/report.h"
#include "view/text/page.h"

/* In both tables the items are the ports, in the report's order. */
void ledger_bytes(const struct report *report, struct page *page);
void ledger_packets(const struct report *report, struct page *page);
/* A sentence on what the port's remainder can be; nothing when its books balance. */
void ledger_remarks(const struct report *report, const struct port_report *row, struct page *page);
/* The whole of `compare`. */
void ledger_render(const struct report *report, struct page *page);
