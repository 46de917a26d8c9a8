// SPDX-License-Identifier: Apache-2.0
#include "diagnose/peers.h"

#include "base/text.h"
#include "model/port_filter.h"

enum {
	PERMISSIVE_LID = 0xffff,
	RAILS_IN_A_SET = 8,
};

bool port_is_virtual_function(const struct port *port)
{
	return port->adapter.physical_function[0] != '\0';
}

bool port_is_bond(const struct port *port)
{
	return strstr(port->adapter.name, "bond") || text_starts_with(port->link.netdev, "bond");
}

bool port_carries_jobs(const struct port *port)
{
	const enum port_role role = port_role(port);

	return role != ROLE_MANAGEMENT && role != ROLE_PLANE;
}

bool port_is_rail(const struct port *port, const struct finding_options *options)
{
	vec_each(pattern, &options->rails) {
		if (port_pattern_matches(*pattern, port->adapter.name, port->number))
			return port_carries_jobs(port);
	}
	return !options->rails.count && port_carries_jobs(port);
}

static bool differ(const char *a, const char *b)
{
	return a[0] && b[0] && !text_equal(a, b);
}

/* A port that is not active keeps the values of an earlier life, or the defaults. */
static bool knows_subnet(const struct link *link)
{
	return link->layer == LINK_INFINIBAND && link->state == PORT_ACTIVE && link->sm_lid.known &&
	       link->sm_lid.value && link->sm_lid.value != PERMISSIVE_LID;
}

static bool share_network(const struct link *a, const struct link *b)
{
	if (a->layer != LINK_UNKNOWN && b->layer != LINK_UNKNOWN && a->layer != b->layer)
		return false;
	return !knows_subnet(a) || !knows_subnet(b) ||
	       (a->sm_lid.value == b->sm_lid.value && !differ(a->subnet_prefix, b->subnet_prefix));
}

static bool share_type(const struct adapter *a, const struct adapter *b)
{
	return !differ(a->board_id, b->board_id) && !differ(a->hca_type, b->hca_type) &&
	       !differ(a->driver, b->driver);
}

bool ports_are_peers(const struct port *a, const struct port *b,
                     const struct finding_options *options)
{
	if (a->link.role == ROLE_PLANE)
		return b->link.role == ROLE_PLANE && text_equal(a->adapter.name, b->adapter.name);
	if (!port_is_rail(a, options) || !port_is_rail(b, options))
		return false;
	return options->rails.count ||
	       (share_network(&a->link, &b->link) && share_type(&a->adapter, &b->adapter) &&
	        port_is_bond(a) == port_is_bond(b));
}

bool port_shares_link(const struct port *function, const struct port *other)
{
	const char *parent = function->adapter.physical_function;

	return parent[0] && function->number == other->number &&
	       (text_equal(parent, other->adapter.pci_address) ||
	        text_equal(parent, other->adapter.physical_function));
}

bool link_rates_differ(const struct link *a, const struct link *b)
{
	return a->bytes_per_second.known && b->bytes_per_second.known &&
	       a->bytes_per_second.value != b->bytes_per_second.value;
}

bool is_full_set(size_t rails)
{
	return rails && rails % RAILS_IN_A_SET == 0;
}

bool most_rails(size_t alike, size_t all, const struct finding_options *options)
{
	return 2 * alike > all && (options->rails.count || !is_full_set(alike));
}
