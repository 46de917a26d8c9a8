// SPDX-License-Identifier: Apache-2.0
/* bond-degraded. A bond's device stays Active, at one member's rate, whatever its members do. */

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "diagnose/host/checks.h"
#include "diagnose/lag.h"
#include "model/bond.h"

/* A few flows hash unevenly by chance, so it takes a wide gap to be worth a remark. */
static const double UNEVEN_BELOW = 0.25;

static struct finding *add(const struct host_check *check, const struct port *port,
                           enum severity severity, const struct bond_member *member)
{
	struct finding *finding = finding_add(check->findings, "bond-degraded", severity, port);

	TEXT_FORMAT(finding->message, "the bond's member %s ", member->name);
	TEXT_FORMAT(finding->hint,
	            "see `ethtool %s` and /proc/net/bonding, then check its cable and the switch's "
	            "port",
	            member->name);
	return finding;
}

static double rate_of(const struct member_change *change)
{
	return change->bytes_per_second[TX].known ? (double)change->bytes_per_second[TX].value
	                                          : NAN;
}

static bool has_whole_bond(const struct host_facts *facts)
{
	return facts && vec_find(member, &facts->members,
	                         member > facts->members.items &&
	                                 member[-1].port_serial == member->port_serial);
}

static void check_member(const struct host_check *check, const struct port_report *row,
                         const struct bond_member *member)
{
	const struct port *port = row->port;
	const struct member_change change = member_change(check->report, row, member);
	uint32_t fastest = 0, count = 0;
	double busiest = 0;

	vec_each(other, &check->facts->members) {
		if (other->port_serial != port->serial)
			continue;

		const struct member_change theirs = member_change(check->report, row, other);

		count++;
		fastest = other->megabits > fastest ? other->megabits : fastest;
		busiest = fmax(busiest, rate_of(&theirs));
	}
	if (!member->is_up) {
		TEXT_APPEND(add(check, port, SEVERITY_WARNING, member)->message,
		            "is down, which costs the bond %s",
		            member->may_stand_by ? "its standby"
		                                 : "that link's share of its capacity");
	} else if (!member->is_active && !member->may_stand_by) {
		TEXT_APPEND(add(check, port, SEVERITY_WARNING, member)->message,
		            "is up, but no part of the aggregate");
	} else if (change.failures) {
		struct finding *finding = add(check, port, SEVERITY_WARNING, member);

		TEXT_APPEND(finding->message, "lost its link %" PRIu64 " time%s", change.failures,
		            change.failures == 1 ? "" : "s");
	} else if (member->megabits && member->megabits < fastest) {
		TEXT_APPEND(add(check, port, SEVERITY_WARNING, member)->message,
		            "runs at %g Gb/s, and another at %g", member->megabits / 1e3,
		            fastest / 1e3);
	} else if (count == 1 &&
	           (strstr(port->adapter.name, "bond") || has_whole_bond(check->facts) ||
	            has_whole_bond(check->report->earlier->host))) {
		TEXT_APPEND(add(check, port, SEVERITY_WARNING, member)->message,
		            "is the only one left");
	} else if (!member->may_stand_by && busiest >= busy_floor(port) &&
	           rate_of(&change) < UNEVEN_BELOW * busiest) {
		struct finding *finding = add(check, port, SEVERITY_INFO, member);

		TEXT_APPEND(finding->message, "sends %s and another %s: the split is uneven",
		            finding_rate(check->options, rate_of(&change)).text,
		            finding_rate(check->options, busiest).text);
		TEXT_COPY(finding->hint,
		          "each QP keeps to one member, so use more of them "
		          "(NCCL_IB_QPS_PER_CONNECTION), and check the bond's xmit_hash_policy");
	}
}

void host_check_bond(const struct host_check *check, const struct port_report *row)
{
	vec_each(member, &check->facts->members) {
		if (member->port_serial == row->port->serial &&
		    row->port->link.state == PORT_ACTIVE)
			check_member(check, row, member);
	}
}
