// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Paths through the PCI tree that the host facts hold. */

#include "model/host.h"

enum {
	MAX_PCI_DEPTH = 16,
	PCIE_LINK_TEXT_SIZE = 32,
};

/* A function, then the bridges above it up to the root bus. */
struct pci_path {
	const struct pci_function *steps[MAX_PCI_DEPTH];
	size_t count;
};

/* What lies between two functions, nearest first. */
enum pci_distance {
	DISTANCE_SWITCH,
	DISTANCE_SWITCHES,
	DISTANCE_HOST_BRIDGE,
	DISTANCE_NUMA_NODE,
	DISTANCE_SYSTEM
};

struct nearest_gpus {
	enum pci_distance distance;
	VEC(const struct pci_function *) gpus; /* for the caller to free */
};

struct pci_path pci_path_of(const struct host_facts *facts, const struct pci_function *function);
/* The bridges that a packet crosses, in `between`; none when it must go through the CPU anyway. */
void pci_bridges_between(const struct host_facts *facts, const struct pci_function *a,
                         const struct pci_function *b, struct pci_path *between);
/* The adapter's Data Direct function, or that function's adapter; NULL when none is known. */
const struct pci_function *pci_partner_of(const struct host_facts *facts,
                                          const struct pci_function *function);
struct nearest_gpus nearest_gpus_of(const struct host_facts *facts,
                                    const struct pci_function *adapter);
const char *pci_distance_name(enum pci_distance distance);

bool pcie_link_is_known(struct pcie_link link);
/* One way, after line coding and before packet headers. */
double pcie_link_bits_per_second(struct pcie_link link);
/* "32 GT/s x16"; empty when unknown. Returns `text`. */
const char *pcie_link_format(struct pcie_link link, char text[PCIE_LINK_TEXT_SIZE]);
