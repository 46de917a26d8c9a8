// SPDX-License-Identifier: Apache-2.0
#include "view/json/host.h"

#include "base/text.h"
#include "model/bond.h"
#include "model/host_topology.h"

static void put_answer(struct json_writer *json, const char *key, enum answer answer)
{
	if (answer == ANSWER_UNKNOWN)
		json_put_null(json, key);
	else
		json_put_bool(json, key, answer == ANSWER_YES);
}

static void put_gpus(struct json_writer *json, const struct host_facts *facts,
                     const struct pci_function *adapter)
{
	struct nearest_gpus nearest = nearest_gpus_of(facts, adapter);

	json_begin_array(json, "nearest_gpus");
	vec_each(gpu, &nearest.gpus)
		json_put_string(json, NULL, (*gpu)->address);
	json_end_array(json);
	json_put_text(json, "gpu_distance",
	              nearest.gpus.count ? pci_distance_name(nearest.distance) : NULL);
	vec_free(&nearest.gpus);
}

void host_json_adapter(struct json_writer *json, const struct report *report,
                       const struct port *port)
{
	const struct host_facts *facts = report->later->host;
	const struct pci_function *function = host_port_function(facts, port->serial);
	char link[PCIE_LINK_TEXT_SIZE];

	if (!function) {
		json_put_null(json, "pci");
		return;
	}
	json_begin_object(json, "pci");
	json_put_string(json, "address", function->address);
	json_put_text(json, "link", pcie_link_format(function->link, link));
	json_put_text(json, "max_link", pcie_link_format(function->max_link, link));
	json_put_figure(json, "link_bytes_per_second",
	                (struct figure){ (uint64_t)(pcie_link_bits_per_second(function->link) / 8),
	                                 pcie_link_is_known(function->link) });
	json_put_figure(json, "numa_node",
	                (struct figure){ function->numa_node, function->has_numa_node });
	json_put_text(json, "iommu", function->iommu);
	put_gpus(json, facts, function);
	json_end_object(json);
}

static void put_gids(struct json_writer *json, const struct host_facts *facts, uint32_t serial)
{
	char layout[1024] = "";

	json_begin_array(json, "gids");
	vec_each(gid, &facts->gids) {
		if (gid->port_serial != serial)
			continue;
		json_begin_object(json, NULL);
		json_put_u64(json, "index", gid->index);
		json_put_string(json, "gid", gid->address);
		json_put_nonzero(json, "roce_version", gid->roce_version);
		json_put_text(json, "interface", gid->netdev);
		json_end_object(json);
		TEXT_APPEND(layout, "%s%u: %s", layout[0] ? ", " : "", gid->index, gid_kind(gid));
	}
	json_end_array(json);
	json_put_text(json, "gid_layout", layout);
}

static void put_members(struct json_writer *json, const struct report *report,
                        const struct port_report *row)
{
	const struct host_facts *facts = report->later->host;

	if (!facts ||
	    !vec_find(member, &facts->members, member->port_serial == row->port->serial)) {
		json_put_null(json, "bond_members");
		return;
	}
	json_begin_array(json, "bond_members");
	vec_each(member, &facts->members) {
		if (member->port_serial != row->port->serial)
			continue;

		const struct member_change change = member_change(report, row, member);

		json_begin_object(json, NULL);
		json_put_string(json, "interface", member->name);
		json_put_bool(json, "up", member->is_up);
		json_put_bool(json, "active", member->is_active);
		json_put_nonzero(json, "rate_bytes_per_second",
		                 member->megabits * UINT64_C(125000));
		json_put_figure(json, "rx_bytes_per_second", change.bytes_per_second[RX]);
		json_put_figure(json, "tx_bytes_per_second", change.bytes_per_second[TX]);
		json_end_object(json);
	}
	json_end_array(json);
}

void host_json_port(struct json_writer *json, const struct report *report,
                    const struct port_report *row)
{
	const struct port *port = row->port;
	static const struct host_port unread;
	const struct host_port *found = host_port_find(report->later->host, port->serial);
	const struct host_port *facts = found ? found : &unread;

	json_put_nonzero(json, "interface_mtu", facts->interface_mtu);
	json_put_text(json, "ipoib_mode", ipoib_mode_name(facts->ipoib_mode));
	json_put_text(json, "pkeys", facts->pkeys);
	put_members(json, report, row);
	if (facts->gids_known) {
		put_gids(json, report->later->host, port->serial);
	} else {
		json_put_null(json, "gids");
		json_put_null(json, "gid_layout");
	}
}

void host_json_report(struct json_writer *json, const struct report *report)
{
	const struct host_facts *facts = report->later->host;

	if (!facts) {
		json_put_null(json, "host");
		return;
	}
	json_begin_object(json, "host");
	json_put_bool(json, "virtual_machine", facts->system.virtual_machine);
	json_begin_array(json, "gpus");
	vec_each(function, &facts->functions) {
		if (function->role == PCI_GPU)
			json_put_string(json, NULL, function->address);
	}
	json_end_array(json);
	put_answer(json, "gpu_peer_memory", facts->system.peer_memory);
	put_answer(json, "gpu_dma_buf", facts->system.dma_buf);
	json_begin_array(json, "unchecked");
	vec_each(gap, &report->unchecked) {
		json_begin_object(json, NULL);
		json_put_string(json, "id", gap->finding_id);
		json_put_string(json, "reason", gap->reason);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}
