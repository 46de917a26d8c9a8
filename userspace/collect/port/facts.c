// SPDX-License-Identifier: Apache-2.0
#include "collect/port/facts.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "collect/os/sysfs_value.h"
#include "model/drivers.h"

static void read_pci_address(int device, const char *link, char *address, size_t size)
{
	if (file_link_name(device, link, address, size) && fnmatch("????*:??:??.?", address, 0))
		address[0] = '\0';
}

void adapter_read(const struct port_place *place, struct adapter *adapter)
{
	const int device = place->device;
	char text[80];

	FILE_READ_TEXT(device, "fw_ver", adapter->firmware);
	FILE_READ_TEXT(device, "board_id", adapter->board_id);
	FILE_READ_TEXT(device, "hca_type", adapter->hca_type);
	FILE_READ_TEXT(device, "node_type", text);
	TEXT_COPY(adapter->node_type, after_code(text));
	FILE_READ_TEXT(device, "node_guid", text);
	parse_guid(text, adapter->node_guid, sizeof(adapter->node_guid));

	FILE_READ_TEXT(device, "node_desc", text);

	const char *software_driver = software_driver_described_as(text);

	if (software_driver) {
		TEXT_COPY(adapter->driver, software_driver);
		return;
	}
	file_link_name(device, "device/driver", adapter->driver, sizeof(adapter->driver));
	read_pci_address(device, "device", adapter->pci_address, sizeof(adapter->pci_address));
	read_pci_address(device, "device/physfn", adapter->physical_function,
	                 sizeof(adapter->physical_function));
}

/* Of a port's IPoIB interfaces the parent is wanted, and a partition's name is longer. */
static void find_interface_on_bus(const struct port_place *place, struct link *link)
{
	DIR *listing = directory_list(place->device, "device/net");

	for (const char *name; (name = directory_next(listing));) {
		char path[NAME_MAX + 32];
		uint64_t port_index = 0;

		TEXT_FORMAT(path, "device/net/%s/dev_port", name);
		file_read_u64(place->device, path, &port_index);
		if (port_index + 1 == place->number &&
		    (!link->netdev[0] || strlen(name) < strlen(link->netdev)))
			TEXT_COPY(link->netdev, name);
	}
	directory_close(listing);
}

static bool read_interface_of_gid(const struct port_place *place, struct link *link, uint32_t index)
{
	char path[32];

	TEXT_FORMAT(path, "gid_attrs/ndevs/%u", index);
	return FILE_READ_TEXT(place->port, path, link->netdev) == 0;
}

static void search_gids(const struct port_place *place, struct link *link,
                        struct gid_search *search)
{
	enum {
		TABLE_SIZE = 256,
		READINGS_BETWEEN_SEARCHES = 12
	};

	if (read_interface_of_gid(place, link, search->index) || search->rest--)
		return;
	search->rest = READINGS_BETWEEN_SEARCHES;
	for (search->index = 1; search->index < TABLE_SIZE; search->index++) {
		if (read_interface_of_gid(place, link, search->index))
			return;
	}
}

static void read_interface(const struct port_place *place, struct link *link,
                           struct gid_search *search)
{
	char path[64];
	uint64_t mtu = 0;

	if (FILE_READ_TEXT(place->device, "parent", link->netdev) < 0 &&
	    !read_interface_of_gid(place, link, 0))
		find_interface_on_bus(place, link);
	if (!link->netdev[0] && link->layer == LINK_ETHERNET)
		search_gids(place, link, search);
	if (strchr(link->netdev, '/'))
		link->netdev[0] = '\0';
	TEXT_FORMAT(path, "%s/mtu", link->netdev);
	link->mtu = FIGURE_UNKNOWN;
	if (link->layer == LINK_ETHERNET && link->netdev[0] &&
	    file_read_u64(place->interfaces, path, &mtu))
		link->mtu = roce_mtu(mtu);
}

static void read_addresses(const struct port_place *place, struct link *link)
{
	const size_t half = strlen("fe80:0000:0000:0000:");
	char text[64];

	FILE_READ_TEXT(place->port, "gids/0", text);
	parse_guid(strlen(text) > half ? text + half : "", link->port_guid,
	           sizeof(link->port_guid));
	if (link->layer == LINK_INFINIBAND)
		parse_guid(text, link->subnet_prefix, sizeof(link->subnet_prefix));
}

static enum framing usual_framing(const struct adapter *adapter, enum link_layer layer)
{
	if (layer == LINK_INFINIBAND)
		return FRAMING_INFINIBAND;
	return layer == LINK_ETHERNET && !adapter_is_iwarp(adapter) ? FRAMING_ROCE_V2_IPV4
	                                                            : FRAMING_UNKNOWN;
}

enum port_state link_read_state(const struct port_place *place, struct counter_file *state)
{
	char text[64];

	counter_file_text(state, place, text, sizeof(text));
	return parse_port_state(text);
}

/* Drivers but mlx5 may round `rate` to an InfiniBand speed, on Linux 5.15 to at most 100 Gb/s. */
static void take_interface_speed(const struct port_place *place, const struct adapter *adapter,
                                 struct link *link)
{
	struct link own = { 0 };
	uint64_t megabits = 0;
	char text[64];

	TEXT_FORMAT(text, "%s/speed", link->netdev);
	if (link->layer != LINK_ETHERNET || driver_of(adapter).has_devx ||
	    adapter_is_software(adapter) || !link->netdev[0] ||
	    !file_read_u64(place->interfaces, text, &megabits))
		return;
	TEXT_FORMAT(text, "%g Gb/sec", (double)megabits / 1000);
	parse_rate(text, &own);
	if (own.bytes_per_second.known &&
	    own.bytes_per_second.value != link->bytes_per_second.value)
		parse_rate(text, link);
}

void link_read_fact(const struct port_place *place, const struct adapter *adapter,
                    enum link_fact fact, struct link *link)
{
	char text[64];

	if (fact == LINK_FACT_RATE) {
		FILE_READ_TEXT(place->port, "rate", text);
		parse_rate(text, link);
		take_interface_speed(place, adapter, link);
	} else if (fact == LINK_FACT_PHYS_STATE) {
		FILE_READ_TEXT(place->port, "phys_state", text);
		TEXT_COPY(link->phys_state, after_code(text));
	} else if (link->layer == LINK_INFINIBAND) {
		FILE_READ_TEXT(place->port, fact == LINK_FACT_LID ? "lid" : "sm_lid", text);
		*(fact == LINK_FACT_LID ? &link->lid : &link->sm_lid) = parse_hex(text);
	}
}

void link_read_setup(const struct port_place *place, const struct adapter *adapter,
                     struct link *link, struct gid_search *search)
{
	char text[64];

	FILE_READ_TEXT(place->port, "link_layer", text);
	link->layer = parse_link_layer(text);
	link->framing = usual_framing(adapter, link->layer);
	read_addresses(place, link);
	read_interface(place, link, search);
}
