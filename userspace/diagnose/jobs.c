// SPDX-License-Identifier: Apache-2.0
/* job-stalled, and qp-error of processes that live. */

#include <time.h>

#include "base/text.h"
#include "diagnose/review.h"

#define BUSY_FOR_NS      ABOUT_SECONDS(1)
#define STALL_INFO_NS    ABOUT_SECONDS(5)
#define STALL_WARNING_NS (60 * NS_PER_SECOND)

enum {
	BUSY_PACKETS_PER_SECOND = 100,
	BUSY_IN_ALL_PACKETS = 1000,
	PAUSES_IN_A_STALL = 3,
};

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

/* A span of a recording may begin within a stall, but its totals reach back to the run's start. */
static struct process_record resume(const struct consumer *process, struct process_record totals)
{
	uint64_t moved_ns = 0;

	vec_each(rail, &process->rails)
		moved_ns = max_u64(moved_ns, rail->last_progress_ns);
	if (moved_ns && moved_ns < totals.moved_ns && totals.packets >= BUSY_IN_ALL_PACKETS) {
		totals.moved_ns = moved_ns;
		totals.busy_ns = BUSY_FOR_NS;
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
		if (consumer->identity.kind != CONSUMER_PROCESS)
			continue;

		const struct process_record totals = totals_of(consumer, snapshot->monotonic_ns);
		const struct process_record *before = watch_process(watch, consumer);
		struct process_record *record = vec_push(&records);

		*record = before ? *before : watch->latest ? totals : resume(consumer, totals);
		follow_process(record, &totals);
	}
	vec_free(&watch->processes);
	watch->processes = records;
}

void follow_jobs(struct watch *watch, const struct snapshot *snapshot)
{
	follow_processes(watch, snapshot);
	vec_each(record, &watch->ports)
		record->process_qps = 0;
	vec_each(consumer, &snapshot->consumers) {
		vec_each(rail, &consumer->rails) {
			if (watch_process(watch, consumer) && !consumer->gone &&
			    !rail->unmeasured && snapshot_port(snapshot, rail->port_serial))
				watch_port(watch, rail->port_serial)->process_qps += rail->qp_count;
		}
	}
}

static bool job_has_moved(const struct watch *watch, const struct identity *member,
                          uint64_t since_ns)
{
	vec_each(consumer, &watch->latest->consumers) {
		const struct process_record *record = watch_process(watch, consumer);

		if (record && record->busy_ns && record->moved_ns > since_ns &&
		    same_job(&consumer->identity, member))
			return true;
	}
	return false;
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

	/* The text tells of a job once. */
	vec_each(other, &report->findings)
		finding->is_folded |= other != finding && process->job[0] &&
		                      other->severity >= finding->severity &&
		                      text_equal(other->id, id) &&
		                      text_equal(other->job, process->job);
	finding_name_process(finding, process);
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

	finding->began_ns = record->error_since_ns;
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

	const bool job_is_still =
		still_ns >= STALL_WARNING_NS &&
		!job_has_moved(watch, &process->identity, excess_u64(now, STALL_WARNING_NS));
	struct finding *finding = add_about(report, "job-stalled", waits || job_is_still,
	                                    held->port, &process->identity);

	finding->began_ns = now - still_ns;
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
		const struct process_record *record = watch_process(watch, consumer);

		if (!record || consumer->gone)
			continue;

		const struct holdings held = holdings_of(report, consumer);

		if (held.error_qps)
			judge_qp_errors(watch, report, consumer, record, &held);
		if (held.qps > held.error_qps)
			judge_stall(watch, report, consumer, record, &held);
	}
}
