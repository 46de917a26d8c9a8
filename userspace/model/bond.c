// SPDX-License-Identifier: Apache-2.0
#include "model/bond.h"

#include "base/numbers.h"
#include "base/text.h"

static const struct member_reading *start_of(const struct report *report,
                                             const struct bond_member *member)
{
	const struct host_facts *earlier = report->earlier->host;
	const struct bond_member *same =
		!earlier ? NULL
			 : vec_find(other, &earlier->members,
	                            other->port_serial == member->port_serial &&
	                                    text_equal(other->name, member->name));

	return same && same->now.time_ns < member->now.time_ns ? &same->now : &member->before;
}

static struct figure rate_of(const struct report *report, const struct bond_member *member,
                             enum direction way)
{
	const struct member_reading *then = start_of(report, member), *now = &member->now;
	const uint64_t from = way == TX ? then->tx_bytes : then->rx_bytes;
	const uint64_t to = way == TX ? now->tx_bytes : now->rx_bytes;

	if (!then->time_ns || then->time_ns >= now->time_ns || to < from)
		return FIGURE_UNKNOWN;

	const double rate = (double)(to - from) / seconds_from_ns(now->time_ns - then->time_ns);

	return rate < 0x1p60 ? figure_of((uint64_t)rate) : FIGURE_UNKNOWN;
}

struct member_change member_change(const struct report *report, const struct port_report *row,
                                   const struct bond_member *member)
{
	const struct member_reading *then = start_of(report, member);
	struct member_change change = {
		.failures = then->time_ns ? excess_u64(member->now.failures, then->failures) : 0
	};

	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		uint64_t all = 0;

		vec_each(other, &report->later->host->members)
			all += other->port_serial == member->port_serial
			               ? rate_of(report, other, way).value
			               : 0;
		/* Most interfaces' statistics leave RDMA out, and then fall far short of the
		 * port's. */
		if (all >= row->ledger[way].bytes_per_second.value / 2)
			change.bytes_per_second[way] = rate_of(report, member, way);
	}
	return change;
}
