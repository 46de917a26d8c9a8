// SPDX-License-Identifier: Apache-2.0
#include "fleet/sample.h"

#include <inttypes.h>

#include "base/text.h"
#include "diagnose/peers.h"
#include "diagnose/review.h"

static int samples_in_order(const void *left, const void *right)
{
	const struct port *a = &((const struct port_sample *)left)->port;
	const struct port *b = &((const struct port_sample *)right)->port;

	return port_order(a->adapter.name, a->number, b->adapter.name, b->number);
}

static void narrow_sample(struct node_sample *sample, const struct port_filter *filter)
{
	for (size_t i = sample->ports.count; i-- > 0;) {
		const struct port *port = &sample->ports.items[i].port;

		if (!port_filter_takes(filter, port->adapter.name, port->number))
			vec_remove(&sample->ports, i);
	}
	vec_sort(&sample->ports, samples_in_order);
	for (size_t i = sample->findings.count; i-- > 0;) {
		const struct finding *finding = &sample->findings.items[i];

		if (finding->device[0] &&
		    !port_filter_takes(filter, finding->device, finding->port))
			vec_remove(&sample->findings, i);
	}
}

/* The rail that a port's traffic counts for: its parent, its first sibling, or itself. */
static struct port_sample *carrier_of(const struct node_sample *sample,
                                      struct port_sample *function,
                                      const struct finding_options *options)
{
	struct port_sample *sibling = NULL;

	if (!port_is_virtual_function(&function->port))
		return function;
	vec_each(other, &sample->ports) {
		if (!port_shares_link(&function->port, &other->port) ||
		    !port_is_rail(&other->port, options))
			continue;
		if (!port_is_virtual_function(&other->port))
			return other;
		if (!sibling && other->port.link.state == PORT_ACTIVE)
			sibling = other;
	}
	return sibling;
}

static uint32_t network_of(const struct node_sample *sample, const struct port *port,
                           const struct finding_options *options)
{
	uint32_t first = 0;

	for (; &sample->ports.items[first].port != port; first++) {
		const struct port *other = &sample->ports.items[first].port;

		if (other->link.state == PORT_ACTIVE && ports_are_peers(port, other, options))
			break;
	}
	return first;
}

static void take_settings(struct fleet *fleet, struct fleet_rail *rail,
                          const struct port_sample *sample)
{
	const struct link *link = &sample->port.link;
	char mtu[24] = "";
	char manager[24] = "";

	rail->settings[SETTING_BOARD] = fleet_text(fleet, sample->port.adapter.board_id);
	rail->settings[SETTING_LINK_LAYER] = fleet_text(fleet, link_layer_name(link->layer));
	rail->settings[SETTING_IOMMU] = sample->iommu;
	rail->settings[SETTING_FIRMWARE] = fleet_text(fleet, sample->port.adapter.firmware);
	rail->settings[SETTING_PCIE_LINK] = sample->pcie_link;
	/* A port that is down reports placeholders. */
	if (link->state != PORT_ACTIVE)
		return;
	if (link->mtu.known)
		TEXT_FORMAT(mtu, "%" PRIu64, link->mtu.value);
	if (link->layer == LINK_INFINIBAND && link->sm_lid.value)
		TEXT_FORMAT(manager, "LID %" PRIu64, link->sm_lid.value);
	rail->settings[SETTING_SUBNET_MANAGER] = fleet_text(fleet, manager);
	rail->settings[SETTING_PKEY] = sample->first_pkey;
	rail->settings[SETTING_MTU] = fleet_text(fleet, mtu);
	rail->settings[SETTING_RATE] = fleet_text(fleet, link->rate);
	rail->settings[SETTING_GID_LAYOUT] = sample->gid_layout;
}

static void add_sums(struct rail_sums *sums, const struct node_sample *sample,
                     const struct port_sample *of)
{
	const struct site_port *health = vec_find(
		port, &sample->site.ports,
		port->number == of->port.number && text_equal(port->device, of->port.adapter.name));

	for (enum operation op = 0; op < OP_COUNT; op++) {
		sums->latency_ns[op] += of->sums.latency_ns[op];
		sums->timed[op] += of->sums.timed[op];
	}
	for (enum health_class class = 0; health && class < HEALTH_CLASS_COUNT; class ++) {
		sums->rises[class] += health->rises[class];
		sums->knows |= (uint32_t)health->knows[class] << class;
	}
}

static struct fleet_rail rail_from(struct fleet *fleet, const struct fleet_node *node,
                                   const struct node_sample *sample, const struct port_sample *of)
{
	const struct finding_options *options = &fleet->options->findings;
	const struct port *port = &of->port;
	struct fleet_rail rail = {
		.device = fleet_text(fleet, port->adapter.name),
		.address = fleet_text(fleet, port->adapter.pci_address),
		.port = port->number,
		.network = network_of(sample, port, options),
		.state = port->link.state,
		.may_be_spare = port_is_virtual_function(port) && !options->rails.count,
		.link_rate = port->link.bytes_per_second.value,
		.floor = busy_floor(port),
	};

	take_settings(fleet, &rail, of);
	vec_each(earlier, &node->rails) {
		if (earlier->device == rail.device && earlier->port == rail.port) {
			memcpy(rail.bytes, earlier->bytes, sizeof(rail.bytes));
			rail.seconds = earlier->seconds;
			rail.sums = earlier->sums;
		}
	}
	add_sums(&rail.sums, sample, of);
	if (of->has_rates) {
		for (size_t way = 0; way < DIRECTION_COUNT; way++)
			rail.bytes[way] += of->rates[way] * sample->seconds;
		rail.seconds += sample->seconds;
	}
	return rail;
}

static void take_rails(struct fleet *fleet, struct fleet_node *node, struct node_sample *sample)
{
	const struct finding_options *options = &fleet->options->findings;
	__typeof__(node->rails) rails = { 0 };

	vec_each(port, &sample->ports) {
		struct port_sample *carrier = carrier_of(sample, port, options);

		for (size_t way = 0; carrier && carrier != port && way < DIRECTION_COUNT; way++)
			carrier->rates[way] += port->rates[way];
	}
	vec_each(port, &sample->ports) {
		if (port_is_rail(&port->port, options) && carrier_of(sample, port, options) == port)
			*vec_push(&rails) = rail_from(fleet, node, sample, port);
	}
	vec_free(&node->rails);
	node->rails = rails;
}

/* Virtual functions come and go with pods, so they count only where there is nothing else. */
static uint32_t count_adapters(const struct node_sample *sample)
{
	uint32_t counts[2] = { 0 };
	const char *previous = "";

	vec_each(entry, &sample->ports) {
		if (!text_equal(previous, entry->port.adapter.name) &&
		    entry->port.link.role != ROLE_PLANE)
			counts[port_is_virtual_function(&entry->port)]++;
		previous = entry->port.adapter.name;
	}
	return counts[false] ? counts[false] : counts[true];
}

static bool has_like(const finding_list *findings, const struct finding *finding)
{
	return vec_find(known, findings,
	                text_equal(known->id, finding->id) && known->port == finding->port &&
	                        text_equal(known->device, finding->device));
}

static void hold_to_expectation(const struct finding_options *options, struct node_sample *sample)
{
	struct report report = { 0 };

	vec_each(entry, &sample->ports)
		vec_push(&report.ports)->port = &entry->port;
	judge_speeds(options, &report);
	vec_each(finding, &report.findings) {
		if (finding->severity > SEVERITY_INFO && !has_like(&sample->findings, finding))
			*vec_push(&sample->findings) = *finding;
	}
	vec_free(&report.ports);
	vec_free(&report.findings);
}

void fleet_add_sample(struct fleet *fleet, struct fleet_node *node, struct node_sample *sample)
{
	narrow_sample(sample, &fleet->options->ports);
	if (fleet->options->findings.expected_rails)
		hold_to_expectation(&fleet->options->findings, sample);
	take_rails(fleet, node, sample);
	node->hostname = sample->hostname;
	node->job = sample->job ? sample->job : node->job;
	node->adapter_count = count_adapters(sample);
	node->seconds += sample->seconds;
	node->report_count++;
	vec_free(&node->findings);
	vec_copy(&node->findings, &sample->findings);
	site_free(&node->site);
	node->site = sample->site;
	sample->site = (struct site){ 0 };
	vec_keep(port, &node->site.ports,
	         port_filter_takes(&fleet->options->ports, port->device, port->number));
}

void node_sample_free(struct node_sample *sample)
{
	vec_free(&sample->ports);
	vec_free(&sample->findings);
	site_free(&sample->site);
}
