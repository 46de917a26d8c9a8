// SPDX-License-Identifier: Apache-2.0
#include "collect/host/bonds.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "collect/host/ethtool.h"
#include "collect/host/ports.h"

/* The port's interface may be a VLAN on the bond. Gives the bond's directory, or -1. */
static int open_bond(const struct sysfs_root *root, const char *netdev)
{
	int interface = host_interface_open(root, netdev);

	for (size_t depth = 0; interface >= 0 && !file_exists(interface, "bonding"); depth++) {
		DIR *listing = depth < DEEPEST_STACKING ? directory_list(interface, ".") : NULL;
		const char *name;

		while ((name = directory_next(listing)) && !text_starts_with(name, "lower_"))
			;
		descriptor_close(&interface);
		interface = host_interface_open(root, name ? name + strlen("lower_") : "");
		directory_close(listing);
	}
	return interface;
}

static void read_member(struct bond_member *member, const struct sysfs_root *root)
{
	int interface = host_interface_open(root, member->name);
	struct member_reading *now = &member->now;
	struct ethtool_reading driver = { 0 };
	uint64_t megabits = 0;
	char text[16];

	FILE_READ_TEXT(interface, "bonding_slave/mii_status", text);
	member->is_up = !text_equal(text, "down");
	FILE_READ_TEXT(interface, "operstate", text);
	member->is_up &= !text_equal(text, "down");
	FILE_READ_TEXT(interface, "bonding_slave/state", text);
	member->is_active = member->is_up && !text_equal(text, "backup");
	if (file_read_u64(interface, "speed", &megabits) && megabits < UINT32_MAX)
		member->megabits = (uint32_t)megabits;
	file_read_u64(interface, "bonding_slave/link_failure_count", &now->failures);
	if (root->live)
		ethtool_read(&driver, root, member->name);
	now->time_ns = monotonic_ns();
	now->tx_bytes = driver.wire_bytes[TX];
	now->rx_bytes = driver.wire_bytes[RX];
	if (!now->tx_bytes && !now->rx_bytes) {
		file_read_u64(interface, "statistics/tx_bytes", &now->tx_bytes);
		file_read_u64(interface, "statistics/rx_bytes", &now->rx_bytes);
	}
	descriptor_close(&interface);
}

void bond_read_members(struct host_facts *facts, const struct host_facts *before,
                       const struct sysfs_root *root, const struct port_reading *port)
{
	int bond = port->link.layer == LINK_ETHERNET ? open_bond(root, port->link.netdev) : -1;
	char names[256];
	char mode[32];
	char *rest = NULL;

	FILE_READ_TEXT(bond, "bonding/slaves", names);
	FILE_READ_TEXT(bond, "bonding/mode", mode);
	descriptor_close(&bond);
	for (char *name = strtok_r(names, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
		struct bond_member *member = vec_push(&facts->members);
		const struct bond_member *known =
			!before ? NULL
				: vec_find(other, &before->members,
		                           other->port_serial == port->serial &&
		                                   text_equal(other->name, name));

		member->port_serial = port->serial;
		member->may_stand_by = text_starts_with(mode, "active-backup");
		TEXT_COPY(member->name, name);
		if (known)
			member->before = known->now;
		read_member(member, root);
	}
}
