// SPDX-License-Identifier: Apache-2.0
#include "base/text.h"
#include "diagnose/host/checks.h"
#include "diagnose/peers.h"
#include "model/drivers.h"
#include "model/host_topology.h"

enum {
	VENDOR_NVIDIA = 0x10de,
	ACS_REDIRECTS = ACS_REQUEST_REDIRECT | ACS_COMPLETION_REDIRECT,
};

/* One that is handed to a guest needs its isolation, and takes no part in this host's jobs. */
static bool is_for_this_host(const struct pci_function *gpu)
{
	return gpu->role == PCI_GPU && !text_starts_with(gpu->driver, "vfio") &&
	       !strstr(gpu->driver, "_vfio") && !text_equal(gpu->driver, "nouveau");
}

static const char *iommu_mode(const struct pci_function *function)
{
	if (text_equal(function->iommu, "identity"))
		return "in passthrough mode";
	if (text_starts_with(function->iommu, "DMA"))
		return "translating";
	return function->iommu[0] ? function->iommu : "in an unknown mode";
}

static void add_redirection(const struct host_check *check, const struct port *port,
                            const struct pci_function *gpu, const struct pci_function *bridge)
{
	const bool guest = check->facts->system.virtual_machine;
	const bool ats_passes = bridge->acs_control & ACS_DIRECT_TRANSLATED;
	const bool matters = !guest && !ats_passes && port_is_rail(port, check->options);
	struct finding *finding = finding_add(check->findings, "gpudirect-blocked",
	                                      matters ? SEVERITY_WARNING : SEVERITY_INFO, port);

	TEXT_FORMAT(finding->message,
	            "ACS on bridge %s sends traffic between this adapter and GPU %s through the "
	            "CPU%s; the IOMMU is %s",
	            bridge->address, gpu->address, ats_passes ? " unless the adapter uses ATS" : "",
	            iommu_mode(host_port_function(check->facts, port->serial)));
	if (guest)
		TEXT_COPY(finding->hint,
		          "a virtual machine needs ACS: ask its operator whether ATS is "
		          "on for the adapter");
	else
		TEXT_FORMAT(
			finding->hint,
			"turn ACS off in the BIOS, or until the next boot with setpci -s %s "
			"ECAP_ACS+6.w=0 on each bridge of the path, and boot with iommu=pt or the "
			"IOMMU off. Keep it where devices are passed to guests",
			bridge->address);
}

static const struct pci_function *redirecting_bridge(const struct host_facts *facts,
                                                     const struct pci_function *adapter,
                                                     const struct pci_function *gpu)
{
	struct pci_path between;

	pci_bridges_between(facts, adapter, gpu, &between);
	for (size_t i = 0; i < between.count; i++) {
		if (between.steps[i]->acs_control & ACS_REDIRECTS)
			return between.steps[i];
	}
	return NULL;
}

/* A virtual function shares the path of its physical function, which speaks for it. */
static bool is_spoken_for(const struct host_check *check, const struct port *port)
{
	return vec_find(row, &check->report->ports,
	                port_is_virtual_function(port) &&
	                        text_equal(row->port->adapter.pci_address,
	                                   port->adapter.physical_function));
}

void host_check_gpu_path(const struct host_check *check, const struct port *port)
{
	const struct pci_function *adapter = host_port_function(check->facts, port->serial);

	if (!adapter || port->link.state == PORT_DOWN || is_spoken_for(check, port))
		return;

	struct nearest_gpus nearest = nearest_gpus_of(check->facts, adapter);

	vec_each(gpu, &nearest.gpus) {
		const struct pci_function *bridge = redirecting_bridge(check->facts, adapter, *gpu);

		if (bridge && is_for_this_host(*gpu)) {
			add_redirection(check, port, *gpu, bridge);
			break;
		}
	}
	vec_free(&nearest.gpus);
}

void host_check_gpu_memory(const struct host_check *check)
{
	const struct host_system *system = &check->facts->system;
	const struct pci_function *gpu = NULL;
	bool has_adapter = false;

	vec_each(function, &check->facts->functions) {
		if (is_for_this_host(function) && (!gpu || !gpu->driver[0]))
			gpu = function;
	}
	/* A software device has no PCI function, and reaches no GPU memory. */
	vec_each(row, &check->report->ports)
		has_adapter |= host_port_function(check->facts, row->port->serial) &&
		               !driver_of(&row->port->adapter).own_gpu_path;
	if (!gpu || !has_adapter || system->peer_memory != ANSWER_NO ||
	    system->dma_buf != ANSWER_NO)
		return;

	struct finding *finding = finding_add(
		check->findings, "gpudirect-blocked",
		system->virtual_machine || !gpu->driver[0] ? SEVERITY_INFO : SEVERITY_WARNING,
		NULL);

	TEXT_FORMAT(finding->message, "adapters cannot reach GPU memory: %s; the IOMMU is %s",
	            gpu->driver[0]
	                    ? "there is neither a peer-memory module nor dma-buf support"
	                    : "no GPU has a driver, so there is no peer-memory or dma-buf support",
	            iommu_mode(gpu));
	TEXT_COPY(
		finding->hint,
		"run modprobe nvidia-peermem (it needs MLNX_OFED or DOCA-OFED), or for dma-buf use "
		"NVIDIA's open kernel modules or amdgpu on Linux 5.12 or later");
}

static bool is_set(const struct pci_function *bridge, uint32_t mask, uint32_t wanted)
{
	return !bridge || !bridge->acs_known || (bridge->acs_control & mask) == wanted;
}

/* Gives the first bridge whose ACS is not as rdma-core's rdma_topo wants it for that path. */
static const struct pci_function *misset_bridge(const struct host_facts *facts,
                                                const struct pci_function *function,
                                                const struct pci_function *gpu)
{
	const struct pci_path own = pci_path_of(facts, function), theirs = pci_path_of(facts, gpu);
	const struct pci_function *towards_gpu = NULL;

	for (size_t i = 2; own.count > 3 && i < theirs.count; i++) {
		if (theirs.steps[i] == own.steps[2])
			towards_gpu = theirs.steps[i - 1];
	}
	if (!towards_gpu)
		return NULL;
	if (!is_set(own.steps[1], ACS_REDIRECTS, ACS_COMPLETION_REDIRECT))
		return own.steps[1];
	if (!is_set(towards_gpu, ACS_REDIRECTS, ACS_REQUEST_REDIRECT))
		return towards_gpu;
	return is_set(own.steps[3], ACS_SOURCE_VALIDATION | ACS_REDIRECTS, ACS_REDIRECTS)
	               ? NULL
	               : own.steps[3];
}

static void check_data_direct(const struct host_check *check, const struct pci_function *function,
                              const struct pci_function *gpu)
{
	const struct pci_function *adapter = pci_partner_of(check->facts, function);
	const struct port_report *row =
		!adapter ? NULL
			 : vec_find(each, &check->report->ports,
	                            port_carries_jobs(each->port) &&
	                                    host_port_function(check->facts, each->port->serial) ==
	                                            adapter);
	const struct pci_function *bridge = misset_bridge(check->facts, function, gpu);

	if ((!bridge && text_equal(function->iommu_group, gpu->iommu_group)) ||
	    (!adapter && function->chip[0]))
		return;

	struct finding *finding =
		finding_add(check->findings, "gpudirect-blocked",
	                    check->facts->system.virtual_machine ? SEVERITY_INFO : SEVERITY_WARNING,
	                    row ? row->port : NULL);

	TEXT_FORMAT(finding->message,
	            "the Data Direct function %s cannot reach GPU %s: ", function->address,
	            gpu->address);
	if (bridge)
		TEXT_APPEND(finding->message,
		            "ACS on bridge %s (0x%02x) is not as that path needs it",
		            bridge->address, bridge->acs_control);
	else
		TEXT_APPEND(finding->message, "ACS keeps them in different IOMMU groups");
	TEXT_COPY(finding->hint, "this path needs ACS partly on: run `rdma_topo check`, then "
	                         "`rdma_topo write-grub-acs` (rdma-core) and reboot");
}

void host_check_data_direct(const struct host_check *check)
{
	vec_each(function, &check->facts->functions) {
		if (function->role != PCI_DATA_DIRECT)
			continue;

		struct nearest_gpus nearest = nearest_gpus_of(check->facts, function);

		if (nearest.gpus.count && nearest.distance <= DISTANCE_SWITCHES &&
		    is_for_this_host(nearest.gpus.items[0]))
			check_data_direct(check, function, nearest.gpus.items[0]);
		vec_free(&nearest.gpus);
	}
}

void host_check_iommu(const struct host_check *check)
{
	const struct host_facts *facts = check->facts;

	/* Guests need their IOMMU, and so does Grace, whose root ports are NVIDIA's. */
	if (facts->system.virtual_machine ||
	    !vec_find(gpu, &facts->functions, is_for_this_host(gpu)) ||
	    vec_find(bridge, &facts->functions,
	             bridge->role == PCI_BRIDGE && !bridge->parent[0] &&
	                     bridge->vendor == VENDOR_NVIDIA))
		return;

	const struct pci_function *adapter =
		vec_find(function, &facts->functions,
	                 function->role == PCI_ADAPTER && text_starts_with(function->iommu, "DMA"));

	if (!adapter)
		return;

	struct finding *finding =
		finding_add(check->findings, "iommu-translating", SEVERITY_INFO, NULL);

	TEXT_FORMAT(finding->message,
	            "the IOMMU translates the adapters' DMA (%s at %s), which can slow or hang "
	            "GPUDirect",
	            adapter->iommu, adapter->address);
	TEXT_COPY(finding->hint,
	          "boot with iommu=pt, unless devices must be kept from each other's memory");
}
