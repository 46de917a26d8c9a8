// SPDX-License-Identifier: Apache-2.0
/* link-down, link-flapping and no-subnet-manager. */

#include <inttypes.h>

#include "base/text.h"
#include "diagnose/peers.h"
#include "diagnose/review.h"

/* A subnet manager needs a sweep to find a port that has just come up. */
#define SWEEP_NS (10 * NS_PER_SECOND)

enum {
	CARRIER_DROPS_OF_A_BOOT = 4,
	USED_FROM_BYTES = 1000000 /* more than the management packets of a port that sat idle */
};

static bool was_told_down(const struct snapshot *snapshot, const struct port *port)
{
	return vec_find(event, &snapshot->events,
	                event->kind == EVENT_PORT_STATE && event->port == port->number &&
	                        text_equal(event->device, port->adapter.name) &&
	                        text_equal(event->what, port_state_name(PORT_DOWN)));
}

static void follow_link(struct port_record *record, const struct port *port,
                        const struct snapshot *snapshot, bool is_first)
{
	const enum port_state state = port->link.state;
	const uint64_t downed = port->health[HEALTH_LINK_DOWNED].risen;
	const uint64_t carrier_changes = port->health[HEALTH_CARRIER_CHANGES].risen;

	if (state == PORT_UNKNOWN)
		return;
	if (record->state == PORT_UNKNOWN) {
		record->first_downed = downed;
		record->first_carrier_changes = carrier_changes;
	}
	if (record->state != state && !is_first)
		record->state_since_ns = snapshot->monotonic_ns;
	/* An event tells of a drop between two samples before any counter does. */
	if (record->state == PORT_ACTIVE && (state != PORT_ACTIVE || was_told_down(snapshot, port)))
		record->falls_seen++;
	if (state == PORT_ACTIVE && record->state != PORT_ACTIVE)
		record->back_ns = snapshot->monotonic_ns;
	record->state = state;
	record->was_active |= state == PORT_ACTIVE;

	const uint64_t drops =
		max_u64(max_u64(record->falls_seen, excess_u64(downed, record->first_downed)),
	                excess_u64(carrier_changes, record->first_carrier_changes) / 2);

	if (drops > record->drops) {
		record->drops = drops;
		if (!record->first_drop_ns ||
		    record->back_ns + REMEMBERED_NS < snapshot->monotonic_ns)
			record->first_drop_ns = snapshot->monotonic_ns;
		record->last_drop_ns = record->back_ns = snapshot->monotonic_ns;
	}
}

void follow_links(struct watch *watch, const struct snapshot *snapshot)
{
	vec_each(port, &snapshot->ports)
		follow_link(watch_port(watch, port->serial), port, snapshot,
		            snapshot->monotonic_ns == watch->first_ns);
}

static double seconds_since(const struct report *report, uint64_t ns)
{
	return seconds_from_ns(excess_u64(report->later->monotonic_ns, ns));
}

static bool was_used(const struct port *port)
{
	return counter_total(&port->traffic[TX].bytes).value >= USED_FROM_BYTES ||
	       counter_total(&port->traffic[RX].bytes).value >= USED_FROM_BYTES;
}

/* Counts the port itself among `all`. */
static size_t count_active_peers(const struct watch *watch, const struct report *report,
                                 const struct port *port, size_t *all)
{
	size_t active = 0;

	*all = 0;
	vec_each(row, &report->ports) {
		if (!port_is_virtual_function(row->port) &&
		    ports_are_peers(port, row->port, watch->options)) {
			active += row->port->link.state == PORT_ACTIVE;
			++*all;
		}
	}
	return active;
}

static void hint_at_cable(const struct port *port, struct finding *finding)
{
	if (text_equal(port->link.phys_state, "LinkUp") && port_is_virtual_function(port))
		TEXT_COPY(finding->hint,
		          "the cable is up: give this virtual function its GUIDs and the link "
		          "state \"auto\" on the host, and let the subnet manager sweep");
	else if (text_equal(port->link.phys_state, "Disabled") && port->link.layer != LINK_ETHERNET)
		TEXT_COPY(finding->hint, "the port is disabled, or has no working module: see "
		                         "`dmesg`, then enable it with `ibportstate`");
	else if (port->link.layer == LINK_ETHERNET && port->link.netdev[0])
		TEXT_FORMAT(finding->hint,
		            "check `ip link show %s`, the cable and the switch's port",
		            port->link.netdev);
	else
		TEXT_COPY(finding->hint, "check the cable and the switch's port; `dmesg` and "
		                         "`iblinkinfo` may say why it is down");
}

static void judge_down(const struct watch *watch, struct report *report, const struct port *port,
                       const struct port_record *record)
{
	const struct finding_options *options = watch->options;
	const bool is_rail = port_is_rail(port, options);
	struct finding *finding =
		finding_add(&report->findings, "link-down", SEVERITY_WARNING, port);
	size_t all = 0;
	const size_t active = count_active_peers(watch, report, port, &all);

	TEXT_COPY(finding->message, "the link is down");
	if (port->link.phys_state[0])
		TEXT_APPEND(finding->message, " (%s)", port->link.phys_state);
	hint_at_cable(port, finding);
	if (record->was_active) {
		finding->severity = SEVERITY_CRITICAL;
		TEXT_APPEND(finding->message, "; it fell %.0f s ago",
		            seconds_since(report, record->last_drop_ns));
	} else if (options->rails.count && !is_rail) {
		finding->severity = SEVERITY_INFO;
		TEXT_APPEND(finding->message, "; --rails does not name it");
	} else if (was_used(port) || counter_total(&port->health[HEALTH_LINK_DOWNED]).value) {
		TEXT_APPEND(finding->message, "; its counters show that it was up before");
	} else if (most_rails(active, all, options)) {
		TEXT_APPEND(finding->message, " while %zu of %zu rails are active", active, all);
	} else if (options->rails.count) {
		TEXT_APPEND(finding->message, ", and --rails names it");
	} else if (all > 1 && !watch->filter->only.count && !watch->filter->except.count &&
	           !vec_find(other, &report->later->ports, other->link.state != PORT_DOWN)) {
		TEXT_APPEND(finding->message, ", and so is every other of the node");
	} else {
		finding->severity = SEVERITY_INFO;
		TEXT_APPEND(finding->message, " and shows no sign of use");
		TEXT_COPY(finding->hint, "nothing, if it is meant to be unplugged");
	}
}

static void judge_drops(struct report *report, const struct port *port,
                        const struct port_record *record)
{
	const struct counter *downed = &port->health[HEALTH_LINK_DOWNED];
	const bool is_down = port->link.state == PORT_DOWN;
	const uint64_t of_carrier = counter_total(&port->health[HEALTH_CARRIER_CHANGES]).value / 2;
	const uint64_t lifetime = max_u64(counter_total(downed).value,
	                                  of_carrier > CARRIER_DROPS_OF_A_BOOT ? of_carrier : 0);
	struct finding *finding = NULL;

	if (record->drops > is_down &&
	    record->back_ns + REMEMBERED_NS > report->later->monotonic_ns) {
		finding = finding_add(&report->findings, "link-flapping", SEVERITY_WARNING, port);
		finding->began_ns = record->first_drop_ns;
		finding->seen_ns = is_down ? 0 : record->back_ns;
		finding->has_ended = !is_down;
		TEXT_FORMAT(finding->message,
		            "the link dropped %" PRIu64
		            " time%s while watched, last noted %.0f s ago",
		            record->drops, record->drops == 1 ? "" : "s",
		            seconds_since(report, record->last_drop_ns));
		TEXT_COPY(finding->hint, "reseat or replace the cable and its modules; `mlxlink` "
		                         "and the switch's log give the reason for a drop");
	} else if (lifetime && !is_down) {
		finding = finding_add(&report->findings, "link-flapping", SEVERITY_INFO, port);
		finding->is_tentative = true;
		TEXT_FORMAT(finding->message,
		            "the link has dropped %s%" PRIu64
		            " time%s since its counters were reset",
		            downed->status == COUNTER_SATURATED ? "at least " : "", lifetime,
		            lifetime == 1 ? "" : "s");
		TEXT_COPY(finding->hint, "reboots and recabling count too; it matters only if "
		                         "the count goes on rising");
	}
}

static void judge_subnet(const struct watch *watch, struct report *report, const struct port *port,
                         const struct port_record *record)
{
	const struct link *link = &port->link;

	if (link->layer != LINK_INFINIBAND ||
	    (link->state != PORT_INIT && link->state != PORT_ARMED) ||
	    !text_equal(link->phys_state, "LinkUp") ||
	    text_equal(port->adapter.node_type, "RNIC") ||
	    (record->state_since_ns &&
	     report->later->monotonic_ns < record->state_since_ns + SWEEP_NS))
		return;

	const bool matters = record->was_active || port_is_rail(port, watch->options);
	struct finding *finding = finding_add(&report->findings, "no-subnet-manager",
	                                      matters ? SEVERITY_CRITICAL : SEVERITY_INFO, port);

	finding->began_ns = record->state_since_ns;
	TEXT_FORMAT(finding->message,
	            "the link is up (LinkUp) but stays in %s: no subnet manager has set it up",
	            port_state_name(link->state));
	TEXT_FORMAT(finding->hint,
	            "ask with `sminfo -C %s -P %u`; start OpenSM on one node or switch of this "
	            "fabric, or restart it if it has hung since a cable was replugged",
	            port->adapter.name, port->number);
}

/* Its parent speaks for a virtual function; without one in view, only a used one matters. */
static bool speaks_for_link(const struct watch *watch, const struct report *report,
                            const struct port *port, const struct port_record *record)
{
	if (!port_is_virtual_function(port))
		return true;
	if (vec_find(row, &report->ports,
	             !port_is_virtual_function(row->port) && port_shares_link(port, row->port)))
		return false;
	return record->process_qps || was_used(port) ||
	       (watch->options->rails.count && port_is_rail(port, watch->options));
}

void judge_links(struct watch *watch, struct report *report)
{
	vec_each(row, &report->ports) {
		const struct port *port = row->port;
		const struct port_record *record = watch_port(watch, port->serial);

		if (!speaks_for_link(watch, report, port, record))
			continue;
		if (port->link.state == PORT_DOWN)
			judge_down(watch, report, port, record);
		judge_drops(report, port, record);
		judge_subnet(watch, report, port, record);
	}
}
