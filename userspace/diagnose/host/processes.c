// SPDX-License-Identifier: Apache-2.0
#include "base/numbers.h"
#include "base/text.h"
#include "diagnose/host/checks.h"
#include "model/host_stack.h"

/* The defaults of distributions and container runtimes: 64 KiB, 8 MiB and 64 MiB. */
#define SMALL_MEMLOCK_BYTES (UINT64_C(64) << 20)
/* Logs, metrics and rendezvous stay far below; collectives over TCP are far above. */
#define TCP_FLOOR_BYTES_PER_SECOND 1e6
#define TCP_FLOOR_BYTES            UINT64_C(4000000)
#define BUSY_BYTES_PER_SECOND      1e7

typedef bool process_test(const struct host_process *process);

static bool in_window(const struct host_check *check, const struct host_process *process)
{
	return !process->ended_ns || process->ended_ns > check->report->earlier->monotonic_ns;
}

/*
 * The ranks of a job share a fault, so the first speaks for them all. Gives their number, or 0
 * when this process does not pass the test or is not the first.
 */
static size_t count_alike(const struct host_check *check, const struct host_process *process,
                          process_test *test)
{
	size_t count = 0;

	if (!in_window(check, process) || !test(process))
		return 0;
	vec_each(other, &check->facts->processes) {
		if (!in_window(check, other) || !test(other) ||
		    other->has_qps != process->has_qps || !text_equal(other->name, process->name) ||
		    !text_equal(other->job, process->job))
			continue;
		if (other < process)
			return 0;
		count++;
	}
	return count;
}

static struct finding *add_for(const struct host_check *check, const char *id,
                               enum severity severity, const struct host_process *process,
                               size_t count)
{
	struct finding *finding = finding_add(check->findings, id, severity, NULL);

	finding->pid = process->pid;
	TEXT_FORMAT(finding->message, "%s (pid %u", process->name, process->pid);
	if (process->job[0])
		TEXT_APPEND(finding->message, ", job %s", process->job);
	if (count > 1)
		TEXT_APPEND(finding->message, ", and %zu more like it", count - 1);
	TEXT_APPEND(finding->message, ")");
	return finding;
}

static bool has_small_memlock(const struct host_process *process)
{
	return process->uses_rdma && process->memlock_limited &&
	       process->memlock_bytes <= SMALL_MEMLOCK_BYTES;
}

static void check_memlock(const struct host_check *check, const struct host_process *process)
{
	const size_t count = count_alike(check, process, has_small_memlock);

	if (!count)
		return;

	/* A monitor opens a device too, and registers nothing. */
	struct finding *finding =
		add_for(check, "memlock-low", process->has_qps ? SEVERITY_WARNING : SEVERITY_INFO,
	                process, count);

	TEXT_APPEND(
		finding->message,
		" may lock only %llu KiB and lacks CAP_IPC_LOCK, so registering more memory fails",
		(unsigned long long)(process->memlock_bytes >> 10));
	TEXT_COPY(finding->hint,
	          "start it with ulimit -l unlimited: LimitMEMLOCK=infinity for slurmd or the "
	          "container runtime, --ulimit memlock=-1 for Docker, or memlock in limits.conf");
}

static double mean_rate(const struct host_process *process, uint64_t bytes)
{
	return process->watched_ns ? (double)bytes / seconds_from_ns(process->watched_ns) : 0;
}

static bool is_busy(const struct host_process *process, uint64_t bytes)
{
	return bytes >= TCP_FLOOR_BYTES && mean_rate(process, bytes) >= TCP_FLOOR_BYTES_PER_SECOND;
}

static bool falls_back_to_tcp(const struct host_process *process)
{
	return !process->uses_rdma && is_busy(process, process->interface_sent_bytes) &&
	       (!process->tcp_known || is_busy(process, process->tcp_sent_bytes));
}

static void check_unused(const struct host_check *check, const struct host_process *process)
{
	const size_t count = count_alike(check, process, falls_back_to_tcp);

	if (!count)
		return;

	const struct explanation missing = explain_user_stack(&process->stack);
	/* Frameworks load these two unasked, so they show no intent. */
	const bool is_sure = process->tcp_known && !text_equal(process->transport, "UCX") &&
	                     !text_equal(process->transport, "libfabric");
	struct finding *finding = add_for(
		check, "rdma-unused", is_sure ? SEVERITY_WARNING : SEVERITY_INFO, process, count);

	TEXT_APPEND(finding->message, " %s%s and holds no RDMA device",
	            process->transport[0] ? "has " : "is a rank of a multi-node job",
	            process->transport);
	if (process->tcp_known)
		TEXT_APPEND(
			finding->message, ", but sends %s over TCP",
			finding_rate(check->options, mean_rate(process, process->tcp_sent_bytes))
				.text);
	TEXT_APPEND(finding->message, " while %s sends %s", process->interface,
	            finding_rate(check->options, mean_rate(process, process->interface_sent_bytes))
	                    .text);
	if (missing.cause[0]) {
		TEXT_APPEND(finding->message, ": %s lacks %s",
		            process->has_own_root ? "its root file system" : "this system",
		            missing.cause);
		TEXT_FORMAT(finding->hint, "%s%s",
		            process->has_own_root ? "in its container: " : "", missing.remedy);
	} else {
		TEXT_COPY(finding->hint,
		          "check NCCL_IB_DISABLE, NCCL_NET, NCCL_IB_HCA, UCX_TLS and FI_PROVIDER; "
		          "NCCL_DEBUG=INFO or UCX_LOG_LEVEL=info shows which transport it chose");
	}
}

static bool is_far(const struct host_process *process, const struct pci_function *adapter)
{
	return process->near_numa_nodes && adapter && adapter->has_numa_node &&
	       adapter->numa_node < MAX_NUMA_NODES &&
	       !(process->near_numa_nodes >> adapter->numa_node & 1);
}

static uint64_t bytes_in_window(const struct rail *rail, const struct consumer *before)
{
	const struct rail *earlier = before ? consumer_rail(before, rail->port_serial) : NULL;
	uint64_t bytes = 0;

	for (size_t way = 0; way < DIRECTION_COUNT; way++) {
		const struct flow *now = &rail->flow[way];
		const struct flow *then = earlier ? &earlier->flow[way] : &(struct flow){ 0 };

		bytes += excess_u64(now->bytes + now->unsized_bytes_at_most,
		                    then->bytes + then->unsized_bytes_at_most);
	}
	return bytes;
}

/* A process that stripes over all rails is far from some; only its busiest rails count. */
static void check_numa(const struct host_check *check, const struct host_process *process,
                       const struct consumer *consumer)
{
	const struct consumer *before = snapshot_consumer(check->report->earlier, consumer->serial);
	const struct port *far_port = NULL;
	uint64_t far_bytes = 0;
	uint64_t near_bytes = 0;

	vec_each(rail, &consumer->rails) {
		const struct port_report *row = report_port(check->report, rail->port_serial);
		const uint64_t bytes = bytes_in_window(rail, before);

		if (!is_far(process, host_port_function(check->facts, rail->port_serial))) {
			near_bytes = max_u64(near_bytes, bytes);
		} else if (row && bytes > far_bytes) {
			far_bytes = bytes;
			far_port = row->port;
		}
	}
	if (!far_port || far_bytes / 2 < near_bytes ||
	    (double)far_bytes < BUSY_BYTES_PER_SECOND * check->report->seconds)
		return;

	const uint32_t node = host_port_function(check->facts, far_port->serial)->numa_node;
	struct finding *finding =
		finding_add(check->findings, "numa-remote", SEVERITY_INFO, far_port);

	finding->pid = process->pid;
	TEXT_FORMAT(
		finding->message,
		"%s (pid %u) is busy on this rail, which is on NUMA node %u, but may run only on "
		"CPUs far from that node",
		process->name, process->pid, node);
	TEXT_FORMAT(
		finding->hint,
		"bind it there (numactl --cpunodebind=%u, or srun --cpu-bind), or give it a rail "
		"near its CPUs",
		node);
}

void host_check_processes(const struct host_check *check)
{
	bool has_active_port = false;

	vec_each(row, &check->report->ports)
		has_active_port |= row->port->link.state == PORT_ACTIVE;
	vec_each(process, &check->facts->processes) {
		check_memlock(check, process);
		if (has_active_port)
			check_unused(check, process);
		if (!process->near_numa_nodes)
			continue;
		vec_each(consumer, &check->report->later->consumers) {
			const struct process_id *id = &consumer->identity.process;

			if (id->pid == process->pid && id->start_ticks == process->start_ticks)
				check_numa(check, process, consumer);
		}
	}
}
