// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The PCI tree of a sysfs root: adapters, GPUs and the bridges above them. */

#include "collect/os/sysfs_root.h"
#include "model/host.h"

/* Adds the function behind a device, with its bridges. Sets `address` if the tree tells it. */
void pci_add_adapter(struct host_facts *facts, int device, char address[PCI_ADDRESS_SIZE]);

/* What a scan of the bus saw besides the functions that it added. */
struct pci_scan {
	bool has_bus;
	char hidden[PCI_ADDRESS_SIZE]; /* an adapter whose device is in a namespace out of sight */
	char passed_on[PCI_ADDRESS_SIZE]; /* one that is bound to vfio-pci */
	char ethernet[PCI_ADDRESS_SIZE];  /* an Ethernet card that another module gives RDMA */
	char ethernet_module[32];
};

/* Adds the GPUs and the adapters without an RDMA device. Those that have one are added already. */
struct pci_scan pci_scan_bus(struct host_facts *facts, const struct sysfs_root *root);
/* Reads ACS of the bridges between adapters and their GPUs, pairs Data Direct's functions, and
 * sorts them all. `before` may be NULL. */
void pci_finish(struct host_facts *facts, const struct host_facts *before,
                const struct sysfs_root *root, host_gap_list *gaps);
