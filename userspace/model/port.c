// SPDX-License-Identifier: Apache-2.0
#include "model/port.h"

#include <string.h>

#include "base/numbers.h"

const char *port_state_name(enum port_state state)
{
	static const char *const names[] = { "Unknown", "Down", "Init", "Armed", "Active" };

	return names[state];
}

const char *link_layer_name(enum link_layer layer)
{
	static const char *const names[] = { NULL, "InfiniBand", "Ethernet" };

	return names[layer];
}

const char *counter_source_name(enum counter_source source)
{
	static const char *const names[] = { NULL, "counters", "counters_ext", "hw_counters",
		                             "netdev" };

	return names[source];
}

const char *framing_name(enum framing framing)
{
	static const char *const names[] = { NULL, "InfiniBand", "RoCE v1", "RoCE v2 IPv4",
		                             "RoCE v2 IPv6" };

	return names[framing];
}

const char *port_role_name(enum port_role role)
{
	static const char *const names[] = { "network", "plane", "uplink", "management" };

	return names[role];
}

static bool never_answered(const struct counter *counter)
{
	return counter->status == COUNTER_UNREADABLE && !counter->read_in;
}

/* A management function's firmware refuses its error counters, and it carries next to nothing. */
enum port_role port_role(const struct port *port)
{
	const uint64_t most_bytes = 10000000000;
	const struct counter *sent = &port->traffic[TX].bytes;

	if (port->link.role)
		return port->link.role;
	if (never_answered(sent) && !port->traffic[RX].bytes.read_in)
		return ROLE_MANAGEMENT;
	return port->link.layer == LINK_INFINIBAND && sent->total < most_bytes &&
	                       never_answered(&port->health[HEALTH_SYMBOL_ERROR]) &&
	                       never_answered(&port->health[HEALTH_LINK_DOWNED])
	               ? ROLE_MANAGEMENT
	               : ROLE_NETWORK;
}

bool link_repeats_traffic(const struct link *link)
{
	return link->role == ROLE_PLANE || link->role == ROLE_UPLINK;
}

int port_order(const char *device_a, uint32_t port_a, const char *device_b, uint32_t port_b)
{
	const int by_name = strverscmp(device_a, device_b);

	return by_name ? by_name : compare_u64(port_a, port_b);
}

void books_add(struct books *to, const struct books *from)
{
#define ADD(member, key, unit, part) to->member += from->member;
	PORT_TOTALS(ADD)
}

struct books books_since(const struct books *earlier, const struct books *later)
{
#define SINCE(member, key, unit, part) .member = excess_u64(later->member, earlier->member),
	return (struct books){ PORT_TOTALS(SINCE) };
}

uint64_t books_explain(const struct books *books, enum total_unit of_unit)
{
	uint64_t sum = 0;

#define EXPLAIN(member, key, unit, part) sum += unit == of_unit ? books->member : 0;
	PORT_TOTALS(EXPLAIN)
	return sum;
}
