// SPDX-License-Identifier: Apache-2.0
/* no-device, device-lost and port-unreadable. */

#include "base/text.h"
#include "diagnose/peers.h"
#include "diagnose/review.h"

static struct memory *remember_loss(struct watch *watch, const char *device, uint64_t ns)
{
	struct memory *memory = vec_push(&watch->memories);

	memory->finding = (struct finding){ .id = "device-lost",
		                            .severity = SEVERITY_CRITICAL,
		                            .began_ns = ns };
	TEXT_COPY(memory->finding.device, device);
	TEXT_COPY(memory->finding.hint,
	          "`dmesg` says whether its firmware failed, it fell off the PCI bus, or its "
	          "driver was unloaded; jobs that used it must be restarted");
	return memory;
}

static bool is_lost(const struct memory *memory, const struct adapter *adapter)
{
	const size_t slot = strlen(memory->pci_address);

	return !memory->finding.has_ended &&
	       (text_equal(memory->finding.device, adapter->name) ||
	        (slot && text_equal(memory->pci_address, adapter->pci_address)) ||
	        (slot && strstr(adapter->name, "bond") &&
	         !strncmp(memory->pci_address, adapter->pci_address, slot - 1)));
}

/* Pods take devices and give them back, and virtual functions are made for them. */
static bool comes_and_goes(struct watch *watch, const struct snapshot *snapshot,
                           const struct port *port)
{
	const struct adapter *adapter = &port->adapter;
	const bool is_virtual = port_is_virtual_function(port) ||
	                        strstr(adapter->pci_address, ".sf.") ||
	                        (snapshot->host && snapshot->host->system.hides_devices);

	return adapter->pod[0] || port->link.role == ROLE_PLANE ||
	       (is_virtual && !watch_port(watch, port->serial)->process_qps);
}

static void follow_departure(struct watch *watch, const struct snapshot *snapshot,
                             const struct port *port)
{
	const struct adapter *adapter = &port->adapter;

	if (snapshot_port(snapshot, port->serial) || comes_and_goes(watch, snapshot, port) ||
	    vec_find(sibling, &snapshot->ports,
	             text_equal(sibling->adapter.name, adapter->name) &&
	                     snapshot_port(watch->latest, sibling->serial)) ||
	    vec_find(memory, &watch->memories, is_lost(memory, adapter)))
		return;

	struct memory *memory = remember_loss(watch, adapter->name, snapshot->monotonic_ns);

	TEXT_COPY(memory->pci_address, adapter->pci_address);
	TEXT_FORMAT(memory->finding.message, "the device%s%s went away while it was watched",
	            adapter->pci_address[0] ? " at " : "", adapter->pci_address);
}

static void follow_arrival(struct watch *watch, const struct adapter *adapter, uint64_t now_ns)
{
	vec_keep(memory, &watch->memories, !adapter->pod[0] || !is_lost(memory, adapter));
	vec_each(memory, &watch->memories) {
		if (!is_lost(memory, adapter))
			continue;
		memory->finding.has_ended = true;
		memory->finding.seen_ns = now_ns;
		TEXT_APPEND(memory->finding.message, ", and came back as %s", adapter->name);
	}
}

static bool fails_now(const struct counter *counter)
{
	return counter->status == COUNTER_UNREADABLE && counter->read_in;
}

static bool answers(const struct port *port)
{
	return !port->stale && port->link.state != PORT_UNKNOWN &&
	       !fails_now(&port->traffic[TX].bytes) && !fails_now(&port->traffic[RX].bytes);
}

void follow_presence(struct watch *watch, const struct snapshot *snapshot)
{
	const uint64_t now_ns = snapshot->monotonic_ns;

	for (size_t i = 0; watch->latest && i < watch->latest->ports.count; i++)
		follow_departure(watch, snapshot, &watch->latest->ports.items[i]);
	vec_each(port, &snapshot->ports) {
		struct port_record *record = watch_port(watch, port->serial);

		if (!record->answered_ns)
			follow_arrival(watch, &port->adapter, now_ns);
		if (!record->answered_ns || answers(port))
			record->answered_ns = now_ns;
		else if (port->stale) /* a late answer is still one */
			record->answered_ns = max_u64(record->answered_ns, port->sampled_ns);
	}
	vec_each(event, &snapshot->events) {
		if (event->kind != EVENT_DEVICE || !text_equal(event->what, "fatal"))
			continue;

		struct finding *finding =
			&remember_loss(watch, event->device, event->monotonic_ns)->finding;

		finding->has_ended = true;
		finding->seen_ns = now_ns;
		TEXT_COPY(finding->message, "the device reported a fatal error");
	}
}

/* Management functions are a kind of their own, so one among like rails is a broken rail. */
static bool is_mute_among_rails(const struct report *report, const struct port *port)
{
	int majority = 0;

	if (port_role(port) != ROLE_MANAGEMENT || port->link.state != PORT_ACTIVE ||
	    port_is_virtual_function(port))
		return false;
	vec_each(row, &report->ports) {
		if (port->adapter.board_id[0] &&
		    text_equal(row->port->adapter.board_id, port->adapter.board_id) &&
		    !link_rates_differ(&row->port->link, &port->link))
			majority += port_role(row->port) == ROLE_MANAGEMENT ? -1 : 1;
	}
	return majority > 0;
}

static void judge_answers(struct watch *watch, struct report *report, const struct port *port)
{
	const uint64_t answered_ns = watch_port(watch, port->serial)->answered_ns;
	const uint64_t silent_ns = excess_u64(report->later->monotonic_ns, answered_ns);
	const bool is_mute = is_mute_among_rails(report, port);
	const bool never_read = port->stale && !port->sampled_ns && answered_ns == watch->first_ns;

	if (!is_mute && !never_read && (answers(port) || silent_ns < persistence_ns(report)))
		return;

	struct finding *finding =
		finding_add(&report->findings, "port-unreadable", SEVERITY_WARNING, port);

	if (is_mute) {
		TEXT_COPY(finding->message,
		          "its counters cannot be read, while those of like rails can");
	} else {
		finding->began_ns = answered_ns;
		TEXT_FORMAT(finding->message, "%s for %.0f s, so nothing is known of its health",
		            port->stale ? "a read of it has been stuck" : "reads of it have failed",
		            seconds_from_ns(silent_ns));
	}
	TEXT_COPY(finding->hint, "its firmware may have hung: look for command timeouts and health "
	                         "reports in `dmesg`, then reset the adapter or reboot");
}

void judge_presence(struct watch *watch, struct report *report)
{
	const struct snapshot *now = report->later;
	const char *reason = now->host && now->host->system.no_device[0]
	                             ? now->host->system.no_device
	                             : now->evidence[EVIDENCE_COUNTERS].reason;

	vec_each(row, &report->ports)
		judge_answers(watch, report, row->port);
	if (now->ports.count)
		return;

	struct finding *finding =
		finding_add(&report->findings, "no-device", SEVERITY_WARNING, NULL);

	TEXT_COPY(finding->message, reason[0] ? reason : "this node has no RDMA device");
	TEXT_COPY(finding->hint, "look for an adapter with `lspci`, and for its driver (mlx5_ib, "
	                         "for example) with `lsmod` and in `dmesg`; a container must be "
	                         "given the device");
}
