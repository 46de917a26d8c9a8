// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * What the host around the adapters is like. Shared by reference, and never changed once made.
 * It is plain data without pointers between its parts; empty text and a zero mean "unknown".
 */

#include <stdatomic.h>
#include <stdbool.h>

#include "base/vec.h"
#include "model/port.h"

enum {
	PCI_ADDRESS_SIZE = 16,
	INTERFACE_NAME_SIZE = 16,
	MAX_NUMA_NODES = 64,
	MOST_PKEYS = 16,
	PKEY_FULL_MEMBER = 0x8000,
};

enum answer {
	ANSWER_UNKNOWN,
	ANSWER_NO,
	ANSWER_YES,
	ANSWER_COUNT
};

static inline enum answer answer_of(bool yes)
{
	return yes ? ANSWER_YES : ANSWER_NO;
}

struct pcie_link {
	uint32_t megatransfers; /* per second and lane */
	uint32_t lanes;
};

enum pci_role {
	PCI_OTHER,
	PCI_BRIDGE,
	PCI_GPU,
	PCI_ADAPTER,
	PCI_ADAPTER_WITHOUT_DEVICE, /* it should have an RDMA device and has none */
	PCI_DATA_DIRECT,            /* the function through which a ConnectX-8 reaches its GPU */
	PCI_ROLE_COUNT
};

/* Bits of a bridge's Access Control Services control register. */
enum {
	ACS_SOURCE_VALIDATION = 0x01,
	ACS_REQUEST_REDIRECT = 0x04,
	ACS_COMPLETION_REDIRECT = 0x08,
	ACS_DIRECT_TRANSLATED = 0x40,
};

/* What Advanced Error Reporting has counted of one kind. */
struct pci_errors {
	uint64_t total;
	uint64_t run;     /* its latest rises, each within a minute of the one before */
	uint64_t rose_ns; /* monotonic; 0 when it never has */
};

/* An adapter, a GPU, or a bridge above one. */
struct pci_function {
	char address[PCI_ADDRESS_SIZE];
	char parent[PCI_ADDRESS_SIZE];      /* empty on a root bus */
	char host_bridge[PCI_ADDRESS_SIZE]; /* "pci0000:00" */
	char driver[32];
	char iommu[16]; /* "off", or its group's type: identity, DMA, DMA-FQ */
	char iommu_group[12];
	char chip[40]; /* its VPD's V3, where Data Direct needs it to pair functions */
	enum pci_role role;
	uint32_t slot_functions; /* the physical ones of its kind in its slot */
	struct pci_errors corrected, uncorrected;
	uint32_t vendor;
	bool is_virtual;
	bool has_numa_node;
	uint32_t numa_node;
	struct pcie_link link;
	struct pcie_link max_link;
	enum answer rdma_module_loaded; /* of an adapter without a device */
	bool acs_known;
	uint32_t acs_control; /* 0 also for a bridge without the capability */
};

struct host_gid {
	uint32_t port_serial;
	uint32_t index;
	uint32_t roce_version;      /* 1 or 2; 0 when it is no RoCE GID */
	char address[ADDRESS_SIZE]; /* as gid_normalise() writes it */
	char netdev[INTERFACE_NAME_SIZE];
};

/* The QPs of one owner that use one GID of a RoCE port. */
struct gid_use {
	uint32_t port_serial;
	uint32_t pid; /* 0 for the kernel's */
	char owner[32];
	struct figure index;
	char gid[ADDRESS_SIZE]; /* as it was when they connected */
	uint32_t qpn;           /* one of them */
	uint32_t qp_count;
	uint64_t ended_ns; /* monotonic; 0 while one of them lives */
};

struct pause_counts {
	uint64_t sent;
	uint64_t received;
	uint64_t discarded;
	uint64_t damaged; /* symbols */
};

/* A driver may count the same frame by priority and for the port, so the two are never added. */
struct pause_reading {
	uint64_t time_ns; /* monotonic; 0 when there is none */
	struct pause_counts by_priority;
	struct pause_counts by_port;
};

enum ipoib_mode {
	IPOIB_NONE,
	IPOIB_DATAGRAM,
	IPOIB_CONNECTED,
	IPOIB_MODE_COUNT
};

struct host_port {
	uint32_t serial;
	char pci_address[PCI_ADDRESS_SIZE];
	char system_guid[24]; /* shared by the PCI functions of one card */
	bool gids_known;
	uint32_t interface_mtu;
	bool interface_down;
	enum answer has_verbs_entry; /* in sysfs */
	enum answer has_verbs_node;  /* under /dev, where other devices have theirs */
	char pkeys[5 * MOST_PKEYS];  /* "ffff 8003", up to the first empty entry */
	char subnet[20];             /* of the interface's IPv4 address: "10.0.0.0/24" */
	enum answer answers_any_arp; /* for the addresses of other interfaces too */
	enum ipoib_mode ipoib_mode;
	bool ipoib_can_connect;
	struct pause_reading pauses;
	struct pause_reading pauses_before; /* for windows shorter than the time between readings */
};

struct member_reading {
	uint64_t time_ns; /* monotonic; 0 when there is none */
	uint64_t tx_bytes, rx_bytes;
	uint64_t failures;
};

/* One interface of the bond under a port. */
struct bond_member {
	uint32_t port_serial;
	char name[INTERFACE_NAME_SIZE];
	bool is_up;
	bool is_active;
	bool may_stand_by; /* the bond's mode has one member carry everything */
	uint32_t megabits;
	struct member_reading now, before;
};

/* What an application finds of the RDMA stack in one root file system. */
struct user_stack {
	enum answer verbs_library;
	enum answer verbs_nodes; /* /dev/infiniband/uverbs* */
	enum answer cm_library;
	enum answer cm_node;
	char missing_provider[16];
};

/* A process that uses RDMA, or a rank of a multi-node job that does not. */
struct host_process {
	uint32_t pid;
	uint64_t start_ticks;
	char name[64];
	char job[64];
	uint64_t ended_ns; /* monotonic; 0 while it runs */

	bool uses_rdma;
	bool has_qps;
	bool memlock_limited; /* it has a limit, and no CAP_IPC_LOCK that would lift it */
	uint64_t memlock_bytes;
	uint64_t near_numa_nodes; /* a bit for each node close to a CPU that it may run on */

	/* The rest is for a rank without a device. */
	char transport[16]; /* the library that it has for RDMA, if it is no rank after all */
	bool has_own_root;
	struct user_stack stack;
	uint64_t watched_ns; /* the time that the two byte counts cover */
	bool tcp_known;
	uint64_t tcp_sent_bytes;
	char interface[INTERFACE_NAME_SIZE]; /* the one in its namespace that sent most */
	uint64_t interface_sent_bytes;
};

/* A check that could not look at everything. */
struct host_gap {
	char finding_id[24];
	char reason[200];
};

typedef VEC(struct host_gap) host_gap_list;

struct host_system {
	bool virtual_machine;
	bool uses_containers; /* ibtrace runs in one, or this is a Kubernetes node */
	bool hides_devices;   /* some may be in network namespaces that are out of sight */
	enum answer verbs_module;
	enum answer cm_module;
	struct user_stack stack;
	enum answer peer_memory;
	enum answer dma_buf;
	char no_device[384]; /* why there is no RDMA device at all; empty when there is one */
};

struct host_facts {
	atomic_uint references;
	struct host_system system;
	VEC(struct pci_function) functions; /* by address */
	VEC(struct host_port) ports;
	VEC(struct host_gid) gids;       /* a port's are adjacent, by index */
	VEC(struct bond_member) members; /* a port's are adjacent */
	VEC(struct gid_use) gid_uses;
	VEC(struct host_process) processes;
	host_gap_list gaps;
};

/* These have one reference. */
struct host_facts *host_facts_new(void);
struct host_facts *host_facts_copy(const struct host_facts *facts);
/* Both allow NULL. */
struct host_facts *host_facts_retain(struct host_facts *facts);
void host_facts_release(struct host_facts *facts);
bool host_facts_equal(const struct host_facts *a, const struct host_facts *b);

/* These allow NULL facts, and give NULL when there is none. */
const struct host_port *host_port_find(const struct host_facts *facts, uint32_t serial);
const struct pci_function *host_function_find(const struct host_facts *facts, const char *address);
const struct pci_function *host_port_function(const struct host_facts *facts, uint32_t serial);

/* Adds a gap unless the list has it. */
void host_gap_add(host_gap_list *gaps, const char *finding_id, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* NULL for none. */
const char *ipoib_mode_name(enum ipoib_mode mode);

bool port_is_roce(const struct adapter *adapter, const struct link *link);

/* A GID or an IP address in the shortest IPv6 form: "::ffff:192.0.2.1". False for other text. */
bool gid_normalise(const char *text, char address[ADDRESS_SIZE]);
bool gid_is_ipv4(const struct host_gid *gid);
bool gid_is_link_local(const struct host_gid *gid);
bool gid_is_routable(const struct host_gid *gid);
/* One of that interface if there is one, and IPv4 before IPv6; NULL when there is none. */
const struct host_gid *host_routable_gid(const struct host_facts *facts, uint32_t serial,
                                         const char *netdev);
/* Allows NULL facts. */
bool host_port_is_ipv6_only(const struct host_facts *facts, uint32_t serial);
/* "RoCE v2 IPv4", "RoCE v1 link-local", "not RoCE": the same on nodes that are set up alike. */
const char *gid_kind(const struct host_gid *gid);
/* The entry with the use's address and index, as far as it has them; NULL when there is none. */
const struct host_gid *host_gid_find(const struct host_facts *facts, const struct gid_use *use);
