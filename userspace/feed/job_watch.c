// SPDX-License-Identifier: Apache-2.0
#include "feed/job_watch.h"

#include "account/difference.h"
#include "base/numbers.h"
#include "base/text.h"
#include "feed/window.h"

/* Of /proc/PID/stat, on every architecture that this runs on. */
#define NS_PER_TICK (10 * NS_PER_MS)

static bool has_job(const struct job_watch *watch, const struct snapshot *snapshot)
{
	return vec_find(consumer, &snapshot->consumers,
	                selection_takes(&watch->options->selection, &consumer->identity));
}

/* By name, since serials start anew with each run of a recorder. */
static uint32_t place_of(struct job_summary *job, const struct rail *rail)
{
	struct job_port *port =
		vec_find(known, &job->ports,
	                 known->number == rail->port && text_equal(known->device, rail->device));

	if (!port) {
		port = vec_push(&job->ports);
		TEXT_COPY(port->device, rail->device);
		port->number = rail->port;
	}
	return (uint32_t)(port - job->ports.items);
}

static void note_life(struct job_summary *job, const struct consumer *process,
                      const struct report *step)
{
	const struct snapshot *now = step->later;
	const uint64_t age_ns =
		excess_u64(now->monotonic_ns, process->identity.process.start_ticks * NS_PER_TICK);
	const uint64_t start_ns = now->wall_ns - age_ns;

	if (process->identity.kind != CONSUMER_PROCESS)
		return;
	if (!job->start_ns || start_ns + NS_PER_SECOND < job->start_ns) {
		job->first = process->identity;
		job->start_ns = start_ns;
	}
	job->start_ns = min_u64(job->start_ns, start_ns);
	/* It ended at some time within the sample that first found it gone. */
	if (process->gone) {
		const uint64_t since_ns = process->activity.state == PROCESS_EXITED
		                                  ? process->activity.since_ns
		                                  : now->monotonic_ns;

		job->end_ns =
			max_u64(job->end_ns,
		                now->wall_ns - excess_u64(now->monotonic_ns, since_ns) -
		                        min_u64(now->monotonic_ns - step->earlier->monotonic_ns,
		                                NS_PER_SECOND) /
		                                2);
	}
}

static void note_peak(struct figure *peak, struct payload payload, double seconds)
{
	if (payload.bytes.known && seconds > 0)
		*peak = figure_of(
			max_u64(peak->value, (uint64_t)((double)payload.bytes.value / seconds)));
}

/* `risen` goes on across a failed read, where a report's change is unknown. */
static void note_health(struct job_port *port, const struct report *step, uint32_t serial)
{
	const struct port *earlier = snapshot_port(step->earlier, serial);
	const struct port *later = snapshot_port(step->later, serial);

	for (enum health_id id = 0; earlier && later && id < HEALTH_COUNT; id++) {
		const struct figure rise = {
			excess_u64(later->health[id].risen, earlier->health[id].risen), true
		};

		if (later->health[id].status != COUNTER_OK)
			continue;
		if (health_is_error(id))
			figure_add(&port->errors, rise);
		else if (health_is_retransmit(id))
			figure_add(&port->retransmits, rise);
	}
}

static void add_process(struct job_summary *job, const struct consumer *change)
{
	struct consumer *sum = vec_find(known, &job->processes,
	                                text_equal(known->identity.id, change->identity.id));

	if (!sum)
		sum = vec_push(&job->processes);
	sum->identity = change->identity;
	consumer_add(sum, change);
	/* As in one long report, these are the last step's: a good second vouches for no other. */
	vec_each(rail, &change->rails) {
		struct rail *total = consumer_rail(sum, rail->port_serial);

		total->has_bounds = rail->has_bounds;
		total->unmeasured = rail->unmeasured;
		total->receives_unmeasured = rail->receives_unmeasured;
	}
}

static void add_step(struct job_summary *job, struct report *step)
{
	struct consumer all = { 0 };

	vec_each(consumer, &step->consumers) {
		vec_each(rail, &consumer->rails) {
			const uint32_t serial = rail->port_serial;

			rail->port_serial = place_of(job, rail);
			if (!consumer_rail(&all, rail->port_serial))
				note_health(&job->ports.items[rail->port_serial], step, serial);
		}
		add_process(job, consumer);
		consumer_add_to_job(&all, consumer);
	}
	/* A short last sample is too rough for a rate. */
	for (enum direction way = 0; step->seconds >= 0.5 && way < DIRECTION_COUNT; way++) {
		note_peak(&job->peak[way], payload_of(all.rails.items, all.rails.count, way),
		          step->seconds);
		vec_each(rail, &all.rails)
			note_peak(&job->ports.items[rail->port_serial].peak[way],
			          payload_of(rail, 1, way), step->seconds);
	}
	consumer_free(&all);
	vec_each(consumer, &step->later->consumers) {
		if (vec_find(own, &job->processes,
		             text_equal(own->identity.id, consumer->identity.id)))
			note_life(job, consumer, step);
	}
	TEXT_COPY(job->hostname, step->later->hostname);
	job->until_ns = step->later->wall_ns;
}

static bool concerns(const struct job_summary *job, const struct finding *finding)
{
	if (finding->pid)
		return vec_find(process, &job->processes,
		                process->identity.process.pid == finding->pid);
	if (finding->job[0])
		return is_of_job(&job->first, finding->job);
	/* A rail that it should have used and did not is its concern too. */
	return !finding->device[0] || finding->severity > SEVERITY_INFO ||
	       vec_find(port, &job->ports, text_equal(port->device, finding->device));
}

static void close_stay(struct job_watch *watch)
{
	struct job_summary *job = &watch->summary;
	struct report report;

	if (watch->window && window_close(watch->window, &report)) {
		vec_each(finding, &report.findings) {
			if (concerns(job, finding) &&
			    !vec_find(known, &job->findings,
			              known->pid == finding->pid &&
			                      text_equal(known->message, finding->message) &&
			                      text_equal(known->device, finding->device)))
				*vec_push(&job->findings) = *finding;
		}
		report_free(&report);
	}
	if (watch->window)
		window_free(watch->window);
	watch->window = NULL;
}

/* When it was last seen. */
static bool is_running(const struct job_summary *job)
{
	return vec_find(process, &job->processes,
	                process->identity.kind == CONSUMER_PROCESS && !process->gone);
}

/* A report leaves out a process that had no QP left, and a snapshot in the end does too. */
static void note_departures(struct job_summary *job, const struct snapshot *before,
                            const struct snapshot *now)
{
	vec_each(process, &job->processes) {
		const struct consumer *own =
			vec_find(consumer, &now->consumers,
		                 text_equal(consumer->identity.id, process->identity.id));

		if (!own && !process->gone && process->identity.kind == CONSUMER_PROCESS)
			job->end_ns = max_u64(job->end_ns, before->wall_ns);
		process->gone = !own || own->gone;
	}
}

void job_watch_feed(struct job_watch *watch, const struct feed_item *item)
{
	const bool is_there = has_job(watch, item->snapshot);
	struct report step;

	if (item->starts_over || !is_there)
		close_stay(watch);
	watch->was_cut |= item->starts_over && is_running(&watch->summary);
	if (is_there && (item->starts_over || !watch->previous || watch->was_cut)) {
		watch->summary.since_ns = item->snapshot->wall_ns;
		watch->was_cut = false;
	}
	if (is_there && !item->starts_over && watch->previous) {
		if (!watch->window) {
			watch->window = window_new(watch->options);
			window_feed(watch->window, watch->previous);
		}
		window_feed(watch->window, item->snapshot);
		report_build(&step, watch->previous, item->snapshot, NULL, watch->options);
		add_step(&watch->summary, &step);
		report_free(&step);
	}
	if (watch->previous && !watch->was_cut)
		note_departures(&watch->summary, watch->previous, item->snapshot);
	snapshot_release(watch->previous);
	watch->previous = snapshot_retain(item->snapshot);
}

DEFINE_ORDER(by_rank, struct consumer, identity_order(&a->identity, &b->identity))
DEFINE_ORDER(by_name, struct rail, port_order(a->device, a->port, b->device, b->port))
DEFINE_ORDER(worst_first, struct finding, finding_order(a, b))

void job_watch_end(struct job_watch *watch)
{
	struct job_summary *job = &watch->summary;

	close_stay(watch);
	if (is_running(job))
		job->end_ns = 0;
	snapshot_release(watch->previous);
	vec_sort(&job->processes, by_rank);
	vec_each(process, &job->processes) {
		consumer_add_to_job(&job->whole, process);
		vec_sort(&process->rails, by_name);
	}
	vec_sort(&job->whole.rails, by_name);
	vec_sort(&job->findings, worst_first);
}
