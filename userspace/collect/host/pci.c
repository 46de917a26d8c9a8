// SPDX-License-Identifier: Apache-2.0
#include "collect/host/pci.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "collect/host/system.h"
#include "model/host_stack.h"
#include "model/host_topology.h"

enum {
	VENDOR_AMD = 0x1002,
	VENDOR_NVIDIA = 0x10de,
	VENDOR_AMAZON = 0x1d0f,
	VENDOR_HABANA = 0x1da3,
	VENDOR_INTEL = 0x8086,

	CLASS_ETHERNET = 0x0200,
	CLASS_INFINIBAND = 0x0207,
	CLASS_FABRIC = 0x0208,
	CLASS_VGA = 0x0300,
	CLASS_3D = 0x0302,
	CLASS_OTHER_DISPLAY = 0x0380,
	CLASS_SERIAL_INFINIBAND = 0x0c06,
	CLASS_ACCELERATOR = 0x1200,

	DEVICE_DATA_DIRECT = 0x2100,
};

static uint32_t read_hex(int directory, const char *path)
{
	char text[16];

	FILE_READ_TEXT(directory, path, text);
	return (uint32_t)strtoul(text, NULL, 16);
}

/* "16.0 GT/s PCIe", or "Unknown"; a link that is down has a width of 0, 63 or 255. */
static struct pcie_link read_link(int directory, const char *speed_path, const char *width_path)
{
	char text[32];
	uint64_t lanes = 0;

	FILE_READ_TEXT(directory, speed_path, text);
	file_read_u64(directory, width_path, &lanes);

	const double speed = strtod(text, NULL);

	if (!(speed >= 1 && speed <= 1024) || !lanes || lanes > 32)
		return (struct pcie_link){ 0 };
	return (struct pcie_link){ (uint32_t)(speed * 1000), (uint32_t)lanes };
}

static bool is_efa(uint32_t vendor, uint32_t device)
{
	return vendor == VENDOR_AMAZON && (device & 0xfff0) == 0xefa0;
}

/* In a guest a virtual function has no physfn link, so its device id must tell. */
static bool is_virtual_function(int directory, uint32_t vendor)
{
	static const uint32_t mellanox[] = { 0x1002, 0x1004, 0x1012, 0x1014, 0x1016,
		                             0x1018, 0x101a, 0x101c, 0x101e, 0xa2d3 };
	const uint32_t device = read_hex(directory, "device");
	char parent[PCI_ADDRESS_SIZE];

	for (size_t i = 0; vendor == VENDOR_MELLANOX && i < ARRAY_SIZE(mellanox); i++) {
		if (device == mellanox[i])
			return true;
	}
	return is_efa(vendor, device) ||
	       file_link_name(directory, "physfn", parent, sizeof(parent));
}

static uint32_t count_slot_functions(int directory, const char *address)
{
	const uint32_t class = read_hex(directory, "class") >> 16;
	uint32_t count = 0;
	char path[48];

	for (unsigned int number = 0; number < 8; number++) {
		TEXT_FORMAT(path, "../%.*s%u", (int)strlen(address) - 1, address, number);

		int sibling = directory_open(directory, path);

		count += class && read_hex(sibling, "class") >> 16 == class &&
		         !file_exists(sibling, "physfn");
		descriptor_close(&sibling);
	}
	return count;
}

static void read_function(int directory, struct pci_function *function)
{
	uint64_t node;

	file_link_name(directory, "driver", function->driver, sizeof(function->driver));
	function->vendor = read_hex(directory, "vendor");
	function->is_virtual = is_virtual_function(directory, function->vendor);
	if (file_read_u64(directory, "numa_node", &node) && node <= UINT32_MAX) {
		function->has_numa_node = true;
		function->numa_node = (uint32_t)node;
	}
	/* The vendor's file tells a function without a group from a copy without its files. */
	if (FILE_READ_TEXT(directory, "iommu_group/type", function->iommu) != 0 &&
	    function->vendor && !file_exists(directory, "iommu_group"))
		TEXT_COPY(function->iommu, "off");
	file_link_name(directory, "iommu_group", function->iommu_group,
	               sizeof(function->iommu_group));
	if (function->role == PCI_ADAPTER && !function->is_virtual)
		function->slot_functions = count_slot_functions(directory, function->address);
	/* An idle GPU slows its link, and reading it could wake one that sleeps. */
	if (function->role == PCI_GPU)
		return;
	function->link = read_link(directory, "current_link_speed", "current_link_width");
	function->max_link = read_link(directory, "max_link_speed", "max_link_width");
}

static bool is_address(const char *name)
{
	int length = 0;

	sscanf(name, "%*[0-9a-f]:%*2[0-9a-f]:%*2[0-9a-f].%*1[0-7]%n", &length);
	return length && length < PCI_ADDRESS_SIZE && !name[length];
}

/* Cuts the last component off `path`, and gives it. */
static const char *cut_last(char *path)
{
	char *slash = strrchr(path, '/');

	if (!slash)
		return "";
	*slash = '\0';
	return slash + 1;
}

/* The directories of sysfs nest as the bus does: pci0000:00/BRIDGE/BRIDGE/FUNCTION. */
static void add_with_bridges(struct host_facts *facts, int directory, enum pci_role role,
                             char address[PCI_ADDRESS_SIZE])
{
	const char *names[MAX_PCI_DEPTH + 1];
	char link[32];
	char path[PATH_MAX] = "";
	char upward[3 * MAX_PCI_DEPTH + 2] = ".";
	size_t depth = 0;

	TEXT_FORMAT(link, "/proc/self/fd/%d", directory);
	if (readlink(link, path, sizeof(path) - 1) < 0)
		return;
	while (is_address(names[depth] = cut_last(path)) && depth < MAX_PCI_DEPTH)
		depth++;
	if (depth)
		text_copy(address, PCI_ADDRESS_SIZE, names[0]);
	for (size_t i = 0; i < depth && !host_function_find(facts, names[i]); i++) {
		struct pci_function *function = vec_push(&facts->functions);
		int step = directory_open(directory, upward);

		TEXT_COPY(function->address, names[i]);
		TEXT_COPY(function->parent, i + 1 < depth ? names[i + 1] : "");
		if (text_starts_with(names[depth], "pci"))
			TEXT_COPY(function->host_bridge, names[depth]);
		function->role = i ? PCI_BRIDGE : role;
		read_function(step, function);
		descriptor_close(&step);
		TEXT_APPEND(upward, "/..");
	}
}

void pci_add_adapter(struct host_facts *facts, int device, char address[PCI_ADDRESS_SIZE])
{
	int directory = directory_open(device, "device");

	if (directory < 0)
		return;
	add_with_bridges(facts, directory, PCI_ADAPTER, address);
	/* A copy that followed links has the function's files, but not its place in the tree. */
	if (address[0] && !host_function_find(facts, address)) {
		struct pci_function *function = vec_push(&facts->functions);

		TEXT_COPY(function->address, address);
		function->role = PCI_ADAPTER;
		read_function(directory, function);
	}
	descriptor_close(&directory);
}

/* Not a board's management display, nor the graphics inside a CPU. */
static bool is_gpu(uint32_t vendor, uint32_t class)
{
	switch (vendor) {
	case VENDOR_NVIDIA:
		return class == CLASS_VGA || class == CLASS_3D;
	case VENDOR_AMD:
		return class == CLASS_3D || class == CLASS_OTHER_DISPLAY ||
		       class == CLASS_ACCELERATOR;
	case VENDOR_INTEL:
		return class == CLASS_OTHER_DISPLAY;
	default:
		return vendor == VENDOR_HABANA && class == CLASS_ACCELERATOR;
	}
}

/* Other vendors' Ethernet cards often serve without RDMA, so nothing is expected of them. */
static bool is_rdma_adapter(int directory, uint32_t vendor, uint32_t class)
{
	return class == CLASS_INFINIBAND || class == CLASS_SERIAL_INFINIBAND ||
	       class == CLASS_FABRIC ||
	       (class == CLASS_ETHERNET &&
	        (vendor == VENDOR_MELLANOX || is_efa(vendor, read_hex(directory, "device"))));
}

/* As a bond does, or a device with more ports. One RoCE port on a plain interface does not. */
static bool may_stand_for_slot(int class_directory, const char *name)
{
	int device = directory_open(class_directory, name);
	char interface[INTERFACE_NAME_SIZE];

	FILE_READ_TEXT(device, "ports/1/gid_attrs/ndevs/0", interface);

	const bool may = !interface[0] || strstr(interface, "bond") || strstr(name, "bond") ||
	                 file_exists(device, "ports/2");

	descriptor_close(&device);
	return may;
}

/*
 * Whether the class directory lists a device of this function; those excluded with -x too, of
 * which only the link is read. With `by_slot`, a device that may stand for its slot counts.
 */
static bool is_listed(const struct sysfs_root *root, const char *address, bool by_slot)
{
	DIR *listing = directory_list(sysfs_base(root), root->class_path);
	char path[NAME_MAX + sizeof("/device")];
	char other[PCI_ADDRESS_SIZE];
	bool found = false;

	for (const char *name; !found && (name = directory_next(listing));) {
		TEXT_FORMAT(path, "%s/device", name);
		file_link_name(dirfd(listing), path, other, sizeof(other));
		found = text_equal(other, address) ||
		        (by_slot && strncmp(other, address, strlen(address) - 1) == 0 &&
		         may_stand_for_slot(dirfd(listing), name));
	}
	directory_close(listing);
	return found;
}

/* A bond's device may have any name. */
static bool is_enslaved(int directory)
{
	DIR *listing = directory_list(directory, "net");
	const char *name = directory_next(listing);
	char path[NAME_MAX + sizeof("/bonding_slave")];

	TEXT_FORMAT(path, "%s/bonding_slave", name ? name : "");

	const bool found = name && file_exists(dirfd(listing), path);

	directory_close(listing);
	return found;
}

static void consider_adapter(struct host_facts *facts, const struct sysfs_root *root, int directory,
                             const char *name, struct pci_scan *scan)
{
	char driver_name[32];
	char address[PCI_ADDRESS_SIZE];

	file_link_name(directory, "driver", driver_name, sizeof(driver_name));
	if (host_function_find(facts, name) || directory_has_entries(directory, "infiniband"))
		return;
	/* The directory stays, and looks empty, while its device is in another namespace. */
	if (file_exists(directory, "infiniband") &&
	    (root->live || sysfs_is_exclusive_mode(root->sys))) {
		TEXT_COPY(scan->hidden, name);
		return;
	}

	const struct rdma_driver *driver = rdma_driver_named(driver_name);
	const bool is_ethernet = read_hex(directory, "class") >> 8 == CLASS_ETHERNET;

	if (strstr(driver_name, "vfio"))
		TEXT_COPY(scan->passed_on, name);
	/* Another driver has it for another purpose; spare VFs and a bond's members have none. */
	if ((driver_name[0] && !driver) ||
	    file_link_name(directory, "physfn", address, sizeof(address)) ||
	    is_listed(root, name, is_ethernet && driver) || is_enslaved(directory))
		return;

	const size_t index = facts->functions.count;

	add_with_bridges(facts, directory, PCI_ADAPTER_WITHOUT_DEVICE, address);
	if (driver && index < facts->functions.count)
		facts->functions.items[index].rdma_module_loaded =
			module_is_loaded(root->sys, driver->rdma_module);
}

static void consider_ethernet(int directory, const char *name, struct pci_scan *scan)
{
	char driver_name[32];

	file_link_name(directory, "driver", driver_name, sizeof(driver_name));

	const struct rdma_driver *driver = rdma_driver_named(driver_name);

	if (driver) {
		TEXT_COPY(scan->ethernet, name);
		TEXT_COPY(scan->ethernet_module, driver->rdma_module);
	}
}

struct pci_scan pci_scan_bus(struct host_facts *facts, const struct sysfs_root *root)
{
	DIR *listing = directory_list(root->sys, "bus/pci/devices");
	struct pci_scan scan = { .has_bus = listing != NULL };
	char address[PCI_ADDRESS_SIZE];

	for (const char *name; (name = directory_next(listing));) {
		int directory = is_address(name) ? directory_open(dirfd(listing), name) : -1;
		const uint32_t class = read_hex(directory, "class") >> 8;
		const uint32_t vendor = read_hex(directory, "vendor");

		if (is_gpu(vendor, class))
			add_with_bridges(facts, directory, PCI_GPU, address);
		else if (vendor == VENDOR_MELLANOX &&
		         read_hex(directory, "device") == DEVICE_DATA_DIRECT)
			add_with_bridges(facts, directory, PCI_DATA_DIRECT, address);
		else if (is_rdma_adapter(directory, vendor, class))
			consider_adapter(facts, root, directory, name, &scan);
		else if (class == CLASS_ETHERNET)
			consider_ethernet(directory, name, &scan);
		descriptor_close(&directory);
	}
	directory_close(listing);
	return scan;
}
