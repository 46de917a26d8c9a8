// SPDX-License-Identifier: Apache-2.0

#include "view/prometheus/text.h"

enum split {
	WHOLE,
	BY_DIRECTION,
	BY_OPERATION
};

/* One consumer on one rail, or one direction or operation of it, as a family sees it. */
struct subject {
	struct family *family;
	struct labels labels;
	const struct rail *usage;
	size_t part; /* the direction or the operation */
};

#define PUT_FLOW(member, key, unit, help)                                                          \
	static void put_##member(const struct subject *of)                                         \
	{                                                                                          \
		if (rail_flow_is_known(of->usage, of->part))                                       \
			family_put(of->family, &of->labels, of->usage->flow[of->part].member);     \
	}
FLOW_TOTALS(PUT_FLOW)
#define FLOW_FAMILY(member, key, unit, help)                                                       \
	{ "consumer_" key "_total", "counter", BY_DIRECTION, put_##member, help },

static void put_assumed_packets(const struct subject *of)
{
	if (!of->usage->unmeasured)
		family_put(of->family, &of->labels, of->usage->assumed_packets);
}

static void put_queue_pairs(const struct subject *of)
{
	family_put(of->family, &of->labels, of->usage->qp_count);
}

static void put_failed_queue_pairs(const struct subject *of)
{
	family_put(of->family, &of->labels, of->usage->error_qp_count);
}

static void put_probed_time(const struct subject *of)
{
	if (of->usage->probed_ns)
		family_put_seconds(of->family, &of->labels, of->usage->probed_ns);
}

static void put_unprobed_time(const struct subject *of)
{
	if (of->usage->probed_ns)
		family_put_seconds(of->family, &of->labels, of->usage->unprobed_ns);
}

static void put_requests(const struct subject *of)
{
	if (of->usage->probed_ns)
		family_put(of->family, &of->labels, of->usage->ops[of->part].count);
}

static void put_request_bytes(const struct subject *of)
{
	if (of->part == OP_RECV ? of->usage->polled_ns : of->usage->probed_ns)
		family_put(of->family, &of->labels, of->usage->ops[of->part].bytes);
}

static void put_latencies(const struct subject *of)
{
	const histogram *latency_ns = &of->usage->ops[of->part].latency_ns;

	if (latency_ns->count)
		family_put_latencies(of->family, &of->labels, latency_ns);
}

static void put_oldest_request(const struct subject *of)
{
	if (of->usage->oldest_outstanding_ns.known)
		family_put_seconds(of->family, &of->labels, of->usage->oldest_outstanding_ns.value);
}

#define PUT_QUEUE(member, put)                                                                     \
	static void put_##member(const struct subject *of)                                         \
	{                                                                                          \
		if (of->usage->queues.watched_ns)                                                  \
			put(of->family, &of->labels, of->usage->queues.member);                    \
	}
PUT_QUEUE(watched_ns, family_put_seconds)
PUT_QUEUE(busy_ns, family_put_seconds)
PUT_QUEUE(depth_ns, family_put_seconds)
PUT_QUEUE(waited_ns, family_put_seconds)
PUT_QUEUE(completions, family_put)

static const struct consumer_family {
	const char *name;
	const char *type;
	enum split split;
	void (*put)(const struct subject *of);
	const char *help; /* NULL: there is no such metric */
} consumer_families[] = {
	{ "consumer_direction_assumed_packets_total", "counter", WHOLE, put_assumed_packets,
	  "Packets for which READ could not be told from WRITE." },
	{ "consumer_queue_pairs", "gauge", WHOLE, put_queue_pairs, "QPs." },
	{ "consumer_failed_queue_pairs", "gauge", WHOLE, put_failed_queue_pairs,
	  "QPs in the error state." },
	{ "consumer_probed_seconds_total", "counter", WHOLE, put_probed_time,
	  "Time that the counts of requests cover, summed over processes." },
	{ "consumer_unprobed_seconds_total", "counter", WHOLE, put_unprobed_time,
	  "Time that the counts of requests do not cover, summed over processes." },
	{ "consumer_requests_total", "counter", BY_OPERATION, put_requests,
	  "Work requests that probes saw." },
	{ "consumer_request_bytes_total", "counter", BY_OPERATION, put_request_bytes,
	  "Payload of the work requests that probes saw." },
	{ "consumer_latency_seconds", "histogram", BY_OPERATION, put_latencies,
	  "Time from a post to the poll that returned its completion." },
	{ "consumer_oldest_request_seconds", "gauge", WHOLE, put_oldest_request,
	  "Age of the oldest request that is outstanding; 0 when none is." },
	{ "consumer_queue_watched_seconds_total", "counter", WHOLE, put_watched_ns,
	  "Time in which its send queues were watched, summed over processes." },
	{ "consumer_queue_busy_seconds_total", "counter", WHOLE, put_busy_ns,
	  "The part of that time with work outstanding." },
	{ "consumer_queue_request_seconds_total", "counter", WHOLE, put_depth_ns,
	  "Time that requests were outstanding, summed over them." },
	{ "consumer_queue_wait_seconds_total", "counter", WHOLE, put_waited_ns,
	  "The same of the signalled requests alone." },
	{ "consumer_queue_completions_total", "counter", WHOLE, put_completions,
	  "Signalled requests that completed." },
	FLOW_TOTALS(FLOW_FAMILY)
};

/* Prometheus puts a `job` label of its own on all that it scrapes, hence `job_id`. */
static struct labels labels_of_consumer(const struct consumer_labels *consumer)
{
	struct labels labels = labels_of_port(&consumer->rail);

	labels_add(&labels, "kind", consumer->kind);
	labels_add(&labels, "job_id", consumer->job);
	labels_add(&labels, "command", consumer->command);
	labels_add_number(&labels, "pid", consumer->pid);
	labels_add(&labels, "rank", consumer->rank);
	labels_add(&labels, "user", consumer->user);
	return labels;
}

static void print_family(const struct metrics *metrics, const struct consumer_family *kind,
                         FILE *out)
{
	static const size_t part_counts[] = { 1, DIRECTION_COUNT, OP_COUNT };
	struct family family = { out, kind->name, kind->type, kind->help, "", false };

	vec_each(series, &metrics->consumers) {
		const struct labels labels = labels_of_consumer(&(*series)->labels);

		for (size_t part = 0; part < part_counts[kind->split]; part++) {
			struct subject subject = { &family, labels, &(*series)->usage, part };

			if (kind->split == BY_DIRECTION)
				labels_add(&subject.labels, "direction", direction_name(part));
			if (kind->split == BY_OPERATION)
				labels_add(&subject.labels, "operation", operation_name(part));
			kind->put(&subject);
		}
	}
	family_end(&family, metrics);
}

void prometheus_print_consumers(const struct metrics *metrics, FILE *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(consumer_families); i++) {
		if (consumer_families[i].help)
			print_family(metrics, &consumer_families[i], out);
	}
}
