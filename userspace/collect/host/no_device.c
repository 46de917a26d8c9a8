// SPDX-License-Identifier: Apache-2.0
#include "collect/host/no_device.h"
#include "base/file.h"
#include "base/text.h"
#include "collect/host/pci.h"
#include "collect/host/system.h"
#include "model/host_stack.h"

static const struct pci_function *first_without_device(const struct host_facts *facts)
{
	const struct pci_function *first = NULL;

	vec_each(function, &facts->functions) {
		if (function->role == PCI_ADAPTER_WITHOUT_DEVICE &&
		    (!first || strcmp(function->address, first->address) < 0))
			first = function;
	}
	return first;
}

static void explain_empty_bus(const struct sysfs_root *root, const struct pci_scan *scan,
                              char *text, size_t size)
{
	if (scan->hidden[0] || sysfs_is_exclusive_mode(root->sys))
		text_append(
			text, size,
			"RDMA is in exclusive namespace mode and this namespace has none; run as "
			"root on the host to see those of pods");
	else if (scan->passed_on[0])
		text_append(text, size, "the adapter at %s is bound to vfio for a guest or DPDK",
		            scan->passed_on);
	else if (scan->ethernet[0] &&
	         module_is_loaded(root->sys, scan->ethernet_module) == ANSWER_NO)
		text_append(
			text, size,
			"the Ethernet adapter at %s may do RDMA, but the module %s is not loaded; "
			"run modprobe %s",
			scan->ethernet, scan->ethernet_module, scan->ethernet_module);
	else if (scan->has_bus || root->live)
		text_append(text, size, "this machine has no RDMA adapter on its PCI bus");
	else if (file_exists(sysfs_base(root), root->class_path))
		text_append(text, size, "the tree lists no adapter");
	else
		text_append(
			text, size,
			"the tree has no class/infiniband, so there is no adapter or the module "
			"ib_core is not loaded");
}

void host_explain_no_device(const struct sysfs_root *root, char *text, size_t size)
{
	if (directory_has_entries(sysfs_base(root), root->class_path)) {
		text_copy(text, size,
		          "no RDMA device to show: -d or -x excludes every port, or the "
		          "devices have none");
		return;
	}

	struct host_facts *facts = host_facts_new();
	const struct pci_scan scan = pci_scan_bus(facts, root);
	const struct pci_function *adapter = first_without_device(facts);

	text_copy(text, size, "no RDMA device: ");
	if (adapter) {
		const struct explanation missing = explain_missing_device(adapter);

		text_format(text, size, "%s; %s", missing.cause, missing.remedy);
	} else {
		explain_empty_bus(root, &scan, text, size);
	}
	host_facts_release(facts);
}
