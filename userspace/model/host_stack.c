// SPDX-License-Identifier: Apache-2.0
#include "model/host_stack.h"

#include "base/text.h"

struct explanation explain_missing_device(const struct pci_function *adapter)
{
	const struct rdma_driver *driver = rdma_driver_named(adapter->driver);
	struct explanation text = { 0 };

	TEXT_FORMAT(text.cause, "the adapter at %s has no RDMA device", adapter->address);
	if (!adapter->driver[0]) {
		TEXT_APPEND(text.cause, ": no driver is bound to it");
		TEXT_FORMAT(text.remedy,
		            "load its driver%s, or see why that failed: dmesg | grep %s",
		            adapter->vendor == VENDOR_MELLANOX
		                    ? " (modprobe mlx5_ib; mlx4_ib up to ConnectX-3)"
		                    : "",
		            adapter->address);
	} else if (driver && adapter->rdma_module_loaded == ANSWER_NO) {
		TEXT_APPEND(text.cause, ": the module %s is not loaded", driver->rdma_module);
		TEXT_FORMAT(
			text.remedy,
			"run modprobe %s; the package rdma-core (Debian and Red Hat) loads it at "
			"boot",
			driver->rdma_module);
	} else {
		TEXT_APPEND(text.cause, ", although %s drives it", adapter->driver);
		TEXT_FORMAT(
			text.remedy,
			"look for a firmware error with dmesg | grep %s, and for RDMA switched off "
			"with devlink dev param show pci/%s",
			adapter->address, adapter->address);
	}
	return text;
}

static void add_cause(struct explanation *text, const char *cause, const char *remedy)
{
	TEXT_APPEND(text->cause, "%s%s", text->cause[0] ? " and " : "", cause);
	TEXT_APPEND(text->remedy, "%s%s", text->remedy[0] ? "; " : "", remedy);
}

struct explanation explain_user_stack(const struct user_stack *stack)
{
	struct explanation text = { 0 };
	char provider[64];

	if (stack->verbs_library == ANSWER_NO) {
		add_cause(&text, "libibverbs.so.1",
		          "install libibverbs1 and ibverbs-providers (Debian) or libibverbs (Red "
		          "Hat)");
	} else if (stack->missing_provider[0]) {
		TEXT_FORMAT(provider, "the libibverbs provider for %s", stack->missing_provider);
		add_cause(&text, provider,
		          "install ibverbs-providers (Debian) or libibverbs (Red Hat)");
	}
	if (stack->verbs_nodes == ANSWER_NO)
		add_cause(&text, "/dev/infiniband/uverbs*",
		          "give a container /dev/infiniband (--device, or an RDMA device plugin); "
		          "on a "
		          "host, rdma-core (Debian and Red Hat) sets it up");
	return text;
}
