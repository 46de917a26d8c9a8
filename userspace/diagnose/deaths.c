// SPDX-License-Identifier: Apache-2.0
/* qp-error of a process that has exited: most programs do at their first failed completion. */

#include "base/text.h"
#include "diagnose/review.h"

/* From the failure to the exit, which may have a log to write and memory to unpin. */
#define DYING_NS (5 * NS_PER_SECOND)

enum {
	STATUS_FLUSHED = 5 /* IB_WC_WR_FLUSH_ERR, which closing a connection gives too */
};

static uint64_t failures_of(const struct port *port)
{
	uint64_t failures = 0;

	for (enum health_id id = 0; id < HEALTH_COUNT; id++) {
		if (health_kinds[id].class == HEALTH_FAILURE ||
		    health_kinds[id].class == HEALTH_REJECTED)
			failures += port->health[id].risen;
	}
	return failures;
}

static bool has_failed_on(const struct watch *watch, const struct snapshot *snapshot,
                          const struct consumer *process, const struct rail *rail)
{
	const struct consumer *before = snapshot_consumer(watch->latest, process->serial);
	const struct rail *earlier = before ? consumer_rail(before, rail->port_serial) : NULL;

	return rail->devx_retries_exceeded > (earlier ? earlier->devx_retries_exceeded : 0) ||
	       vec_find(event, &snapshot->events,
	                event->kind == EVENT_COMPLETION_ERROR &&
	                        event->consumer_serial == process->serial &&
	                        event->status.value != STATUS_FLUSHED &&
	                        text_equal(event->device, rail->device));
}

/* The port's counters do not say whose work it was, but one that lives on may own up. */
static bool may_have_failed_on(struct watch *watch, const struct snapshot *snapshot,
                               const struct rail *rail)
{
	const uint64_t failed_ns = watch_port(watch, rail->port_serial)->failed_ns;

	if (!failed_ns || failed_ns + DYING_NS < snapshot->monotonic_ns || !rail->last_progress_ns)
		return false;
	vec_each(other, &snapshot->consumers) {
		const struct rail *theirs =
			other->gone ? NULL : consumer_rail(other, rail->port_serial);

		if (theirs && theirs->error_qp_count)
			return false;
	}
	return true;
}

static void remember_death(struct watch *watch, const struct snapshot *snapshot,
                           const struct consumer *process, const struct port *port,
                           uint64_t failed_ns, bool is_certain)
{
	struct finding *finding = &vec_push(&watch->memories)->finding;

	*finding = (struct finding){ .id = "qp-error",
		                     .severity = SEVERITY_WARNING,
		                     .port = port->number,
		                     .began_ns = failed_ns,
		                     .seen_ns = snapshot->monotonic_ns,
		                     .has_ended = true };
	TEXT_COPY(finding->device, port->adapter.name);
	finding_name_process(finding, &process->identity);
	TEXT_APPEND(finding->message, " exited just after %s",
	            is_certain ? "work of its own had failed"
	                       : "work had failed on its port, by the port's counters");
	TEXT_COPY(finding->hint,
	          "the job's log has the first failed completion. A peer that died or was "
	          "cancelled first does this too; else look at the path to it");
}

static void follow_process(struct watch *watch, const struct snapshot *snapshot,
                           const struct consumer *process, struct process_record *record)
{
	const struct port *port = NULL;

	vec_each(rail, &process->rails) {
		if (has_failed_on(watch, snapshot, process, rail)) {
			record->failed_ns = snapshot->monotonic_ns;
			record->failed_port = rail->port_serial;
		}
	}
	if (!process->gone)
		return;
	if (record->failed_ns + DYING_NS >= snapshot->monotonic_ns)
		port = snapshot_port(snapshot, record->failed_port);
	if (port) {
		remember_death(watch, snapshot, process, port, record->failed_ns, true);
		return;
	}
	vec_each(rail, &process->rails) {
		port = snapshot_port(snapshot, rail->port_serial);
		if (port && may_have_failed_on(watch, snapshot, rail)) {
			remember_death(watch, snapshot, process, port,
			               watch_port(watch, port->serial)->failed_ns, false);
			return;
		}
	}
}

void follow_deaths(struct watch *watch, const struct snapshot *snapshot)
{
	if (!watch->latest)
		return;
	vec_each(port, &snapshot->ports) {
		const struct port *before = snapshot_port(watch->latest, port->serial);

		if (before && failures_of(port) > failures_of(before))
			watch_port(watch, port->serial)->failed_ns = snapshot->monotonic_ns;
	}
	vec_each(consumer, &snapshot->consumers) {
		struct process_record *record = watch_process(watch, consumer);

		if (record)
			follow_process(watch, snapshot, consumer, record);
	}
}
