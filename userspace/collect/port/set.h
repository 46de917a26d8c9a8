// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Keeps a reader for each port, as devices come, go and are renamed. */

#include "collect/os/sysfs_root.h"
#include "collect/port/reader.h"
#include "model/port_filter.h"

struct watched_port {
	struct port_reader *reader;
	uint64_t namespace_inode;
	uint64_t device_inode;
	char name[DEVICE_NAME_SIZE];
	char pod[64];
	struct figure device_index;
	uint32_t number;
	bool seen;
};

struct port_set {
	const struct port_filter *filter;
	uint32_t qp_rate;
	struct owners *owners;

	VEC(struct watched_port) ports;
	uint32_t last_serial;
	uint32_t quiet_scans;     /* since a reader was last started */
	int netlink_error;        /* an errno, from the last scan of our own namespace */
	string_list unmatched;    /* patterns of the filter that no port has matched yet */
	rdma_device_list devices; /* the names of all that exist, watched or not */
};

void port_set_init(struct port_set *set, const struct port_filter *filter, uint32_t qp_rate,
                   struct owners *owners);
void port_set_scan(struct port_set *set, const struct sysfs_root *own,
                   const sysfs_root_list *others);
/* For a message. */
void port_set_name_devices(struct port_set *set, char *text, size_t size);
void port_set_free(struct port_set *set);
