// SPDX-License-Identifier: Apache-2.0
#include "collect/port/set.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "collect/host/no_device.h"
#include "collect/os/namespaces.h"
#include "collect/port/roles.h"

/* A device's ports are fixed, but their folders appear one by one while it is registered. */
enum {
	SCANS_TO_SETTLE = 2,
	SCANS_PER_LISTING = 10,
};

/* One device as a scan finds it. */
struct sighting {
	const struct sysfs_root *root;
	int class_directory;
	const char *name;
	uint64_t inode;
	struct figure index;
	size_t port_count; /* of those that are watched */
	size_t all_ports;
};

/* Port 0 stands for a device that is left out whole, whose ports are never listed. */
static void tick_off_patterns(struct port_set *set, const char *device, uint32_t port)
{
	vec_keep(pattern, &set->unmatched, !port_pattern_matches(*pattern, device, port));
}

static void start_reader(struct port_set *set, const struct sighting *device, uint32_t number,
                         enum port_role role)
{
	char path[NAME_MAX + 32];

	TEXT_FORMAT(path, "%s/ports/%u", device->name, number);

	struct port_setup setup = {
		.place = { .device = directory_open(device->class_directory, device->name),
		           .port = directory_open(device->class_directory, path),
		           .interfaces = directory_open(device->class_directory, "../net"),
		           .number = number,
		           .live = device->root->live },
		.network_namespace = fcntl(device->root->network_namespace, F_DUPFD_CLOEXEC, 0),
		.known = { .serial = ++set->last_serial,
		           .number = number,
		           .is_only_port = device->all_ports == 1,
		           .link.role = role,
		           .adapter.index = device->index },
		.qp_rate = (double)set->qp_rate / (double)device->port_count,
	};
	struct watched_port *port = vec_push(&set->ports);

	set->quiet_scans = 0;
	TEXT_COPY(setup.known.adapter.name, device->name);
	*port = (struct watched_port){ .reader = port_reader_new(&setup),
		                       .namespace_inode = device->root->namespace_inode,
		                       .device_inode = device->inode,
		                       .device_index = device->index,
		                       .serial = set->last_serial,
		                       .number = number,
		                       .seen = true };
	TEXT_COPY(port->name, device->name);
	TEXT_COPY(port->pod, device->root->pod);
}

/* Marks the device's known port of that number, or all for NULL. False when there is none. */
static bool see_known_ports(struct port_set *set, const struct sighting *device,
                            const uint32_t *number)
{
	bool any = false;

	vec_each(port, &set->ports) {
		if (!port->seen && port->device_inode == device->inode &&
		    (!number || port->number == *number) &&
		    port->namespace_inode == device->root->namespace_inode) {
			TEXT_COPY(port->name, device->name);
			TEXT_COPY(port->pod, device->root->pod);
			port->seen = any = true;
		}
	}
	return any;
}

static void scan_device(struct port_set *set, struct sighting *device)
{
	port_number_list numbers = { 0 };
	char path[NAME_MAX + 32];
	struct stat status;

	if (fstatat(device->class_directory, device->name, &status, 0) < 0)
		return;
	device->inode = status.st_ino;
	if (set->quiet_scans > SCANS_TO_SETTLE && set->quiet_scans % SCANS_PER_LISTING &&
	    see_known_ports(set, device, NULL))
		return;
	TEXT_FORMAT(path, "%s/ports", device->name);

	DIR *listing = directory_list(device->class_directory, path);

	for (const char *name; (name = directory_next(listing));) {
		uint64_t number = 0;

		if (!text_to_u64(name, &number) || number > UINT32_MAX)
			continue;
		device->all_ports++;
		tick_off_patterns(set, device->name, (uint32_t)number);
		if (port_filter_takes(set->filter, device->name, (uint32_t)number))
			*vec_push(&numbers) = (uint32_t)number;
	}
	directory_close(listing);
	const enum port_role role =
		device_port_role(device->class_directory, device->name, device->all_ports);

	if (role == ROLE_UPLINK)
		keep_uplinks(device->class_directory, device->name, &numbers);
	device->port_count = numbers.count;
	vec_each(number, &numbers) {
		const bool counts_for_all = role == ROLE_UPLINK && number == numbers.items;

		if (!see_known_ports(set, device, number))
			start_reader(set, device, *number, counts_for_all ? ROLE_NETWORK : role);
	}
	vec_free(&numbers);
}

/* Gives an errno. */
static int list_devices(const struct sysfs_root *root, rdma_device_list *devices)
{
	struct netlink *netlink = netlink_open(root->network_namespace);
	const int error = netlink ? -netlink_list_devices(netlink, devices) : errno;

	netlink_close(netlink);
	return error;
}

static struct figure index_of(const rdma_device_list *devices, const char *name)
{
	vec_each(device, devices) {
		if (text_equal(device->name, name))
			return figure_of(device->index);
	}
	return FIGURE_UNKNOWN;
}

static void scan_root(struct port_set *set, const struct sysfs_root *root)
{
	DIR *listing = directory_list(root->sys < 0 ? AT_FDCWD : root->sys, root->class_path);
	rdma_device_list devices = { 0 };
	/* Without the class there is no ib_core, and asking netlink would load it. */
	const int error = listing && root->live ? list_devices(root, &devices) : ENOENT;

	if (root->network_namespace < 0)
		set->netlink_error = error;
	for (const char *name; listing && (name = directory_next(listing));) {
		struct sighting device = { .root = root,
			                   .class_directory = dirfd(listing),
			                   .name = name,
			                   .index = index_of(&devices, name) };

		TEXT_COPY(vec_push(&set->devices)->name, name);
		/* One that netlink has dropped is being deleted, and waits for its last user. */
		if (!port_filter_takes(set->filter, name, 0))
			tick_off_patterns(set, name, 0);
		else if (device.index.known || error || (!devices.count && root->given))
			scan_device(set, &device);
	}
	vec_free(&devices);
	directory_close(listing);
}

static uint64_t scan(struct job *job)
{
	struct port_set *set = (struct port_set *)job;

	set->devices.count = 0;
	set->quiet_scans++;
	vec_each(port, &set->ports)
		port->seen = false;
	if (set->root.live)
		namespaces_refresh(&set->other_roots, monotonic_ns());
	scan_root(set, &set->root);
	vec_each(root, &set->other_roots)
		scan_root(set, root);
	if (!set->devices.count)
		host_explain_no_device(&set->root, set->no_device, sizeof(set->no_device));
	set->lacks_descriptors = file_limit_was_hit();
	return 0;
}

static void discard(struct job *job)
{
	struct port_set *set = (struct port_set *)job;

	vec_each(port, &set->ports)
		port_reader_free(port->reader);
	vec_free(&set->ports);
	vec_free(&set->unmatched);
	vec_free(&set->devices);
	namespaces_close(&set->other_roots);
	sysfs_root_close(&set->root);
	free(set);
}

struct port_set *port_set_new(const struct sysfs_root *root, const struct port_filter *filter,
                              uint32_t qp_rate)
{
	struct port_set *set = must_calloc(1, sizeof(*set));

	*set = (struct port_set){ .scan = { .run = scan, .discard = discard },
		                  .filter = filter,
		                  .qp_rate = qp_rate };
	sysfs_root_copy(&set->root, root);
	vec_each(pattern, &filter->only)
		*vec_push(&set->unmatched) = *pattern;
	vec_each(pattern, &filter->except)
		*vec_push(&set->unmatched) = *pattern;
	return set;
}

DEFINE_ORDER(in_natural_order, struct rdma_device, strverscmp(a->name, b->name))

void port_set_name_devices(struct port_set *set, char *text, size_t size)
{
	text_copy(text, size, set->devices.count ? "" : "none");
	vec_sort(&set->devices, in_natural_order);
	vec_each(device, &set->devices)
		text_append(text, size, "%s%s", text[0] ? ", " : "", device->name);
}
