// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stdint.h>

#include "model/counter.h"
#include "model/health.h"
#include "model/totals.h"

enum {
	DEVICE_NAME_SIZE = 64,
	ADDRESS_SIZE = 48, /* a GID or an IP address as text */
	LARGEST_MTU = 4096,
};

enum port_state {
	PORT_UNKNOWN,
	PORT_DOWN,
	PORT_INIT,
	PORT_ARMED,
	PORT_ACTIVE
};

enum link_layer {
	LINK_UNKNOWN,
	LINK_INFINIBAND,
	LINK_ETHERNET
};

enum counter_source {
	SOURCE_NONE,
	SOURCE_COUNTERS,
	SOURCE_COUNTERS_EXT,
	SOURCE_HW_COUNTERS,
	SOURCE_NETDEV
};

/* How packets are wrapped on the wire; it sets the size of their headers. */
enum framing {
	FRAMING_UNKNOWN,
	FRAMING_INFINIBAND,
	FRAMING_ROCE_V1,
	FRAMING_ROCE_V2_IPV4,
	FRAMING_ROCE_V2_IPV6
};

enum port_role {
	ROLE_NETWORK,
	ROLE_PLANE,      /* one plane of an XDR port, on its smi device */
	ROLE_UPLINK,     /* of a switchdev device, whose traffic another of its ports counts */
	ROLE_MANAGEMENT, /* as the functions that manage a board's NVLink switches */
	PORT_ROLE_COUNT
};

struct adapter {
	char name[DEVICE_NAME_SIZE];
	char driver[32]; /* the bus driver (mlx5_core), or the module of a software device */
	char firmware[64];
	char board_id[64];
	char hca_type[32];
	char node_type[16]; /* CA, RNIC (which is iWARP), ... */
	char node_guid[24]; /* 0x and 16 hex digits */
	char pci_address[16];
	char physical_function[16]; /* of a virtual function: its parent's PCI address */
	char pod[64];               /* of a device that lives in a pod's network namespace */
	struct figure index; /* the kernel's, which a rename keeps; unknown without netlink */
};

struct link {
	enum port_state state;
	enum link_layer layer;
	char phys_state[32]; /* LinkUp, Polling, Disabled, ... */
	char rate[24];       /* "400 Gb/sec" */
	char speed[8];       /* "NDR" */
	struct figure lanes;
	struct figure bytes_per_second;
	struct figure mtu;
	struct figure lid;
	struct figure sm_lid;
	char port_guid[24];
	char subnet_prefix[24];
	char netdev[16];      /* the Ethernet interface under it, or the IPoIB interface over it */
	enum port_role role;  /* as set up; port_role() has the last word */
	enum framing framing; /* assumed for QPs whose own is unknown */
};

/* One direction's running totals of what explains the port's counters. */
struct books {
	PORT_TOTALS(TOTAL_MEMBER)
};

struct port_traffic {
	struct counter bytes;
	struct counter packets;
	struct books books;
};

/* A port as a snapshot holds it. */
struct port {
	uint32_t serial; /* kept by a rename; a device made anew gets another */
	uint32_t number;
	struct adapter adapter;
	struct link link;
	bool stale;          /* a read is stuck, so these are older values */
	uint64_t sampled_ns; /* when the traffic counters were read */
	enum counter_source source;
	char counter_note[160]; /* why counters are missing */
	struct port_traffic traffic[DIRECTION_COUNT];
	struct counter health[HEALTH_COUNT];
	struct figure qp_count; /* listed QPs, less the management ones; unknown without netlink */
	struct figure
		psn_period_ns; /* set when --qp-rate makes PSN figures coarser than a sample */
};

/* These give NULL for an unknown link layer, no source and unknown framing. */
const char *port_state_name(enum port_state state);
const char *link_layer_name(enum link_layer layer);
const char *counter_source_name(enum counter_source source);
const char *framing_name(enum framing framing);

const char *port_role_name(enum port_role role);
enum port_role port_role(const struct port *port);
/* Whether its traffic is another port's to count, and so is left unknown. */
bool link_repeats_traffic(const struct link *link);

void books_add(struct books *to, const struct books *from);
struct books books_since(const struct books *earlier, const struct books *later);
/* The sum of the ledger's parts. */
uint64_t books_explain(const struct books *books, enum total_unit of_unit);

/* Natural order: mlx5_2 before mlx5_10, then by port number. */
int port_order(const char *device_a, uint32_t port_a, const char *device_b, uint32_t port_b);
