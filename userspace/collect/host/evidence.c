// SPDX-License-Identifier: Apache-2.0
#include "collect/host/evidence.h"

#include <errno.h>

#include "base/file.h"
#include "base/numbers.h"
#include "base/text.h"
#include "collect/host/gid_uses.h"
#include "collect/host/no_device.h"
#include "collect/host/pci.h"
#include "collect/host/ports.h"
#include "collect/host/processes.h"
#include "collect/host/system.h"
#include "collect/os/namespaces.h"

#define HARDWARE_PERIOD_NS (60 * NS_PER_SECOND)
#define PORTS_PERIOD_NS    (15 * NS_PER_SECOND)
/* ethtool holds the kernel's network lock while the driver asks its firmware. */
#define PAUSES_PERIOD_NS (5 * NS_PER_SECOND)

/* What tells that a port must be read anew before its time. */
struct port_mark {
	uint32_t serial;
	enum port_state state;
	uint64_t mtu;
	char netdev[INTERFACE_NAME_SIZE];
};

struct host_evidence {
	const struct sysfs_root *root;
	bool thorough;
	struct host_facts *draft; /* its processes and gaps are gathered anew for each sample */
	struct host_facts *published;
	struct process_watch *processes; /* NULL for a copied tree */
	VEC(struct port_mark) marks;     /* like draft->ports, in the observation's order */
	host_gap_list hardware_gaps;
	host_gap_list pause_gaps;
	uint64_t next_hardware_ns;
	uint64_t next_ports_ns;
	uint64_t next_pauses_ns;
};

struct sample {
	const sysfs_root_list *other_roots;
	const struct observation *observation;
};

struct host_evidence *host_evidence_open(const struct sysfs_root *root, bool thorough)
{
	struct host_evidence *host = must_calloc(1, sizeof(*host));

	host->root = root;
	host->thorough = thorough;
	host->draft = host_facts_new();
	if (root->live)
		host->processes = process_watch_new(root->sys, thorough);
	return host;
}

void host_evidence_close(struct host_evidence *host)
{
	if (!host)
		return;
	if (host->processes)
		process_watch_free(host->processes);
	host_facts_release(host->draft);
	host_facts_release(host->published);
	vec_free(&host->marks);
	vec_free(&host->hardware_gaps);
	vec_free(&host->pause_gaps);
	free(host);
}

static const struct sysfs_root *root_of(const struct host_evidence *host,
                                        const struct sample *sample,
                                        const struct port_reading *port)
{
	if (!sample->other_roots || !port->adapter.pod[0])
		return host->root;
	vec_each(root, sample->other_roots) {
		if (text_equal(root->pod, port->adapter.pod))
			return root;
	}
	return host->root;
}

static bool has_same_ports(const struct host_evidence *host, const struct observation *observation)
{
	if (host->marks.count != observation->ports.count)
		return false;
	for (size_t i = 0; i < host->marks.count; i++) {
		if (host->marks.items[i].serial != observation->ports.items[i].serial)
			return false;
	}
	return true;
}

static bool has_same_links(const struct host_evidence *host, const struct observation *observation)
{
	for (size_t i = 0; i < host->marks.count; i++) {
		const struct port_mark *mark = &host->marks.items[i];
		const struct link *link = &observation->ports.items[i].link;

		if (mark->state != link->state || mark->mtu != link->mtu.value ||
		    !text_equal(mark->netdev, link->netdev))
			return false;
	}
	return true;
}

/* Gives each port of the observation its entry, which keeps only the pause readings of before. */
static void list_ports(struct host_evidence *host, const struct observation *observation)
{
	struct host_facts *draft = host->draft;

	draft->ports.count = 0;
	vec_each(port, &observation->ports) {
		const struct host_port *before = host_port_find(host->published, port->serial);
		struct host_port *entry = vec_push(&draft->ports);

		entry->serial = port->serial;
		TEXT_COPY(entry->pci_address, port->adapter.pci_address);
		if (before) {
			entry->pauses = before->pauses;
			entry->pauses_before = before->pauses_before;
		}
	}
}

static void read_hardware(struct host_evidence *host, const struct sample *sample)
{
	const struct observation *observation = sample->observation;
	struct host_facts *draft = host->draft;

	list_ports(host, observation);
	draft->functions.count = 0;
	host->hardware_gaps.count = 0;
	for (size_t i = 0; i < observation->ports.count; i++) {
		const struct port_reading *port = &observation->ports.items[i];
		struct host_port *entry = &draft->ports.items[i];
		int device = host_device_open(root_of(host, sample, port), port);

		pci_add_adapter(draft, device, entry->pci_address);
		FILE_READ_TEXT(device, "sys_image_guid", entry->system_guid);
		descriptor_close(&device);
	}

	const struct pci_scan scan = pci_scan_bus(draft, host->root);
	const bool sees_pods = sample->other_roots && sample->other_roots->count;

	if (!sees_pods && (scan.hidden[0] || (host->root->live && !namespaces_can_enter() &&
	                                      sysfs_is_exclusive_mode(host->root->sys))))
		host_gap_add(&host->hardware_gaps, "stack-incomplete",
		             "devices in other network namespaces are not shown: that takes "
		             "CAP_SYS_ADMIN and the host's processes (root; for serve, "
		             "--keep-capabilities)");
	pci_finish(draft, host->root, &host->hardware_gaps);
	system_read(draft, host->root, observation, &host->hardware_gaps);
	draft->system.no_device[0] = '\0';
	if (!observation->ports.count)
		host_explain_no_device(host->root, draft->system.no_device,
		                       sizeof(draft->system.no_device));
}

static void read_ports(struct host_evidence *host, const struct sample *sample)
{
	const struct observation *observation = sample->observation;

	host->draft->gids.count = 0;
	host->marks.count = 0;
	for (size_t i = 0; i < observation->ports.count; i++) {
		const struct port_reading *port = &observation->ports.items[i];
		const struct sysfs_root *root = root_of(host, sample, port);
		struct host_port *entry = &host->draft->ports.items[i];
		struct port_mark *mark = vec_push(&host->marks);
		int device = host_device_open(root, port);

		host_port_read_gids(host->draft, entry, device, port,
		                    gid_uses_highest_index(host->draft, port->serial));
		host_port_read_interface(entry, root, port);
		descriptor_close(&device);
		mark->serial = port->serial;
		mark->state = port->link.state;
		mark->mtu = port->link.mtu.value;
		TEXT_COPY(mark->netdev, port->link.netdev);
	}
}

static void read_pauses(struct host_evidence *host, const struct sample *sample)
{
	const struct observation *observation = sample->observation;

	host->pause_gaps.count = 0;
	for (size_t i = 0; i < observation->ports.count; i++) {
		const struct port_reading *port = &observation->ports.items[i];
		struct host_port *entry = &host->draft->ports.items[i];
		struct pause_reading reading = { .time_ns = observation->monotonic_ns };

		/* A virtual function does not see the port's counters. */
		if (!port_is_roce(&port->adapter, &port->link) || port->link.state != PORT_ACTIVE ||
		    port->stale || !port->link.netdev[0] || port->adapter.physical_function[0])
			continue;

		const int result =
			pauses_read(&reading, root_of(host, sample, port), port->link.netdev);

		if (result) {
			host_gap_add(
				&host->pause_gaps, "pause-frames", "%s",
				result == -EOPNOTSUPP
					? "an interface has no pause counters that ibtrace knows"
					: "an interface's statistics cannot be read from here");
			continue;
		}
		entry->pauses_before = entry->pauses;
		entry->pauses = reading;
	}
}

static void add_gaps(struct host_facts *facts, const host_gap_list *gaps)
{
	vec_each(gap, gaps)
		*vec_push(&facts->gaps) = *gap;
}

static void add_standing_gaps(struct host_evidence *host, const struct observation *observation)
{
	static const char copied[] = "a copied tree has no processes, libraries or devices";
	const char *reason = host->root->live ? "only doctor and record look for this" : copied;
	host_gap_list *gaps = &host->draft->gaps;
	bool has_roce = false;

	if (host->thorough && host->root->live)
		return;
	vec_each(port, &observation->ports)
		has_roce |= port_is_roce(&port->adapter, &port->link);
	if (!host->root->live) {
		host_gap_add(gaps, "stack-incomplete", "%s", copied);
		host_gap_add(gaps, "memlock-low", "%s", copied);
		host_gap_add(gaps, "numa-remote", "%s", copied);
		if (has_roce)
			host_gap_add(gaps, "gid-mismatch", "%s", copied);
	}
	host_gap_add(gaps, "rdma-unused", "%s", reason);
	if (has_roce)
		host_gap_add(gaps, "pause-frames", "%s", reason);
}

static void publish(struct host_evidence *host, struct observation *observation)
{
	struct host_facts *draft = host->draft;

	draft->processes.count = 0;
	draft->gaps.count = 0;
	add_gaps(draft, &host->hardware_gaps);
	add_gaps(draft, &host->pause_gaps);
	add_standing_gaps(host, observation);
	if (host->processes)
		process_watch_publish(host->processes, draft);
	if (!host->published || !host_facts_equal(host->published, draft)) {
		host_facts_release(host->published);
		host->published = host_facts_copy(draft);
	}
	observation->host = host_facts_retain(host->published);
}

void host_evidence_collect(struct host_evidence *host, const sysfs_root_list *other_roots,
                           struct observation *observation, bool last)
{
	const struct sample sample = { other_roots, observation };
	const uint64_t now_ns = observation->monotonic_ns;

	if (now_ns >= host->next_hardware_ns || !has_same_ports(host, observation)) {
		read_hardware(host, &sample);
		host->next_hardware_ns = now_ns + HARDWARE_PERIOD_NS;
		host->next_ports_ns = 0;
	}
	gid_uses_update(host->draft, observation);
	if (now_ns >= host->next_ports_ns || (last && host->thorough) ||
	    !has_same_links(host, observation) || !gid_uses_are_in_tables(host->draft)) {
		read_ports(host, &sample);
		host->next_ports_ns = now_ns + PORTS_PERIOD_NS;
	}
	if (host->thorough && host->root->live && (now_ns >= host->next_pauses_ns || last)) {
		read_pauses(host, &sample);
		host->next_pauses_ns = now_ns + PAUSES_PERIOD_NS;
	}
	if (host->processes)
		process_watch_update(host->processes, observation, last);
	publish(host, observation);
}
