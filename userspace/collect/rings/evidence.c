// SPDX-License-Identifier: Apache-2.0
#include "collect/rings/evidence.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/text.h"
#include "collect/rings/walker.h"
#include "model/drivers.h"
#include "probe/kernel/probes.h"

#define PATIENCE_NS (500 * NS_PER_MS)
/* The inode of the first pid namespace, from which alone a walk meets every process. */
#define HOST_PID_NAMESPACE 0xeffffffcU

#define UNSEEN "so DEVX QPs, such as UCX's, are unseen. UCX_IB_MLX5_DEVX_OBJECTS= has UCX use none"

static bool wants_rings(const struct probe_options *options)
{
	return options->rings <= RINGS_ON;
}

static bool has_devx(const struct port_reading *port)
{
	return driver_of(&port->adapter).has_devx;
}

static bool sees_every_process(void)
{
	struct stat status;

	return !stat("/proc/self/ns/pid", &status) && status.st_ino == HOST_PID_NAMESPACE;
}

/* The hook kept the whole reply to the last query, of which netlink passes on only the PSNs. */
static void add_messages(const struct walker *walker, struct port_reading *port)
{
	const struct walked_adapter *adapter = vec_find(
		known, &walker->adapters, known->device_index == port->adapter.index.value);

	vec_each(sample, &port->qps) {
		const struct context_key key = { adapter ? adapter->address : 0, sample->key.qpn };
		struct qp_context context;

		if (!adapter || sample->time_ns < port->time_ns || !sample->peer_qpn.value ||
		    bpf_map_lookup_elem(walker->contexts, &key, &context) ||
		    context.psns[TX] != sample->psn[TX].value ||
		    context.psns[RX] != sample->psn[RX].value)
			continue;
		sample->messages[TX] = figure_of(context.messages[TX]);
		sample->messages[RX] = figure_of(context.messages[RX]);
		sample->acked_psn = context.acked_psn;
	}
}

static const char *explain(int error)
{
	if (error == ETIMEDOUT)
		return "its memory does not answer: it is stuck in the kernel";
	return "its memory may not be read: that takes CAP_SYS_PTRACE, and "
	       "kernel.yama.ptrace_scope below 3";
}

/* False when some process's QPs are missing from the observation. */
static bool read_owners(struct walker *walker, struct observation *observation)
{
	struct evidence *evidence = &observation->evidence[EVIDENCE_RINGS];
	const uint64_t deadline_ns = monotonic_ns() + PATIENCE_NS;
	bool has_all = true;

	evidence->state = EVIDENCE_ON;
	vec_each(owner, &walker->owners)
		ring_reader_request(owner->reader);
	vec_each(owner, &walker->owners) {
		const int error = ring_reader_collect(owner->reader, observation, deadline_ns);

		has_all &= error != ETIMEDOUT;
		if (error == ETIMEDOUT || error == EPERM)
			evidence_set(evidence, EVIDENCE_PARTIAL, "%s (pid %u): %s", owner->name,
			             owner->pid, explain(error));
		if (!owner->has_qps && error != ETIMEDOUT) {
			ring_reader_free(owner->reader);
			owner->reader = NULL;
		}
	}
	vec_keep(owner, &walker->owners, owner->reader);
	return has_all;
}

static void await_walk(struct walker *walker)
{
	pthread_mutex_lock(&walker->lock);
	walker->is_awaited = true;
	pthread_mutex_unlock(&walker->lock);
	job_submit(&walker->job);
	job_await(&walker->job, monotonic_ns() + 2 * PATIENCE_NS);
}

void ring_evidence_prepare(struct ring_evidence *rings, const struct kernel_evidence *kernel,
                           const struct probe_options *options)
{
	const struct module_probes *module = kernel_evidence_objects(kernel);

	if (!module || module->incarnation != rings->incarnation)
		ring_evidence_close(rings);
	if (rings->walker || rings->is_unwanted || !module || !module->attachment.iterator)
		return;
	rings->incarnation = module->incarnation;
	rings->walker = walker_new(&module->attachment, wants_rings(options));
	await_walk(rings->walker);
}

void ring_evidence_collect(struct ring_evidence *rings, struct observation *observation)
{
	struct evidence *evidence = &observation->evidence[EVIDENCE_OBJECTS];

	rings->is_unwanted = !vec_find(port, &observation->ports, has_devx(port));
	if (rings->is_unwanted)
		ring_evidence_close(rings);
	if (!rings->walker)
		return;
	await_walk(rings->walker);
	HOLD(&rings->walker->lock);

	const bool has_all = read_owners(rings->walker, observation);

	evidence->state = EVIDENCE_ON;
	if (!rings->walker->is_complete)
		evidence_set(evidence, EVIDENCE_PARTIAL,
		             "a process's objects change too fast to be listed, or are too many");
	else if (!sees_every_process())
		evidence_set(
			evidence, EVIDENCE_PARTIAL,
			"processes outside this pid namespace are not seen: run in the host's");
	vec_each(port, &observation->ports) {
		if (!has_devx(port) || !port->adapter.index.known)
			continue;
		port->owners_known =
			has_all && evidence->state == EVIDENCE_ON && port->is_only_port;
		add_messages(rings->walker, port);
	}
}

void ring_evidence_explain(const struct kernel_evidence *kernel,
                           const struct probe_options *options, struct observation *observation)
{
	const struct module_probes *module = kernel_evidence_objects(kernel);
	struct evidence *objects = &observation->evidence[EVIDENCE_OBJECTS];
	struct evidence *rings = &observation->evidence[EVIDENCE_RINGS];
	const char *why = module && module->trouble[0]
	                          ? module->trouble
	                          : observation->evidence[EVIDENCE_KERNEL].reason;

	if (!vec_find(port, &observation->ports, has_devx(port))) {
		evidence_set(objects, EVIDENCE_OFF, "there is no mlx5 port");
		objects->is_moot = true;
	} else if (objects->state == EVIDENCE_OFF) {
		evidence_set(objects, EVIDENCE_OFF, "%s; " UNSEEN,
		             why[0] ? why : "mlx5_ib has only just been loaded");
	}
	if (objects->state == EVIDENCE_OFF) {
		*rings = *objects;
	} else if (!wants_rings(options)) {
		evidence_set(rings, EVIDENCE_OFF,
		             options->rings == RINGS_OFF
		                     ? "left out (--no-rings)"
		                     : "a command that runs on reads them only with --rings");
		rings->is_moot = true;
	}
}

void ring_evidence_close(struct ring_evidence *rings)
{
	if (rings->walker)
		job_end(&rings->walker->job);
	rings->walker = NULL;
}
