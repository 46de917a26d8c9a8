// SPDX-License-Identifier: Apache-2.0
#include "model/host.h"

#include <arpa/inet.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

struct host_facts *host_facts_new(void)
{
	struct host_facts *facts = must_calloc(1, sizeof(*facts));

	atomic_init(&facts->references, 1);
	return facts;
}

struct host_facts *host_facts_copy(const struct host_facts *facts)
{
	struct host_facts *copy = host_facts_new();

	memcpy(&copy->system, &facts->system, sizeof(copy->system));
	vec_copy(&copy->functions, &facts->functions);
	vec_copy(&copy->ports, &facts->ports);
	vec_copy(&copy->gids, &facts->gids);
	vec_copy(&copy->members, &facts->members);
	vec_copy(&copy->gid_uses, &facts->gid_uses);
	vec_copy(&copy->processes, &facts->processes);
	vec_copy(&copy->gaps, &facts->gaps);
	return copy;
}

struct host_facts *host_facts_retain(struct host_facts *facts)
{
	if (facts)
		atomic_fetch_add(&facts->references, 1);
	return facts;
}

void host_facts_release(struct host_facts *facts)
{
	if (!facts || atomic_fetch_sub(&facts->references, 1) != 1)
		return;
	vec_free(&facts->functions);
	vec_free(&facts->ports);
	vec_free(&facts->gids);
	vec_free(&facts->members);
	vec_free(&facts->gid_uses);
	vec_free(&facts->processes);
	vec_free(&facts->gaps);
	free(facts);
}

static bool same_bytes(const void *a, const void *b, size_t size)
{
	return !size || memcmp(a, b, size) == 0;
}

/* Items start zeroed. Should padding differ all the same, that only costs a needless copy. */
bool host_facts_equal(const struct host_facts *a, const struct host_facts *b)
{
#define SAME(list)                                                                                 \
	(a->list.count == b->list.count &&                                                         \
	 same_bytes(a->list.items, b->list.items, a->list.count * sizeof(*a->list.items)))
	return same_bytes(&a->system, &b->system, sizeof(a->system)) && SAME(functions) &&
	       SAME(ports) && SAME(gids) && SAME(members) && SAME(gid_uses) && SAME(processes) &&
	       SAME(gaps);
#undef SAME
}

const struct host_port *host_port_find(const struct host_facts *facts, uint32_t serial)
{
	if (!facts)
		return NULL;
	return vec_find(port, &facts->ports, port->serial == serial);
}

const struct pci_function *host_function_find(const struct host_facts *facts, const char *address)
{
	if (!facts || !address[0])
		return NULL;
	return vec_find(function, &facts->functions, text_equal(function->address, address));
}

const struct pci_function *host_port_function(const struct host_facts *facts, uint32_t serial)
{
	const struct host_port *port = host_port_find(facts, serial);

	return port ? host_function_find(facts, port->pci_address) : NULL;
}

void host_gap_add(host_gap_list *gaps, const char *finding_id, const char *format, ...)
{
	struct host_gap gap = { 0 };
	va_list arguments;

	TEXT_COPY(gap.finding_id, finding_id);
	va_start(arguments, format);
	vsnprintf(gap.reason, sizeof(gap.reason), format, arguments);
	va_end(arguments);
	if (vec_find(known, gaps,
	             text_equal(known->finding_id, gap.finding_id) &&
	                     text_equal(known->reason, gap.reason)))
		return;
	*vec_push(gaps) = gap;
}

const char *ipoib_mode_name(enum ipoib_mode mode)
{
	static const char *const names[IPOIB_MODE_COUNT] = { NULL, "datagram", "connected" };

	return names[mode];
}

bool port_is_roce(const struct adapter *adapter, const struct link *link)
{
	return link->layer == LINK_ETHERNET && !text_equal(adapter->node_type, "RNIC");
}

bool gid_normalise(const char *text, char address[ADDRESS_SIZE])
{
	uint8_t bytes[16] = { [10] = 0xff, [11] = 0xff };

	return (inet_pton(AF_INET, text, bytes + 12) == 1 ||
	        inet_pton(AF_INET6, text, bytes) == 1) &&
	       inet_ntop(AF_INET6, bytes, address, ADDRESS_SIZE);
}

bool gid_is_ipv4(const struct host_gid *gid)
{
	return text_starts_with(gid->address, "::ffff:") && strchr(gid->address, '.');
}

bool gid_is_link_local(const struct host_gid *gid)
{
	return text_starts_with(gid->address, "fe80:") ||
	       text_starts_with(gid->address, "::ffff:169.254.");
}

bool gid_is_routable(const struct host_gid *gid)
{
	return gid->roce_version == 2 && !gid_is_link_local(gid);
}

const struct host_gid *host_routable_gid(const struct host_facts *facts, uint32_t serial,
                                         const char *netdev)
{
	const struct host_gid *best = NULL;
	int best_score = -1;

	vec_each(gid, &facts->gids) {
		if (gid->port_serial != serial || !gid_is_routable(gid))
			continue;

		const int score = 2 * text_equal(gid->netdev, netdev) + gid_is_ipv4(gid);

		if (score > best_score) {
			best = gid;
			best_score = score;
		}
	}
	return best;
}

bool host_port_is_ipv6_only(const struct host_facts *facts, uint32_t serial)
{
	const struct host_gid *best = facts ? host_routable_gid(facts, serial, "") : NULL;

	return best && !gid_is_ipv4(best);
}

const char *gid_kind(const struct host_gid *gid)
{
	const bool v2 = gid->roce_version == 2;

	if (!gid->roce_version)
		return "not RoCE";
	if (gid_is_link_local(gid))
		return v2 ? "RoCE v2 link-local" : "RoCE v1 link-local";
	if (gid_is_ipv4(gid))
		return v2 ? "RoCE v2 IPv4" : "RoCE v1 IPv4";
	return v2 ? "RoCE v2 IPv6" : "RoCE v1 IPv6";
}

const struct host_gid *host_gid_find(const struct host_facts *facts, const struct gid_use *use)
{
	char address[ADDRESS_SIZE];
	const bool has_address = gid_normalise(use->gid, address);

	return vec_find(entry, &facts->gids,
	                entry->port_serial == use->port_serial &&
	                        (!use->index.known || entry->index == use->index.value) &&
	                        (!has_address || text_equal(entry->address, address)));
}
