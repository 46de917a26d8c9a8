// SPDX-License-Identifier: Apache-2.0
#include "view/prometheus/metrics.h"

#include "base/numbers.h"
#include "base/text.h"
#include "model/format.h"

#define OVERFLOW_KIND "overflow"

void metrics_label_text(char to[static LABEL_SIZE], const char *from)
{
	static const char replacement[] = "\xef\xbf\xbd";
	size_t used = 0;

	while (*from) {
		uint32_t c = 0;
		const size_t length = utf8_decode(from, &c);
		const bool keep = length && (c == '\n' || (c >= ' ' && (c < 0x7f || c >= 0xa0)));
		const size_t size = keep ? length : sizeof(replacement) - 1;

		if (used + size >= LABEL_SIZE)
			break;
		memcpy(to + used, keep ? from : replacement, size);
		used += size;
		from += length ? length : 1;
	}
	to[used] = '\0';
}

static struct port_labels port_labels(const char *device, uint32_t port, const char *pod)
{
	struct port_labels labels = { .port = port };

	metrics_label_text(labels.device, device);
	metrics_label_text(labels.pod, pod);
	return labels;
}

static struct port_labels labels_for(const struct port *port)
{
	return port_labels(port->adapter.name, port->number, port->adapter.pod);
}

static int compare_ports(const struct port_labels *a, const struct port_labels *b)
{
	const int order = port_order(a->device, a->port, b->device, b->port);

	return order ? order : strcmp(a->pod, b->pod);
}

static struct port_series *port_series_for(struct metrics *metrics, const struct port *port)
{
	const struct port_labels labels = labels_for(port);

	vec_each(series, &metrics->ports) {
		if (compare_ports(&series->labels, &labels) == 0)
			return series;
	}

	struct port_series *added = vec_push(&metrics->ports);

	added->labels = labels;
	return added;
}

/* A report has no change across a failed read, but a total must still get what rose meanwhile. */
static uint64_t rise(const struct counter *earlier, const struct counter *later)
{
	return excess_u64(later->risen, earlier->risen);
}

static void add_port(struct metrics *metrics, const struct report *report,
                     const struct port_report *row)
{
	static const struct port unseen;
	const struct port *port = row->port;
	const struct port *found = snapshot_port(report->earlier, port->serial);
	const struct port *before = found ? found : &unseen;
	struct port_series *series = port_series_for(metrics, port);

	series->present = port;
	series->seen_ns = report->later->monotonic_ns;
	for (size_t way = 0; way < DIRECTION_COUNT; way++) {
		const struct port_traffic *earlier = &before->traffic[way];

		series->bytes[way] += rise(&earlier->bytes, &port->traffic[way].bytes);
		series->packets[way] += rise(&earlier->packets, &port->traffic[way].packets);
		books_add(&series->books[way], &row->ledger[way].books);
	}
	for (size_t id = 0; id < HEALTH_COUNT; id++)
		series->health[id] += rise(&before->health[id], &port->health[id]);
}

static int compare_labels(const struct consumer_labels *a, const struct consumer_labels *b)
{
	int order = strcmp(a->kind, b->kind);

	order = order ? order : strcmp(a->job, b->job);
	order = order ? order : strcmp(a->command, b->command);
	order = order ? order : compare_u64(a->pid, b->pid);
	order = order ? order : strverscmp(a->rank, b->rank);
	order = order ? order : strcmp(a->user, b->user);
	return order ? order : compare_ports(&a->rail, &b->rail);
}

static int compare_to_series(const void *labels, const void *series)
{
	return compare_labels(labels, &(*(struct consumer_series *const *)series)->labels);
}

static bool is_overflow(const struct consumer_labels *labels)
{
	return text_equal(labels->kind, OVERFLOW_KIND);
}

static struct consumer_series *consumer_series_for(struct metrics *metrics,
                                                   const struct consumer_labels *labels)
{
	struct consumer_series **slot = vec_search(&metrics->consumers, labels, compare_to_series);

	if (slot)
		return *slot;
	if (!is_overflow(labels) && metrics->label_set_count >= metrics->max_label_sets)
		return consumer_series_for(
			metrics,
			&(struct consumer_labels){ .rail = labels->rail, .kind = OVERFLOW_KIND });
	metrics->label_set_count += !is_overflow(labels);
	slot = vec_push(&metrics->consumers);
	for (; slot > metrics->consumers.items && compare_to_series(labels, slot - 1) < 0; slot--)
		slot[0] = slot[-1];
	*slot = must_calloc(1, sizeof(**slot));
	(*slot)->labels = *labels;
	(*slot)->usage.unmeasured = (*slot)->usage.receives_unmeasured = true;
	return *slot;
}

static void add_usage(struct rail *totals, struct rail step)
{
	/* Peers and QPs have no series, and would pile up for as long as the run lasts. */
	step.peers.count = step.routes.count = step.qps.count = 0;
	/* A series counts what is measured, and must not end for one blind moment. */
	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		struct flow *flow = &step.flow[way];

		flow->blind_samples = flow->job_samples = flow->hidden_samples = 0;
	}
	/* A series follows the port's name, whichever device bears it. */
	step.port_serial = totals->port_serial;
	consumer_add(&(struct consumer){ .rails = { totals, 1, 1 } },
	             &(struct consumer){ .rails = { &step, 1, 1 } });
}

static void add_consumer(struct metrics *metrics, const struct report *report,
                         const struct consumer *consumer)
{
	const struct identity *identity = &consumer->identity;
	struct consumer_labels labels = { .pid = metrics->pid_labels ? identity->process.pid : 0 };

	TEXT_COPY(labels.kind, consumer_kind_name(identity->kind));
	metrics_label_text(labels.command, identity->name);
	metrics_label_text(labels.job, identity->job[0] ? identity->job : identity->pod);
	if (metrics->rank_labels && identity->rank.known)
		TEXT_COPY(labels.rank, format_number_figure(identity->rank).text);
	if (metrics->user_labels && identity->uid.known)
		metrics_label_text(labels.user, identity->user[0]
		                                        ? identity->user
		                                        : format_number_figure(identity->uid).text);
	vec_each(rail, &consumer->rails) {
		labels.rail = labels_for(report_port(report, rail->port_serial)->port);

		struct consumer_series *series = consumer_series_for(metrics, &labels);

		add_usage(&series->usage, *rail);
		series->seen_ns = report->later->monotonic_ns;
	}
}

static void add_finding(struct metrics *metrics, const struct finding *finding, uint64_t now_ns)
{
	const struct finding_series made = { port_labels(finding->device, finding->port, ""),
		                             finding->id, finding->severity, now_ns };

	vec_each(held, &metrics->findings) {
		if (text_equal(held->id, made.id) && held->severity == made.severity &&
		    compare_ports(&held->labels, &made.labels) == 0) {
			*held = made;
			return;
		}
	}
	*vec_push(&metrics->findings) = made;
}

static void consumer_series_free(struct consumer_series *series)
{
	rail_free(&series->usage);
	free(series);
}

/* Forgets what has been away for long, and the present state of the rest. */
static void begin_step(struct metrics *metrics, uint64_t now_ns)
{
	size_t kept = 0;

	vec_each(slot, &metrics->consumers) {
		struct consumer_series *series = *slot;

		if (excess_u64(now_ns, series->seen_ns) > METRICS_RETENTION_NS) {
			metrics->label_set_count -= !is_overflow(&series->labels);
			consumer_series_free(series);
			continue;
		}
		series->usage.qp_count = series->usage.devx_qp_count =
			series->usage.error_qp_count = 0;
		series->usage.oldest_outstanding_ns = FIGURE_UNKNOWN;
		metrics->consumers.items[kept++] = series;
	}
	metrics->consumers.count = kept;
	vec_each(port, &metrics->ports)
		port->present = NULL;
	vec_keep(port, &metrics->ports, port->seen_ns + METRICS_RETENTION_NS >= now_ns);
	vec_keep(held, &metrics->findings, held->seen_ns + METRICS_FINDING_HOLD_NS >= now_ns);
}

void metrics_add(struct metrics *metrics, const struct report *report)
{
	/* Ages count up to the step's start: however long it was, what it holds was not away. */
	begin_step(metrics, report->earlier->monotonic_ns);
	vec_each(row, &report->ports)
		add_port(metrics, report, row);
	vec_each(consumer, &report->consumers)
		add_consumer(metrics, report, consumer);
	vec_each(finding, &report->findings)
		add_finding(metrics, finding, report->later->monotonic_ns);
	for (size_t cause = 0; cause < LOSS_COUNT; cause++)
		figure_add(&metrics->lost[cause], report->lost[cause]);
	metrics->step_count += report->earlier != report->later;
	snapshot_release(metrics->latest);
	metrics->latest = snapshot_retain(report->later);
}

void metrics_free(struct metrics *metrics)
{
	vec_each(slot, &metrics->consumers)
		consumer_series_free(*slot);
	vec_free(&metrics->consumers);
	vec_free(&metrics->ports);
	vec_free(&metrics->findings);
	snapshot_release(metrics->latest);
	metrics->latest = NULL;
}
