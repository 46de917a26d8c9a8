// SPDX-License-Identifier: Apache-2.0
#include "feed/recorded.h"

#include "base/log.h"
#include "base/numbers.h"
#include "model/format.h"

struct recorded_feed {
	struct feed feed; /* first, so that the one is the other */
	struct feed_options options;
	struct span span;
	bool lends_selection;
	struct port_filter unmatched; /* the patterns that no snapshot has matched yet */
	bool has_taken_port;
	bool has_left_port;

	bool has_started;
	bool has_moved;
	uint64_t origin_ns; /* the wall clock that windows of another interval are counted from */
	uint64_t due_ns;    /* the monotonic time at which such a window ends */
	uint64_t window_count;
};

/* A window ends at whichever snapshot is nearest to its end, so late samples do not add up. */
static bool reaches_due_time(struct recorded_feed *self, const struct snapshot *snapshot,
                             const struct snapshot *following)
{
	const uint64_t interval_ns = self->options.interval_ns;
	const uint64_t halfway_ns =
		snapshot->monotonic_ns + (following->monotonic_ns - snapshot->monotonic_ns) / 2;

	if (halfway_ns < self->due_ns)
		return false;
	self->due_ns += ((halfway_ns - self->due_ns) / interval_ns + 1) * interval_ns;
	return true;
}

static bool closes_window(struct recorded_feed *self, const struct recorded_snapshot *taken,
                          bool is_first)
{
	const struct recorded_snapshot *following = &self->span.next;
	const struct snapshot *snapshot = taken->snapshot;
	const uint64_t interval_ns = self->options.interval_ns;

	if (!following->snapshot || following->starts_run)
		return !is_first;
	if (!interval_ns || interval_ns == taken->interval_ns)
		return !is_first && taken->closed_window &&
		       (interval_ns || self->options.plan.runs_on);
	if (is_first)
		self->due_ns = snapshot->monotonic_ns + interval_ns -
		               excess_u64(snapshot->wall_ns, self->origin_ns) % interval_ns;
	return reaches_due_time(self, snapshot, following->snapshot) && !is_first;
}

static void tick_off_patterns(string_list *unmatched, const struct snapshot *snapshot)
{
	vec_keep(pattern, unmatched,
	         !vec_find(port, &snapshot->ports,
	                   port_pattern_matches(*pattern, port->adapter.name, port->number)));
}

static void note_ports(struct recorded_feed *self, const struct snapshot *snapshot)
{
	tick_off_patterns(&self->unmatched.only, snapshot);
	tick_off_patterns(&self->unmatched.except, snapshot);
	vec_each(port, &snapshot->ports) {
		const bool taken = port_filter_takes(&self->options.report->ports,
		                                     port->adapter.name, port->number);

		self->has_taken_port |= taken;
		self->has_left_port |= !taken;
	}
}

/* Or `doctor` would call a port healthy that it never saw. As live, a needless -x is no error. */
static bool found_its_ports(const struct recorded_feed *self)
{
	static const char missing[] = "no such device or port in what was read of the recording";

	vec_each(pattern, &self->unmatched.except)
		log_line("-x %s: %s", *pattern, missing);
	vec_each(pattern, &self->unmatched.only)
		log_line("-d %s: %s", *pattern, missing);
	if (self->unmatched.only.count)
		return false;
	if (self->has_taken_port || !self->has_left_port)
		return true;
	log_line("-x leaves no port of the recording to show");
	return false;
}

static enum feed_status next(struct feed *feed, struct feed_item *item)
{
	struct recorded_feed *self = (struct recorded_feed *)feed;
	const uint64_t count = self->options.count;

	if (!self->span.next.snapshot || (count && self->window_count >= count))
		return FEED_END;

	const struct recorded_snapshot taken = span_take(&self->span);
	const bool is_first = !self->has_started || taken.starts_run;

	note_ports(self, taken.snapshot);
	if (self->has_started && taken.starts_run) {
		log_line("another run of the recorder starts at %s; no report spans the two",
		         format_timestamp(taken.snapshot->wall_ns).text);
		self->origin_ns = taken.snapshot->wall_ns;
	}
	*item = (struct feed_item){ .snapshot = taken.snapshot,
		                    .closes_window = closes_window(self, &taken, is_first),
		                    .starts_over =
		                            is_first && (self->has_started || self->has_moved) };
	self->has_started = true;
	self->window_count += item->closes_window;
	return FEED_SNAPSHOT;
}

static int close_feed(struct feed *feed)
{
	struct recorded_feed *self = (struct recorded_feed *)feed;
	const int status = found_its_ports(self) ? STATUS_DONE : STATUS_FAILED;

	vec_free(&self->unmatched.only);
	vec_free(&self->unmatched.except);
	if (self->lends_selection)
		vec_free(&self->options.report->selection.jobs);
	span_close(&self->span);
	free(self);
	return status;
}

/* Reports were narrowed to COMMAND's processes live, and nobody could name those again. */
static void lend_selection(struct recorded_feed *self)
{
	const struct recording *recording = &self->span.recording;
	struct selection *selection = &self->options.report->selection;

	if (self->options.recording->all_consumers || recording->has_several_runs ||
	    !selection_is_empty(selection))
		return;
	vec_each(process, &recording->header.selected_processes)
		*vec_push(&selection->processes) = *process;
	vec_each(job, &recording->header.selected_jobs)
		*vec_push(&selection->jobs) = job->name;
	self->lends_selection = true;
	if (!selection_is_empty(selection))
		log_line("the recording was made with a selection of processes; --all-consumers "
		         "shows the others too");
}

static void say_what_it_lacks(const struct feed_options *options)
{
	const uint64_t step_ns = min_u64(options->recording->recorded_interval_ns, NS_PER_SECOND);

	if (options->report->list_qps && !options->recording->recorded_qps)
		log_line("the recording lists no QPs: it was made without --qps");
	if (options->interval_ns && options->interval_ns < step_ns)
		log_line("the recording has a snapshot every %s, so no window is shorter",
		         format_duration(step_ns).text);
}

struct feed *recorded_feed_open(const struct feed_options *options, int *status)
{
	struct recorded_feed *self = must_calloc(1, sizeof(*self));

	*status = span_open(&self->span, options->recording);
	if (*status != STATUS_DONE) {
		free(self);
		return NULL;
	}
	self->feed = (struct feed){ .ready = -1, .next = next, .close = close_feed };
	self->options = *options;
	self->origin_ns = self->span.next.snapshot->wall_ns;
	options->recording->recorded_interval_ns = self->span.next.interval_ns;
	options->recording->recorded_qps = self->span.recording.header.lists_qps;
	lend_selection(self);
	vec_copy(&self->unmatched.only, &options->report->ports.only);
	vec_copy(&self->unmatched.except, &options->report->ports.except);
	note_ports(self, self->span.next.snapshot);
	say_what_it_lacks(options);
	return &self->feed;
}

const struct span *recorded_feed_span(const struct feed *feed)
{
	return &((const struct recorded_feed *)feed)->span;
}

void recorded_feed_seek(struct feed *feed, uint64_t wall_ns)
{
	struct recorded_feed *self = (struct recorded_feed *)feed;

	span_seek(&self->span, wall_ns);
	self->has_started = false;
	self->has_moved = true;
	self->window_count = 0;
}
