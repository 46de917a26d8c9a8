// SPDX-License-Identifier: Apache-2.0
#include "collect/collector.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "collect/host/evidence.h"
#include "collect/host/no_device.h"
#include "collect/os/namespaces.h"
#include "collect/port/evidence.h"
#include "collect/port/set.h"

/* A port that has not answered by then shows as stale. */
#define PATIENCE_NS (900 * NS_PER_MS)

struct collector {
	struct collector_options options;
	struct sysfs_root root;
	sysfs_root_list other_roots;
	struct owners *owners;
	struct port_set ports;
	struct kernel_evidence *kernel; /* these two are NULL for a copied tree */
	struct user_evidence *user;
	struct host_evidence *host;
	uint64_t lost[LOSS_COUNT];
};

static void scan(struct collector *collector)
{
	if (collector->root.live)
		namespaces_refresh(&collector->other_roots, monotonic_ns());
	port_set_scan(&collector->ports, &collector->root, &collector->other_roots);
}

static bool is_among(const string_list *list, const char *text)
{
	vec_each(item, list) {
		if (*item == text)
			return true;
	}
	return false;
}

/* One exclusion list often serves unlike nodes, so an unmatched -x is only worth a line. */
static bool patterns_match(struct port_set *ports)
{
	char names[256];
	bool usable = true;

	port_set_name_devices(ports, names, sizeof(names));
	vec_each(pattern, &ports->unmatched) {
		const bool wanted = is_among(&ports->filter->only, *pattern);

		log_line("%s %s: no such device or port (devices here: %s)", wanted ? "-d" : "-x",
		         *pattern, names);
		usable &= !wanted;
	}
	return usable;
}

struct collector *collector_open(const struct collector_options *options)
{
	struct collector *collector = must_calloc(1, sizeof(*collector));

	if (!sysfs_root_open(&collector->root, options->sysfs)) {
		free(collector);
		return NULL;
	}
	collector->options = *options;
	collector->owners = owners_new();
	collector->host = host_evidence_open(&collector->root, options->inspects_host);
	port_set_init(&collector->ports, options->ports, options->qp_rate, collector->owners);
	scan(collector);
	if (patterns_match(&collector->ports))
		return collector;
	collector_close(collector);
	return NULL;
}

void collector_close(struct collector *collector)
{
	if (!collector)
		return;
	if (collector->user)
		user_evidence_close(collector->user);
	if (collector->kernel)
		kernel_evidence_close(collector->kernel);
	host_evidence_close(collector->host);
	port_set_free(&collector->ports);
	owners_release(collector->owners);
	namespaces_close(&collector->other_roots);
	sysfs_root_close(&collector->root);
	free(collector);
}

bool collector_has_ports(struct collector *collector, char *why, size_t size)
{
	char names[256];

	if (collector->ports.ports.count)
		return true;
	port_set_name_devices(&collector->ports, names, sizeof(names));
	if (collector->ports.devices.count)
		text_format(why, size, "no port is left to show (devices here: %s)", names);
	else
		host_explain_no_device(&collector->root, why, size);
	return false;
}

void collector_attach(struct collector *collector)
{
	if (!collector->root.live)
		return;
	collector->kernel = kernel_evidence_open(collector->options.probes);
	collector->user = user_evidence_open(collector->options.probes,
	                                     collector->options.selection, collector->kernel);
}

static void read_ports(struct collector *collector, bool everything, uint64_t next_ns,
                       struct observation *observation)
{
	scan(collector);
	observation->monotonic_ns = monotonic_ns();
	observation->wall_ns = wall_clock_ns();
	vec_each(port, &collector->ports.ports)
		port_reader_request(port->reader, everything, next_ns);
	/* The last to be asked tends to answer last, so this thread seldom sleeps twice. */
	for (size_t i = collector->ports.ports.count; i-- > 0;)
		port_reader_await(collector->ports.ports.items[i].reader, observation->monotonic_ns,
		                  observation->monotonic_ns + PATIENCE_NS);
	vec_each(port, &collector->ports.ports) {
		port_reader_collect(port->reader, observation, collector->lost);

		struct adapter *adapter =
			&observation->ports.items[observation->ports.count - 1].adapter;

		TEXT_COPY(adapter->name, port->name);
		TEXT_COPY(adapter->pod, port->pod);
	}
	for (size_t cause = 0; cause < LOSS_COUNT; cause++)
		observation->lost[cause].value = collector->lost[cause];
}

static bool ask_about_qp(void *context, const struct qp_key *key, struct qp_sample *sample)
{
	const struct port_set *ports = context;

	vec_each(port, &ports->ports) {
		if (port->device_index.known && port->device_index.value == key->device_index &&
		    port->number == key->port)
			return port_reader_ask(port->reader, key->qpn, sample);
	}
	return false;
}

void collector_observe(struct collector *collector, bool everything, uint64_t next_ns,
                       struct observation *observation)
{
	char why[sizeof(observation->evidence->reason)];

	observation_init(observation);
	gethostname(observation->hostname, sizeof(observation->hostname) - 1);
	read_ports(collector, everything, next_ns, observation);
	judge_counter_evidence(observation);
	if (!collector_has_ports(collector, why, sizeof(why)))
		evidence_set(&observation->evidence[EVIDENCE_COUNTERS], EVIDENCE_OFF, "%s", why);
	if (collector->kernel) {
		const struct qp_query query = { ask_about_qp, &collector->ports };

		judge_psn_evidence(observation, collector->ports.netlink_error);
		kernel_evidence_collect(collector->kernel, observation, &query);
		user_evidence_collect(collector->user, observation);
		owners_collect(collector->owners, observation);
	} else {
		for (enum evidence_kind kind = EVIDENCE_KERNEL; kind < EVIDENCE_COUNT; kind++)
			evidence_set(&observation->evidence[kind], EVIDENCE_OFF,
			             "a copy of sysfs is read alone; run on the node itself");
	}
	host_evidence_collect(collector->host, &collector->other_roots, observation, everything);
}

void collector_start_timing(struct collector *collector)
{
	if (collector->kernel)
		kernel_evidence_start_timing(collector->kernel);
}

void collector_toggle_probes(struct collector *collector, struct process_id process, bool polls)
{
	if (collector->user)
		user_evidence_toggle(collector->user, process, polls);
}

void collector_follow_command(struct collector *collector, pid_t command)
{
	if (collector->user)
		user_evidence_follow_command(collector->user, command);
}
