// SPDX-License-Identifier: Apache-2.0
/* job-stalled and qp-error, and which rails the busy jobs have QPs on. */

#include <time.h>

#include "base/text.h"
#include "diagnose/review.h"

#define BUSY_FOR_NS      ABOUT_SECONDS(1)
#define STALL_INFO_NS    ABOUT_SECONDS(5)
#define STALL_WARNING_NS (60 * NS_PER_SECOND)

enum {
	BUSY_PACKETS_PER_SECOND = 100,
	PAUSES_IN_A_STALL = 3,
	RANKS_TO_A_RAIL = 10, /* a process is busy at this fraction of a rail's floor */
};

static int compare_serial(const void *serial, const void *record)
{
	return compare_u64(*(const uint64_t *)serial,
	                   ((const struct process_record *)record)->serial);
}

static const struct process_record *record_of(const struct watch *watch,
                                              const struct consumer *consumer)
{
	return vec_search(&watch->processes, &consumer->serial, compare_serial);
}

static struct process_record totals_of(const struct consumer *process, uint64_t now)
{
	struct process_record totals = { .serial = process->serial, .moved_ns = now };

	vec_each(rail, &process->rails) {
		totals.packets += rail->loopback_packets;
		for (size_t way = 0; way < DIRECTION_COUNT; way++) {
			totals.packets += rail->flow[way].packets;
			totals.bytes +=
				rail->flow[way].bytes + rail->flow[way].unsized_bytes_at_most;
		}
		if (rail->error_qp_count)
			totals.error_since_ns = now;
	}
	return totals;
}

static void follow_process(struct process_record *record, const struct process_record *totals)
{
	if (!record->error_since_ns || !totals->error_since_ns)
		record->error_since_ns = totals->error_since_ns;
	if (totals->packets <= record->packets || totals->moved_ns <= record->moved_ns)
		return;

	const uint64_t gap_ns = totals->moved_ns - record->moved_ns;
	const double seconds = seconds_from_ns(gap_ns);

	if (record->busy_ns)
		record->longest_pause_ns = max_u64(record->longest_pause_ns, gap_ns);
	if ((double)(totals->packets - record->packets) >= BUSY_PACKETS_PER_SECOND * seconds)
		record->busy_ns += min_u64(gap_ns, NS_PER_SECOND);
	record->bytes_per_second = (double)excess_u64(totals->bytes, record->bytes) / seconds;
	record->packets = totals->packets;
	record->bytes = totals->bytes;
	record->moved_ns = totals->moved_ns;
}

static void follow_processes(struct watch *watch, const struct snapshot *snapshot)
{
	__typeof__(watch->processes) records = { 0 };

	vec_each(consumer, &snapshot->consumers) {
		if (consumer->identity.kind != CONSUMER_PROCESS || consumer->gone)
			continue;

		const struct process_record totals = totals_of(consumer, snapshot->monotonic_ns);
		const struct process_record *before = record_of(watch, consumer);
		struct process_record *record = vec_push(&records);

		*record = before ? *before : totals;
		follow_process(record, &totals);
	}
	vec_free(&watch->processes);
	watch->processes = records;
}

/* A process that has moved within the horizon. */
struct mover {
	const struct identity *identity;
	double bytes_per_second;
};

typedef VEC(struct mover) mover_list;

static mover_list find_movers(const struct watch *watch, const struct snapshot *snapshot,
                              uint64_t within_ns)
{
	mover_list movers = { 0 };

	vec_each(consumer, &snapshot->consumers) {
		const struct process_record *record = record_of(watch, consumer);

		if (record && record->busy_ns &&
		    record->moved_ns + within_ns > snapshot->monotonic_ns)
			*vec_push(&movers) =
				(struct mover){ &consumer->identity, record->bytes_per_second };
	}
	return movers;
}

static double fastest_of_job(const mover_list *movers, const struct identity *member)
{
	double fastest = 0;

	vec_each(mover, movers) {
		if (mover->bytes_per_second > fastest && same_job(mover->identity, member))
			fastest = mover->bytes_per_second;
	}
	return fastest;
}

/* QPs that cannot be measured lay no claim: MPI opens a datagram QP on every device it finds. */
static void claim_rails(struct watch *watch, const struct snapshot *snapshot,
                        const struct consumer *process, const mover_list *movers)
{
	const double job_rate = fastest_of_job(movers, &process->identity);

	vec_each(rail, &process->rails) {
		const struct port *port = snapshot_port(snapshot, rail->port_serial);

		if (!port || !rail->qp_count || rail->unmeasured)
			continue;

		struct port_record *record = watch_port(watch, port->serial);

		record->process_qps += rail->qp_count;
		if (record->claimed_at_ns == snapshot->monotonic_ns ||
		    job_rate * RANKS_TO_A_RAIL < busy_floor(port))
			continue;
		record->claimed_at_ns = snapshot->monotonic_ns;
		record->claimant_pid = process->identity.process.pid;
		record->claimant_qps = rail->qp_count;
		TEXT_COPY(record->claimant, process->identity.name);
	}
}

void follow_jobs(struct watch *watch, const struct snapshot *snapshot, struct moment *present,
                 uint64_t elapsed_ns)
{
	follow_processes(watch, snapshot);

	mover_list movers = find_movers(watch, snapshot, HORIZON_NS);

	vec_each(record, &watch->ports)
		record->process_qps = 0;
	vec_each(consumer, &snapshot->consumers) {
		if (record_of(watch, consumer))
			claim_rails(watch, snapshot, consumer, &movers);
	}
	vec_each(mark, &present->marks) {
		if (watch_port(watch, mark->serial)->claimed_at_ns == snapshot->monotonic_ns)
			mark->claimed_ns += elapsed_ns;
	}
	vec_free(&movers);
}

/* A process's QPs on the report's ports. */
struct holdings {
	const struct port *port; /* the only one, or NULL */
	uint32_t qps;
	uint32_t error_qps;
	const struct port *error_port; /* the first with any */
	bool out_of_sight;             /* a rail that once moved can no longer be measured */
	uint64_t outstanding_ns;
	uint64_t last_progress_ns;
	uint64_t psn_period_ns;
};

static struct holdings holdings_of(const struct report *report, const struct consumer *process)
{
	struct holdings held = { 0 };

	vec_each(rail, &process->rails) {
		const struct port_report *row = report_port(report, rail->port_serial);

		held.last_progress_ns = max_u64(held.last_progress_ns, rail->last_progress_ns);
		if (!row || !rail->qp_count)
			continue;
		held.port = held.qps ? NULL : row->port;
		held.qps += rail->qp_count;
		held.error_qps += rail->error_qp_count;
		if (rail->error_qp_count && !held.error_port)
			held.error_port = row->port;
		held.out_of_sight |= (rail->unmeasured || rail->flow[TX].blind_samples ||
		                      rail->flow[RX].blind_samples || rail->flow[TX].job_samples ||
		                      rail->flow[RX].job_samples || row->port->stale) &&
		                     rail->last_progress_ns;
		held.outstanding_ns =
			max_u64(held.outstanding_ns, rail->oldest_outstanding_ns.value);
		held.psn_period_ns = max_u64(held.psn_period_ns, row->port->psn_period_ns.value);
	}
	return held;
}

static struct finding *add_about(struct report *report, const char *id, bool warns,
                                 const struct port *port, const struct identity *process)
{
	struct finding *finding =
		finding_add(&report->findings, id, warns ? SEVERITY_WARNING : SEVERITY_INFO, port);

	finding->pid = process->process.pid;
	finding->rank = process->rank;
	TEXT_COPY(finding->job, process->job);
	TEXT_FORMAT(finding->message, "%s (pid %u%s%s)", process->name, finding->pid,
	            process->job[0] ? ", job " : "", process->job);
	return finding;
}

/* Closing a connection also passes through the error state, but does not stay in it. */
static void judge_qp_errors(const struct watch *watch, struct report *report,
                            const struct consumer *process, const struct process_record *record,
                            const struct holdings *held)
{
	const uint64_t lasted_ns = excess_u64(report->later->monotonic_ns, record->error_since_ns);
	const bool persists = lasted_ns >= persistence_ns(report);

	if (!persists && record->error_since_ns != watch->first_ns)
		return;

	struct finding *finding =
		add_about(report, "qp-error", persists, held->error_port, &process->identity);

	TEXT_APPEND(finding->message, " has had %u of its %u QPs in the error state for %.0f s",
	            held->error_qps, held->qps, seconds_from_ns(lasted_ns));
	TEXT_FORMAT(finding->hint,
	            "such a QP sends nothing more: `ibtrace procs --qps -p %u` names its peer, and "
	            "the job's log has the first failed completion",
	            finding->pid);
}

/* In UTC, so that a replay words it the same anywhere. */
static void append_time(struct finding *finding, const struct snapshot *snapshot, uint64_t ago_ns)
{
	const time_t then = (time_t)(excess_u64(snapshot->wall_ns, ago_ns) / NS_PER_SECOND);
	struct tm parts = { 0 };

	gmtime_r(&then, &parts);
	TEXT_APPEND(finding->message, "%02d:%02d:%02d UTC, %.0f s ago", parts.tm_hour, parts.tm_min,
	            parts.tm_sec, seconds_from_ns(ago_ns));
}

static void judge_stall(const struct watch *watch, struct report *report,
                        const struct consumer *process, const struct process_record *record,
                        const struct holdings *held)
{
	const uint64_t now = report->later->monotonic_ns;
	const uint64_t still_ns =
		excess_u64(now, max_u64(record->moved_ns, held->last_progress_ns));
	const uint64_t usual_pause_ns = max_u64(record->longest_pause_ns, held->psn_period_ns);
	const bool waits = held->outstanding_ns >= STALL_INFO_NS;

	if (record->busy_ns < BUSY_FOR_NS || held->out_of_sight || still_ns < STALL_INFO_NS ||
	    (!waits && still_ns < PAUSES_IN_A_STALL * usual_pause_ns))
		return;

	mover_list movers = find_movers(watch, report->later, STALL_WARNING_NS);
	const bool job_is_still =
		still_ns >= STALL_WARNING_NS && fastest_of_job(&movers, &process->identity) <= 0;
	struct finding *finding = add_about(report, "job-stalled", waits || job_is_still,
	                                    held->port, &process->identity);

	vec_free(&movers);
	TEXT_APPEND(finding->message, " was busy, but its QPs (%u) last moved at ", held->qps);
	append_time(finding, report->later, still_ns);
	if (waits)
		TEXT_APPEND(finding->message, "; a work request has been outstanding for %.0f s",
		            seconds_from_ns(held->outstanding_ns));
	TEXT_FORMAT(finding->hint,
	            "unless it is computing or writing a checkpoint, it waits for a peer: `ibtrace "
	            "procs --qps -p %u` lists them, and `ibtrace fleet` compares the job's nodes",
	            finding->pid);
}

void judge_jobs(struct watch *watch, struct report *report)
{
	vec_each(consumer, &report->later->consumers) {
		const struct process_record *record = record_of(watch, consumer);

		if (!record)
			continue;

		const struct holdings held = holdings_of(report, consumer);

		if (held.error_qps)
			judge_qp_errors(watch, report, consumer, record, &held);
		if (held.qps > held.error_qps)
			judge_stall(watch, report, consumer, record, &held);
	}
}
