// SPDX-License-Identifier: Apache-2.0
#include "view/text/host.h"

#include "base/text.h"
#include "model/host_topology.h"

enum {
	VALUE_SIZE = 512
};

static void print_field(const struct host_text *text, const char *label, const char *value)
{
	char heading[32];
	char printable[VALUE_SIZE * 4];

	if (!value[0])
		return;
	TEXT_FORMAT(heading, "%s:", label);
	fprintf(text->out, "%*s%-*s %s\n", text->indent, "", text->label_width, heading,
	        text_printable(printable, sizeof(printable), value, text->ascii));
}

static void print_link(const struct host_text *text, const struct pci_function *function)
{
	char link[PCIE_LINK_TEXT_SIZE];
	char max_link[PCIE_LINK_TEXT_SIZE];
	char value[VALUE_SIZE];

	TEXT_COPY(value, pcie_link_format(function->link, link));
	pcie_link_format(function->max_link, max_link);
	if (link[0] && max_link[0] && !text_equal(link, max_link))
		TEXT_APPEND(value, " (capable of %s)", max_link);
	print_field(text, "PCIe link", value);
}

static void print_gpus(const struct host_text *text, const struct host_facts *facts,
                       const struct pci_function *adapter)
{
	static const char *const distances[] = { "same PCIe switch", "through PCIe switches",
		                                 "same host bridge", "same NUMA node",
		                                 "across the system" };
	struct nearest_gpus nearest = nearest_gpus_of(facts, adapter);
	char value[VALUE_SIZE] = "";

	vec_each(gpu, &nearest.gpus)
		TEXT_APPEND(value, "%s ", (*gpu)->address);
	if (value[0])
		TEXT_APPEND(value, "(%s)", distances[nearest.distance]);
	print_field(text, "Nearest GPUs", value);
	vec_free(&nearest.gpus);
}

void host_text_adapter(const struct host_text *text, const struct report *report,
                       const struct port *port)
{
	const struct pci_function *function = host_port_function(report->later->host, port->serial);
	char node[16] = "";

	if (!function) {
		print_field(text, "PCI address", port->adapter.pci_address);
		return;
	}
	if (function->has_numa_node)
		TEXT_FORMAT(node, "%u", function->numa_node);
	print_field(text, "PCI address", function->address);
	print_link(text, function);
	print_field(text, "NUMA node", node);
	print_field(text, "IOMMU", function->iommu);
	print_gpus(text, report->later->host, function);
}

void host_text_port(const struct host_text *text, const struct report *report,
                    const struct port *port)
{
	const struct host_port *facts = host_port_find(report->later->host, port->serial);
	char value[VALUE_SIZE];
	char label[16];

	TEXT_COPY(value, port->link.netdev);
	if (facts && facts->interface_mtu)
		TEXT_APPEND(value, ", MTU %u", facts->interface_mtu);
	if (facts && facts->ipoib_mode != IPOIB_NONE)
		TEXT_APPEND(value, ", %s mode", ipoib_mode_name(facts->ipoib_mode));
	print_field(text, "Interface", value);
	if (!facts)
		return;
	print_field(text, "Partition keys", facts->pkeys);
	vec_each(gid, &report->later->host->gids) {
		if (gid->port_serial != port->serial)
			continue;
		TEXT_FORMAT(label, "GID %u", gid->index);
		TEXT_COPY(value, gid->address);
		if (gid->roce_version)
			TEXT_APPEND(value, " (%s%s%s)", gid_kind(gid), gid->netdev[0] ? ", " : "",
			            gid->netdev);
		print_field(text, label, value);
	}
}

/* Checks that failed for one reason share a line. */
void host_text_unchecked(const struct host_text *text, const struct report *report)
{
	host_gap_list gaps;
	char line[VALUE_SIZE];
	char printable[VALUE_SIZE * 4];

	vec_copy(&gaps, &report->unchecked);
	if (gaps.count)
		fputs("\nNot checked\n", text->out);
	vec_each(gap, &gaps) {
		if (!gap->finding_id[0])
			continue;
		TEXT_COPY(line, gap->finding_id);
		for (struct host_gap *same = gap + 1; same < gaps.items + gaps.count; same++) {
			if (same->finding_id[0] && text_equal(same->reason, gap->reason)) {
				TEXT_APPEND(line, ", %s", same->finding_id);
				same->finding_id[0] = '\0';
			}
		}
		TEXT_APPEND(line, ": %s", gap->reason);
		fprintf(text->out, "  %s\n",
		        text_printable(printable, sizeof(printable), line, text->ascii));
	}
	vec_free(&gaps);
}
