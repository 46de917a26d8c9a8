// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Figures that several views work out from a report, so that they all agree. NAN is unknown. */

#include "model/report.h"

double figure_or_nan(struct figure figure);
/* It sums those that are known. */
void add_if_known(double *sum, double more);

/* The share of the link's rate in use. */
double port_load(const struct port_report *row, enum direction direction);

struct error_tally {
	struct figure total;
	struct figure change;
	bool saturated; /* so the total is a lower bound */
};

struct error_tally port_errors(const struct port_report *row);
/* The rises in the window. Congestion is notices and marks, or on InfiniBand ticks of waiting. */
struct figure port_retransmits(const struct port_report *row);
struct figure port_congestion(const struct report *report, const struct port_report *row);
/* That of its busiest consumer's send queues. */
double port_busy_fraction(const struct report *report, uint32_t port_serial);

/* The shares of the wire's bytes that exact payload and estimates explain, with their headers. */
double ledger_confirmed_share(const struct ledger *ledger);
double ledger_apportioned_share(const struct ledger *ledger);
/* True when over 1% of the wire's bytes, too many or too few, is unexplained. */
bool ledger_has_remainder(const struct ledger *ledger);

/* Whether probes saw any of the window. */
bool rail_has_ops(const struct rail *rail);
bool rail_has_ring_ops(const struct rail *rail);
/* For the caller to free: the few that waited longest, and then the others as one. */
route_list rail_notable_routes(const struct rail *rail);
/* A receive's size is known only from the poll that completes it. */
bool rail_knows_bytes(const struct rail *rail, enum operation operation);
bool rail_knows_latency(const struct rail *rail, enum operation operation);
uint64_t rail_bytes(const struct rail *rail);
/* True when it carries under half of what the same process's busiest rail does. */
bool rail_lags(const struct consumer *consumer, const struct rail *rail, double seconds);

/* The one with the most payload there; NULL when none has moved any. */
const struct consumer *port_top_consumer(const struct report *report, uint32_t port_serial);
