// SPDX-License-Identifier: Apache-2.0
#include "collect/port/evidence.h"

#include "base/numbers.h"
#include "base/text.h"

/* The ports that fall short, with the reason of the first in natural order. */
struct shortfall {
	const struct port_reading *first;
	char reason[200];
	size_t count;
	size_t blind_count; /* those among them that give nothing at all */
};

static void add(struct shortfall *shortfall, const struct port_reading *port, const char *reason,
                bool blind)
{
	const struct port_reading *first = shortfall->first;

	shortfall->count++;
	shortfall->blind_count += blind;
	if (first &&
	    port_order(first->adapter.name, first->number, port->adapter.name, port->number) < 0)
		return;
	shortfall->first = port;
	TEXT_COPY(shortfall->reason, reason);
}

static void conclude(struct evidence *evidence, const struct shortfall *shortfall,
                     size_t port_count)
{
	char others[32] = "";

	if (!port_count) {
		evidence_set(evidence, EVIDENCE_OFF, "there is no RDMA port");
		return;
	}
	evidence->state = EVIDENCE_ON;
	if (!shortfall->first)
		return;
	if (shortfall->count > 1)
		TEXT_FORMAT(others, " (and %zu more)", shortfall->count - 1);
	evidence_set(evidence,
	             shortfall->blind_count == port_count ? EVIDENCE_OFF : EVIDENCE_PARTIAL,
	             "%s/%u%s: %s", shortfall->first->adapter.name, shortfall->first->number,
	             others, shortfall->reason);
}

void judge_counter_evidence(struct observation *observation)
{
	struct shortfall shortfall = { 0 };

	vec_each(port, &observation->ports) {
		if (port->stale)
			add(&shortfall, port, "a read is stuck, so its figures are stale", false);
		else if (port->counter_note[0] && !link_repeats_traffic(&port->link))
			add(&shortfall, port, port->counter_note,
			    port->traffic[TX].bytes.status != COUNTER_OK &&
			            port->traffic[RX].bytes.status != COUNTER_OK);
	}
	conclude(&observation->evidence[EVIDENCE_COUNTERS], &shortfall, observation->ports.count);
}

void judge_psn_evidence(struct observation *observation, int netlink_error)
{
	struct evidence *evidence = &observation->evidence[EVIDENCE_PSN];
	struct shortfall shortfall = { 0 };
	char coarse[160];

	vec_each(port, &observation->ports) {
		if (!port->adapter.index.known) {
			add(&shortfall, port, "RDMA netlink does not list it", true);
		} else if (port->psns_dead) {
			add(&shortfall, port, "its driver does not report live PSNs", true);
		} else if (port->psn_period_ns.known) {
			TEXT_FORMAT(coarse,
			            "--qp-rate reaches every QP only in %.1f s, so estimates are "
			            "coarser; raise it for finer ones",
			            seconds_from_ns(port->psn_period_ns.value));
			add(&shortfall, port, coarse, false);
		} else if (port->qp_dump_fails) {
			add(&shortfall, port,
			    "the driver refuses a QP query, so QPs are found one by one and some "
			    "may "
			    "be missing",
			    false);
		}
	}
	conclude(evidence, &shortfall, observation->ports.count);
	if (netlink_error && observation->ports.count && evidence->state == EVIDENCE_OFF)
		evidence_set(evidence, EVIDENCE_OFF,
		             "RDMA netlink cannot be used (%s); allow AF_NETLINK sockets",
		             strerror(netlink_error));
}
