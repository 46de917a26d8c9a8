// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Keeps a reader for each port, as devices come, go and are renamed. */

#include "base/job.h"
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
	uint32_t serial;
	uint32_t number;
	bool seen;
};

typedef VEC(struct watched_port) watched_port_list;

/* A scan can block, so it is a job. All of this is the job's until that is done. */
struct port_set {
	struct job scan;
	const struct port_filter *filter;
	uint32_t qp_rate;
	struct sysfs_root root;
	sysfs_root_list other_roots;
	watched_port_list
		ports; /* those that are not `seen` have gone, and are the caller's to drop */
	uint32_t last_serial;
	uint32_t quiet_scans;     /* since a reader was last started */
	int netlink_error;        /* an errno, from the last scan of our own namespace */
	bool lacks_descriptors;   /* so what the last scan did not find may still be there */
	char no_device[512];      /* why there is none */
	string_list unmatched;    /* patterns of the filter that no port has matched yet */
	rdma_device_list devices; /* the names of all that exist, watched or not */
};

/* job_end() of its scan frees it. */
struct port_set *port_set_new(const struct sysfs_root *root, const struct port_filter *filter,
                              uint32_t qp_rate);
/* For a message. */
void port_set_name_devices(struct port_set *set, char *text, size_t size);
