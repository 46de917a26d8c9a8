// SPDX-License-Identifier: Apache-2.0
#include "diagnose/lag.h"

#include <stdlib.h>

static const double BUSY_SHARE_OF_LINK = 0.01;
static const double BUSY_WITHOUT_RATE = 100e6;
/* A software device is held back by the CPU long before its interface's rate. */
static const double BUSY_IN_SOFTWARE = 1e6;

static const double IDLE_BELOW = 0.05;
static const double IDLE_UNTIL = 0.10;
static const double SKEW_BELOW = 0.50;
static const double SKEW_UNTIL = 0.60;
static const double PIPELINE_END_FROM = 0.40;

double busy_floor(const struct port *port)
{
	if (port->source == SOURCE_NETDEV && !port->adapter.pci_address[0])
		return BUSY_IN_SOFTWARE;
	return port->link.bytes_per_second.value
	               ? BUSY_SHARE_OF_LINK * (double)port->link.bytes_per_second.value
	               : BUSY_WITHOUT_RATE;
}

enum lag lag_of(double rate, double usual, enum lag standing)
{
	if (rate < usual * (standing == LAG_IDLE ? IDLE_UNTIL : IDLE_BELOW))
		return LAG_IDLE;
	return rate < usual * (standing ? SKEW_UNTIL : SKEW_BELOW) ? LAG_SKEW : LAG_NONE;
}

bool may_end_pipeline(double rate, double usual)
{
	return rate >= usual * PIPELINE_END_FROM && rate < usual * SKEW_UNTIL;
}

const char *lag_finding_id(enum lag lag)
{
	return lag == LAG_IDLE ? "rail-idle" : "rail-skew";
}

static int slowest_first(const void *left, const void *right)
{
	const double a = *(const double *)left;
	const double b = *(const double *)right;

	return (a > b) - (a < b);
}

double usual_rate(double *rates, size_t count)
{
	if (!count)
		return 0;
	qsort(rates, count, sizeof(*rates), slowest_first);
	return rates[(count - 1) / 2];
}
