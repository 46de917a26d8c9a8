// SPDX-License-Identifier: Apache-2.0
/* What only root may read of a PCI function: its configuration space and its VPD. */

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "collect/host/pci.h"
#include "model/host_topology.h"

enum {
	EXTENDED_CAPABILITIES = 0x100,
	EXTENDED_SPACE_END = 0x1000,
	CAPABILITY_ACS = 0x0d,
	LARGEST_VPD = 1024,
};

static bool read_word(int config, uint32_t offset, uint32_t *word)
{
	uint8_t bytes[4];

	if (pread(config, bytes, sizeof(bytes), offset) != sizeof(bytes))
		return false;
	*word = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
	return true;
}

/* Without CAP_SYS_ADMIN the file ends after 64 bytes; without extended space, after 256. */
static void read_acs(int config, struct pci_function *bridge)
{
	uint32_t offset = EXTENDED_CAPABILITIES;
	uint32_t word;

	bridge->acs_known = read_word(config, EXTENDED_CAPABILITIES - 4, &word);
	for (size_t left = EXTENDED_SPACE_END / 8; left && offset >= EXTENDED_CAPABILITIES;
	     left--) {
		if (!read_word(config, offset, &word) || word == UINT32_MAX)
			return;
		if ((word & 0xffff) == CAPABILITY_ACS) {
			if (read_word(config, offset + 4, &word))
				bridge->acs_control = word >> 16;
			return;
		}
		offset = word >> 20 & 0xffc;
	}
}

static void read_acs_between(struct host_facts *facts, const struct sysfs_root *root,
                             const struct pci_path *between, host_gap_list *gaps)
{
	char path[64];

	for (size_t i = 0; i < between->count; i++) {
		struct pci_function *bridge =
			&facts->functions.items[between->steps[i] - facts->functions.items];

		if (bridge->acs_known)
			continue;
		TEXT_FORMAT(path, "bus/pci/devices/%s/config", bridge->address);

		int config = openat(root->sys, path, O_RDONLY | O_CLOEXEC);

		read_acs(config, bridge);
		descriptor_close(&config);
		if (!bridge->acs_known)
			host_gap_add(
				gaps, "gpudirect-blocked", "%s",
				root->live
					? "reading ACS from the PCIe bridges takes root"
					: "ACS is not in this copy of the bridges' config files: "
					  "copy them as root");
	}
}

DEFINE_ORDER(by_address, struct pci_function, strcmp(a->address, b->address))

/* A keyword is two letters and a length; V3 is a UUID of 32 characters. Reading is slow. */
static void read_chip(struct pci_function *function, const struct host_facts *before, int sys)
{
	const struct pci_function *known = host_function_find(before, function->address);
	char path[64];
	size_t length = 0;

	if (known && known->chip[0]) {
		TEXT_COPY(function->chip, known->chip);
		return;
	}
	TEXT_FORMAT(path, "bus/pci/devices/%s/vpd", function->address);

	char *vpd = file_read_all(sys, path, LARGEST_VPD, &length);
	const char *keyword = vpd ? memmem(vpd, length, "V3\x20", 3) : NULL;

	if (keyword)
		TEXT_FORMAT(function->chip, "%.32s", keyword + 3);
	free(vpd);
}

void pci_finish(struct host_facts *facts, const struct host_facts *before,
                const struct sysfs_root *root, host_gap_list *gaps)
{
	const bool has_data_direct =
		vec_find(function, &facts->functions, function->role == PCI_DATA_DIRECT);

	vec_sort(&facts->functions, by_address);
	vec_each(adapter, &facts->functions) {
		if (adapter->role != PCI_ADAPTER && adapter->role != PCI_DATA_DIRECT)
			continue;
		if (has_data_direct && !adapter->is_virtual)
			read_chip(adapter, before, root->sys);

		struct nearest_gpus nearest = nearest_gpus_of(facts, adapter);
		struct pci_path between;

		vec_each(gpu, &nearest.gpus) {
			pci_bridges_between(facts, adapter, *gpu, &between);
			read_acs_between(facts, root, &between, gaps);
		}
		if (adapter->role == PCI_DATA_DIRECT) {
			const struct pci_path above = pci_path_of(facts, adapter);

			between = (struct pci_path){ { above.steps[above.count - 1] }, 1 };
			read_acs_between(facts, root, &between, gaps);
		}
		vec_free(&nearest.gpus);
	}
}
