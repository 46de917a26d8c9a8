// SPDX-License-Identifier: Apache-2.0
#include "model/host_topology.h"

#include "base/text.h"

/* Two functions under one switch: both downstream ports and the upstream port. */
enum {
	BRIDGES_OF_ONE_SWITCH = 3
};

struct pci_path pci_path_of(const struct host_facts *facts, const struct pci_function *function)
{
	struct pci_path path = { 0 };

	while (function && path.count < MAX_PCI_DEPTH) {
		path.steps[path.count++] = function;
		function = host_function_find(facts, function->parent);
	}
	return path;
}

static void add_bridges(struct pci_path *to, const struct pci_path *from, size_t end)
{
	for (size_t i = 1; i < end && to->count < MAX_PCI_DEPTH; i++)
		to->steps[to->count++] = from->steps[i];
}

void pci_bridges_between(const struct host_facts *facts, const struct pci_function *a,
                         const struct pci_function *b, struct pci_path *between)
{
	const struct pci_path above_a = pci_path_of(facts, a);
	const struct pci_path above_b = pci_path_of(facts, b);

	between->count = 0;
	for (size_t i = 1; i < above_a.count; i++) {
		for (size_t j = 1; j < above_b.count; j++) {
			if (above_a.steps[i] != above_b.steps[j])
				continue;
			add_bridges(between, &above_a, i + 1);
			add_bridges(between, &above_b, j);
			return;
		}
	}
}

static enum pci_distance distance_between(const struct pci_function *a,
                                          const struct pci_function *b, size_t bridges)
{
	if (bridges)
		return bridges <= BRIDGES_OF_ONE_SWITCH ? DISTANCE_SWITCH : DISTANCE_SWITCHES;
	if (a->host_bridge[0] && text_equal(a->host_bridge, b->host_bridge))
		return DISTANCE_HOST_BRIDGE;
	if (a->has_numa_node && b->has_numa_node && a->numa_node == b->numa_node)
		return DISTANCE_NUMA_NODE;
	return DISTANCE_SYSTEM;
}

const struct pci_function *pci_partner_of(const struct host_facts *facts,
                                          const struct pci_function *function)
{
	const enum pci_role wanted =
		function->role == PCI_DATA_DIRECT ? PCI_ADAPTER : PCI_DATA_DIRECT;

	if (!function->chip[0])
		return NULL;
	return vec_find(other, &facts->functions,
	                other->role == wanted && text_equal(other->chip, function->chip));
}

struct nearest_gpus nearest_gpus_of(const struct host_facts *facts,
                                    const struct pci_function *adapter)
{
	struct nearest_gpus nearest = { .distance = DISTANCE_SYSTEM };
	size_t best = SIZE_MAX;

	if (adapter->role == PCI_ADAPTER)
		adapter = pci_partner_of(facts, adapter) ?: adapter;
	vec_each(gpu, &facts->functions) {
		struct pci_path between;

		if (gpu->role != PCI_GPU)
			continue;
		pci_bridges_between(facts, adapter, gpu, &between);

		const enum pci_distance distance = distance_between(adapter, gpu, between.count);
		const size_t score = (size_t)distance * (MAX_PCI_DEPTH + 1) + between.count;

		if (score < best) {
			best = score;
			nearest.distance = distance;
			nearest.gpus.count = 0;
		}
		if (score == best)
			*vec_push(&nearest.gpus) = gpu;
	}
	return nearest;
}

const char *pci_distance_name(enum pci_distance distance)
{
	static const char *const names[] = { "switch", "switches", "host-bridge", "numa-node",
		                             "system" };

	return names[distance];
}

bool pcie_link_is_known(struct pcie_link link)
{
	return link.megatransfers && link.lanes;
}

double pcie_link_bits_per_second(struct pcie_link link)
{
	double coding = 242.0 / 256; /* the flits of PCIe 6 */

	if (link.megatransfers <= 5000)
		coding = 8.0 / 10;
	else if (link.megatransfers <= 32000)
		coding = 128.0 / 130;
	return link.megatransfers * 1e6 * link.lanes * coding;
}

const char *pcie_link_format(struct pcie_link link, char text[PCIE_LINK_TEXT_SIZE])
{
	text[0] = '\0';
	if (pcie_link_is_known(link))
		text_format(text, PCIE_LINK_TEXT_SIZE, "%g GT/s x%u", link.megatransfers / 1000.0,
		            link.lanes);
	return text;
}
