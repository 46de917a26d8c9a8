// SPDX-License-Identifier: Apache-2.0
#include <inttypes.h>

#include "base/numbers.h"
#include "base/text.h"
#include "diagnose/host/checks.h"
#include "diagnose/peers.h"
#include "model/host_topology.h"

enum {
	HARMFUL_CORRECTED_RUN = 20,
	NOTABLE_CORRECTED_TOTAL = 1000,
};

/* Packet headers take a seventh to a fifth of a link, so at this share it is about full. */
static const double FULL_FROM = 0.7;

#define ERRORS_REMEMBERED_NS (60 * NS_PER_SECOND)

/* One physical link. Both of its ends report it, each with its own maximum. */
struct hop {
	const struct pci_function *lower;
	struct pcie_link trained;
	struct pcie_link possible; /* what both ends can do */
};

static uint32_t lesser_known(uint32_t a, uint32_t b)
{
	return a && b ? (uint32_t)min_u64(a, b) : a + b;
}

static struct pcie_link lesser_link(struct pcie_link a, struct pcie_link b)
{
	return (struct pcie_link){ lesser_known(a.megatransfers, b.megatransfers),
		                   lesser_known(a.lanes, b.lanes) };
}

static struct hop hop_between(const struct pci_function *lower, const struct pci_function *upper)
{
	if (!upper)
		return (struct hop){ lower, lower->link, lower->max_link };
	return (struct hop){ lower, lesser_link(lower->link, upper->link),
		             lesser_link(lower->max_link, upper->max_link) };
}

static bool is_below(struct pcie_link link, struct pcie_link wanted)
{
	return link.lanes < wanted.lanes || link.megatransfers < wanted.megatransfers;
}

/* Up to QDR, the rate that a port reports includes its 8b/10b coding. */
static double port_bits_per_second(const struct link *link)
{
	const bool coded = link->layer == LINK_INFINIBAND &&
	                   (text_equal(link->speed, "SDR") || text_equal(link->speed, "DDR") ||
	                    text_equal(link->speed, "QDR"));

	if (link->state != PORT_ACTIVE || !link->bytes_per_second.known)
		return 0;
	return (double)link->bytes_per_second.value * 8 * (coded ? 0.8 : 1);
}

/* A Socket Direct card feeds each port through several slots, with a device for each. */
static size_t slots_of_card(const struct host_facts *facts, const struct host_port *port)
{
	const struct pci_function *own = host_function_find(facts, port->pci_address);

	vec_each(other, &facts->ports) {
		const struct pci_function *function = host_function_find(facts, other->pci_address);

		if (port->system_guid[0] && text_equal(other->system_guid, port->system_guid) &&
		    function && !function->is_virtual && !text_equal(function->parent, own->parent))
			return 2;
	}
	return 1;
}

/* Traffic to a GPU under the same switch never crosses the links above that switch. */
static bool has_gpu_below(const struct host_facts *facts, const struct pci_function *bridge)
{
	vec_each(gpu, &facts->functions) {
		if (gpu->role != PCI_GPU)
			continue;

		const struct pci_path path = pci_path_of(facts, gpu);

		for (size_t i = 1; i < path.count; i++) {
			if (path.steps[i] == bridge)
				return true;
		}
	}
	return false;
}

/* Then GPU traffic takes the card's other function. Without root the two cannot be paired. */
static bool has_data_direct(const struct host_facts *facts, const struct pci_function *adapter)
{
	return pci_partner_of(facts, adapter) ||
	       (!adapter->chip[0] &&
	        vec_find(function, &facts->functions, function->role == PCI_DATA_DIRECT));
}

struct verdict {
	struct hop hop;
	bool badly_trained;
	bool too_slow;
};

static void word(const struct host_check *check, const struct port *port,
                 const struct verdict *verdict, enum severity severity)
{
	const struct hop *hop = &verdict->hop;
	const bool is_own = hop->lower->role != PCI_BRIDGE;
	const struct pcie_link best = is_own ? hop->lower->max_link : hop->possible;
	struct finding *finding = finding_add(check->findings, "pcie-degraded", severity, port);
	char link[PCIE_LINK_TEXT_SIZE];

	TEXT_FORMAT(finding->message, "%s %s runs at %s",
	            is_own ? "its PCIe link at" : "the PCIe link above it, at bridge",
	            hop->lower->address, pcie_link_format(hop->trained, link));
	if (pcie_link_is_known(best) && is_below(hop->trained, best))
		TEXT_APPEND(finding->message, " instead of %s", pcie_link_format(best, link));
	if (verdict->too_slow)
		TEXT_APPEND(finding->message, ": at most %.0f Gb/s for a port of %s",
		            pcie_link_bits_per_second(hop->trained) / 1e9, port->link.rate);
	TEXT_FORMAT(finding->hint, "%s; compare LnkCap and LnkSta in lspci -vv -s %s",
	            verdict->badly_trained
	                    ? "reseat the card and its riser, and check the slot's BIOS settings"
	                    : "the slot or the card allows no more: use a wider or faster one",
	            hop->lower->address);
}

void host_check_pcie(const struct host_check *check, const struct port *port)
{
	const struct host_facts *facts = check->facts;
	const struct pci_function *adapter = host_port_function(facts, port->serial);

	if (!adapter || adapter->is_virtual || port_is_virtual_function(port))
		return;

	const double needed = port_bits_per_second(&port->link) /
	                      (double)slots_of_card(facts, host_port_find(facts, port->serial));
	struct pci_path path = pci_path_of(facts, adapter);
	struct verdict worst = { 0 };

	/* A guest's bridges are emulated, with made-up links. */
	if (facts->system.virtual_machine)
		path.count = 1;
	/* Every other step is inside a switch, where there is no link. */
	for (size_t i = 0; i < path.count; i += 2) {
		const struct hop hop =
			hop_between(path.steps[i], i + 1 < path.count ? path.steps[i + 1] : NULL);

		if (!pcie_link_is_known(hop.trained))
			continue;

		const double capacity = pcie_link_bits_per_second(hop.trained);
		const struct verdict verdict = {
			.hop = hop,
			.badly_trained = is_below(hop.trained, hop.possible),
			.too_slow = capacity < needed && !has_gpu_below(facts, hop.lower) &&
			            !has_data_direct(facts, adapter),
		};

		if ((verdict.badly_trained || verdict.too_slow) &&
		    (!worst.hop.lower || capacity < pcie_link_bits_per_second(worst.hop.trained)))
			worst = verdict;
	}
	if (worst.hop.lower) {
		word(check, port, &worst,
		     facts->system.virtual_machine ? SEVERITY_INFO : SEVERITY_WARNING);
	} else if (pcie_link_is_known(adapter->link) &&
	           is_below(adapter->link, adapter->max_link)) {
		/* The slot holds the card back, but not the port. */
		worst.hop = hop_between(adapter, NULL);
		word(check, port, &worst, SEVERITY_INFO);
	}
}

static bool is_recent(const struct host_check *check, const struct pci_errors *errors,
                      uint64_t least)
{
	return errors->run >= least &&
	       errors->rose_ns + ERRORS_REMEMBERED_NS > check->report->later->monotonic_ns;
}

/* An error is counted by the end of a link that receives it. */
void host_check_pcie_errors(const struct host_check *check, const struct port *port)
{
	const struct pci_path path =
		pci_path_of(check->facts, port_is_virtual_function(port)
	                                          ? NULL
	                                          : host_port_function(check->facts, port->serial));
	const struct pci_function *worst = NULL;
	bool rises = false;

	for (size_t i = 0; i < path.count && !rises; i++) {
		const struct pci_function *step = path.steps[i];

		rises = is_recent(check, &step->uncorrected, 1) ||
		        is_recent(check, &step->corrected, HARMFUL_CORRECTED_RUN);
		if (rises || (!worst && step->corrected.total >= NOTABLE_CORRECTED_TOTAL))
			worst = step;
	}
	if (!worst)
		return;

	const bool is_fatal = is_recent(check, &worst->uncorrected, 1);
	const struct pci_errors *errors = is_fatal ? &worst->uncorrected : &worst->corrected;
	struct finding *finding = finding_add(check->findings, "pcie-errors",
	                                      rises ? SEVERITY_WARNING : SEVERITY_INFO, port);

	finding->began_ns = finding->seen_ns = rises ? errors->rose_ns : 0;
	finding->is_tentative = !rises;
	TEXT_FORMAT(finding->message,
	            "its PCIe path damages packets: AER at %s has counted %" PRIu64
	            " %s errors since boot",
	            worst->address, errors->total, is_fatal ? "uncorrected" : "corrected");
	if (rises)
		TEXT_APPEND(finding->message, ", %" PRIu64 " of them just now", errors->run);
	TEXT_FORMAT(finding->hint,
	            "%sreseat the card and its riser; `dmesg` and lspci -vv -s %s name the errors",
	            rises ? "" : "if the count goes on rising, ", worst->address);
}

/* What the active ports behind one link could carry, and what they do. */
struct demand {
	const struct port *first;
	double capacity;
	double bits_per_second[DIRECTION_COUNT];
};

static struct demand demand_below(const struct host_check *check, const struct pci_function *upper)
{
	struct demand demand = { 0 };

	vec_each(row, &check->report->ports) {
		const struct pci_function *adapter =
			host_port_function(check->facts, row->port->serial);
		const struct pci_path path = pci_path_of(check->facts, adapter);

		for (size_t i = 1; i < path.count; i += 2) {
			if (path.steps[i] != upper || has_data_direct(check->facts, adapter) ||
			    row->port->link.role == ROLE_PLANE)
				continue;
			demand.first = demand.first ? demand.first : row->port;
			demand.capacity += port_is_virtual_function(row->port)
			                           ? 0
			                           : port_bits_per_second(&row->port->link);
			for (size_t way = 0; way < DIRECTION_COUNT; way++)
				demand.bits_per_second[way] +=
					8 * (double)row->ledger[way].bytes_per_second.value;
		}
	}
	return demand;
}

void host_check_pcie_load(const struct host_check *check)
{
	char link[PCIE_LINK_TEXT_SIZE];

	vec_each(bridge, &check->facts->functions) {
		if (bridge->role != PCI_BRIDGE || !pcie_link_is_known(bridge->link) ||
		    check->facts->system.virtual_machine)
			continue;

		const struct demand demand = demand_below(check, bridge);
		const double capacity = pcie_link_bits_per_second(bridge->link);
		const double carried = demand.bits_per_second[demand.bits_per_second[RX] >
		                                              demand.bits_per_second[TX]];

		/* More than it can carry has gone another way. */
		if (!demand.first || demand.capacity <= capacity ||
		    carried < FULL_FROM * capacity || carried > 1.1 * capacity ||
		    has_gpu_below(check->facts, bridge))
			continue;

		struct finding *finding = finding_add(check->findings, "pcie-bottleneck",
		                                      SEVERITY_INFO, demand.first);

		finding->is_tentative = true;
		TEXT_FORMAT(finding->message,
		            "the PCIe link below %s (%s, %.0f Gb/s) is about full: the ports "
		            "behind it carry %.0f of their %.0f Gb/s",
		            bridge->address, pcie_link_format(bridge->link, link), capacity / 1e9,
		            carried / 1e9, demand.capacity / 1e9);
		TEXT_COPY(finding->hint, "nothing, if its ports are meant for redundancy; more "
		                         "bandwidth takes another slot");
	}
}
