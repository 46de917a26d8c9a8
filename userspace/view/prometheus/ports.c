// SPDX-License-Identifier: Apache-2.0

#include "view/prometheus/text.h"

/* One port, or one direction of it, as a family sees it. */
struct subject {
	struct family *family;
	struct labels labels;
	const struct port_series *totals;
	const struct port *port;
	enum direction way;
};

static void put_info(struct subject *of)
{
	labels_add(&of->labels, "driver", of->port->adapter.driver);
	labels_add(&of->labels, "firmware", of->port->adapter.firmware);
	labels_add(&of->labels, "link_layer", link_layer_name(of->port->link.layer));
	labels_add(&of->labels, "netdev", of->port->link.netdev);
	labels_add(&of->labels, "counter_source", counter_source_name(of->port->source));
	family_put(of->family, &of->labels, 1);
}

static void put_state(struct subject *of)
{
	_Static_assert(PORT_DOWN == 1 && PORT_ACTIVE == 4, "the numbers are InfiniBand's");
	if (of->port->link.state != PORT_UNKNOWN)
		family_put(of->family, &of->labels, of->port->link.state);
}

static void put_rate(struct subject *of)
{
	family_put_figure(of->family, &of->labels, of->port->link.bytes_per_second);
}

static void put_mtu(struct subject *of)
{
	family_put_figure(of->family, &of->labels, of->port->link.mtu);
}

static void put_stale(struct subject *of)
{
	family_put(of->family, &of->labels, of->port->stale);
}

static void put_queue_pairs(struct subject *of)
{
	family_put_figure(of->family, &of->labels, of->port->qp_count);
}

/* A saturated counter has no sample either: a flat line would say that nothing happens. */
static bool counts(const struct counter *counter)
{
	return counter->status == COUNTER_OK;
}

static void put_bytes(struct subject *of)
{
	if (counts(&of->port->traffic[of->way].bytes))
		family_put(of->family, &of->labels, of->totals->bytes[of->way]);
}

static void put_packets(struct subject *of)
{
	if (counts(&of->port->traffic[of->way].packets))
		family_put(of->family, &of->labels, of->totals->packets[of->way]);
}

static struct labels health_labels(const struct subject *of, size_t id)
{
	struct labels labels = labels_with(&of->labels, "counter", health_kinds[id].name);

	labels_add(&labels, "class", health_class_name(health_kinds[id].class));
	return labels;
}

static void put_health(struct subject *of)
{
	for (size_t id = 0; id < HEALTH_COUNT; id++) {
		if (counts(&of->port->health[id])) {
			const struct labels labels = health_labels(of, id);

			family_put(of->family, &labels, of->totals->health[id]);
		}
	}
}

static void put_saturated(struct subject *of)
{
	for (size_t id = 0; id < HEALTH_COUNT; id++) {
		if (of->port->health[id].status == COUNTER_SATURATED) {
			const struct labels labels = health_labels(of, id);

			family_put(of->family, &labels, 1);
		}
	}
}

static void put_ledger(struct subject *of, enum total_unit of_unit)
{
#define PUT(member, key, unit, part)                                                               \
	if (unit == of_unit) {                                                                     \
		const struct labels labels = labels_with(&of->labels, "part", part);               \
		family_put(of->family, &labels, of->totals->books[of->way].member);                \
	}
	PORT_TOTALS(PUT)
}

static void put_ledger_bytes(struct subject *of)
{
	put_ledger(of, UNIT_BYTES);
}

static void put_ledger_packets(struct subject *of)
{
	put_ledger(of, UNIT_PACKETS);
}

static void put_unattributed(struct subject *of)
{
	const struct books *books = &of->totals->books[of->way];

	if (counts(&of->port->traffic[of->way].bytes))
		family_put_signed(
			of->family, &of->labels,
			(int64_t)(of->totals->bytes[of->way] - books_explain(books, UNIT_BYTES)));
}

static const struct port_family {
	const char *name;
	const char *type;
	bool by_direction;
	void (*put)(struct subject *of);
	const char *help;
} port_families[] = {
	{ "port_info", "gauge", false, put_info, "What the port is." },
	{ "port_state_id", "gauge", false, put_state, "1 Down, 2 Init, 3 Armed, 4 Active." },
	{ "port_rate_bytes_per_second", "gauge", false, put_rate, "The speed of the link." },
	{ "port_mtu_bytes", "gauge", false, put_mtu, "The MTU of the port." },
	{ "port_stale", "gauge", false, put_stale, "1 while a read of the port is stuck." },
	{ "port_queue_pairs", "gauge", false, put_queue_pairs, "QPs, less the management ones." },
	{ "port_bytes_total", "counter", true, put_bytes, "Bytes on the wire, by the hardware." },
	{ "port_packets_total", "counter", true, put_packets, "Packets, by the hardware." },
	{ "port_health_total", "counter", false, put_health,
	  "The rise of each error and congestion counter." },
	{ "port_health_saturated", "gauge", false, put_saturated,
	  "1 for a counter that is stuck at its maximum." },
	{ "ledger_bytes_total", "counter", true, put_ledger_bytes,
	  "The parts of the bytes on the wire that are explained." },
	{ "ledger_packets_total", "counter", true, put_ledger_packets,
	  "The parts of the packets that are explained." },
	{ "ledger_unattributed_bytes", "gauge", true, put_unattributed,
	  "Bytes on the wire less the explained parts, since the start. It can fall." },
};

static void print_family(const struct metrics *metrics, const struct port_family *kind, FILE *out)
{
	struct family family = { out, kind->name, kind->type, kind->help, "", false };

	vec_each(series, &metrics->ports) {
		const size_t ways = kind->by_direction ? DIRECTION_COUNT : 1;

		for (enum direction way = TX; series->present && way < ways; way++) {
			struct subject subject = { &family, labels_of_port(&series->labels), series,
				                   series->present, way };

			if (kind->by_direction)
				labels_add(&subject.labels, "direction", direction_name(way));
			kind->put(&subject);
		}
	}
	family_end(&family, metrics);
}

void prometheus_print_ports(const struct metrics *metrics, FILE *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(port_families); i++)
		print_family(metrics, &port_families[i], out);
}
