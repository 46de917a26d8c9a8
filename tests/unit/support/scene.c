// SPDX-License-Identifier: Apache-2.0
#include "scene.h"

#include <math.h>

#include "account/difference.h"
#include "base/numbers.h"
#include "base/text.h"
#include "bucket.h"
#include "model/host.h"

enum {
	PACKET_BYTES = 4096,
	MOST_RAILS = 64, /* reserved at once, so that a rail never moves */
};

struct scene *scene_new(void)
{
	struct scene *scene = must_calloc(1, sizeof(*scene));

	scene->draft = snapshot_new();
	scene->draft->monotonic_ns = 1000 * NS_PER_SECOND;
	scene->draft->wall_ns = SCENE_WALL_NS;
	TEXT_COPY(scene->draft->hostname, "gpu-07");
	for (size_t kind = 0; kind < EVIDENCE_COUNT; kind++)
		scene->draft->evidence[kind].state = EVIDENCE_ON;
	for (size_t cause = 0; cause < LOSS_COUNT; cause++)
		scene->draft->lost[cause] = figure_of(0);
	scene->options.findings.fail_on = SEVERITY_WARNING;
	return scene;
}

void scene_free(struct scene *scene)
{
	vec_each(report, &scene->reports) {
		report_free(*report);
		free(*report);
	}
	vec_each(snapshot, &scene->taken)
		snapshot_release(*snapshot);
	vec_each(consumer, &scene->consumers) {
		consumer_free(*consumer);
		free(*consumer);
	}
	vec_each(port, &scene->ports)
		free(*port);
	vec_free(&scene->reports);
	vec_free(&scene->taken);
	vec_free(&scene->consumers);
	vec_free(&scene->ports);
	snapshot_release(scene->draft);
	free(scene);
}

int scene_setup(void **state)
{
	*state = scene_new();
	return 0;
}

int scene_teardown(void **state)
{
	scene_free(*state);
	return 0;
}

struct port *scene_port(struct scene *scene, const char *device, uint32_t number)
{
	struct port *port = must_calloc(1, sizeof(*port));

	*vec_push(&scene->ports) = port;
	*port = (struct port){
		.serial = (uint32_t)scene->ports.count,
		.number = number,
		.adapter = { .driver = "mlx5_core",
		             .firmware = "28.39.1002",
		             .board_id = "MT_0000000838",
		             .hca_type = "MT4129",
		             .node_type = "CA" },
		.link = { .state = PORT_ACTIVE,
		          .layer = LINK_INFINIBAND,
		          .phys_state = "LinkUp",
		          .rate = "400 Gb/sec",
		          .speed = "NDR",
		          .lanes = figure_of(4),
		          .bytes_per_second = figure_of(50000000000),
		          .mtu = figure_of(4096),
		          .lid = figure_of(10 + scene->ports.count),
		          .sm_lid = figure_of(1),
		          .subnet_prefix = "0xfe80000000000000",
		          .framing = FRAMING_INFINIBAND },
		.source = SOURCE_COUNTERS,
		.qp_count = figure_of(0),
	};
	TEXT_COPY(port->adapter.name, device);
	TEXT_FORMAT(port->adapter.node_guid, "0xa088c203%08x", port->serial);
	TEXT_COPY(port->link.port_guid, port->adapter.node_guid);
	for (size_t way = 0; way < DIRECTION_COUNT; way++)
		port->traffic[way].bytes.status = port->traffic[way].packets.status = COUNTER_OK;
	for (size_t id = 0; id <= HEALTH_REQ_RNR_RETRIES_EXCEEDED; id++)
		port->health[id].status = COUNTER_OK;
	return port;
}

void scene_remove_port(struct port *port)
{
	port->number = 0;
}

void scene_count(struct counter *counter, uint64_t rise)
{
	counter->total += rise;
	counter->risen += rise;
}

static uint64_t packets_for(uint64_t bytes)
{
	return (bytes + PACKET_BYTES - 1) / PACKET_BYTES;
}

void scene_wire(struct port *port, enum direction direction, uint64_t bytes)
{
	scene_count(&port->traffic[direction].bytes, bytes);
	scene_count(&port->traffic[direction].packets, packets_for(bytes));
}

static struct consumer *add_consumer(struct scene *scene, enum consumer_kind kind, const char *name)
{
	struct consumer *consumer = must_calloc(1, sizeof(*consumer));

	*vec_push(&scene->consumers) = consumer;
	consumer->serial = scene->consumers.count;
	consumer->identity.kind = kind;
	TEXT_COPY(consumer->identity.name, name);
	consumer->rails.items = must_calloc(MOST_RAILS, sizeof(struct rail));
	consumer->rails.capacity = MOST_RAILS;
	return consumer;
}

struct consumer *scene_process(struct scene *scene, const char *name, uint32_t pid)
{
	struct consumer *consumer = add_consumer(scene, CONSUMER_PROCESS, name);

	consumer->identity.process = (struct process_id){ pid, 88123 };
	consumer->identity.uid = figure_of(1000);
	TEXT_COPY(consumer->identity.user, "alice");
	TEXT_FORMAT(consumer->identity.id, "%u@88123", pid);
	return consumer;
}

struct consumer *scene_kernel(struct scene *scene, const char *module)
{
	struct consumer *consumer = add_consumer(scene, CONSUMER_KERNEL, module);

	TEXT_FORMAT(consumer->identity.id, "kernel:%s", module);
	return consumer;
}

struct rail *scene_rail(struct consumer *consumer, const struct port *port)
{
	struct rail *rail = consumer_rail(consumer, port->serial);

	if (rail)
		return rail;
	rail = vec_push(&consumer->rails);
	rail->port_serial = port->serial;
	TEXT_COPY(rail->device, port->adapter.name);
	rail->port = port->number;
	rail->qp_count = 1;
	return rail;
}

static struct flow *add_flow(struct consumer *consumer, struct port *port, enum direction direction,
                             uint64_t bytes)
{
	struct flow *flow = &scene_rail(consumer, port)->flow[direction];

	flow->bytes += bytes;
	flow->packets += packets_for(bytes);
	scene_wire(port, direction, bytes);
	return flow;
}

void scene_estimated(struct consumer *consumer, struct port *port, enum direction direction,
                     uint64_t bytes)
{
	add_flow(consumer, port, direction, bytes)->estimated_bytes += bytes;
	port->traffic[direction].books.estimated_bytes += bytes;
	port->traffic[direction].books.psn_packets += packets_for(bytes);
}

void scene_exact(struct consumer *consumer, struct port *port, enum operation operation,
                 uint64_t count, uint64_t size)
{
	const enum direction direction = operation == OP_READ || operation == OP_RECV ? RX : TX;
	struct rail *rail = scene_rail(consumer, port);

	add_flow(consumer, port, direction, count * size);
	rail->ops[operation].count += count;
	rail->ops[operation].bytes += count * size;
	rail->probed_ns += NS_PER_SECOND;
	port->traffic[direction].books.exact_bytes += count * size;
	port->traffic[direction].books.exact_packets += packets_for(count * size);
}

void scene_holder(struct scene *scene, const struct port *port, uint32_t pid, const char *name)
{
	struct holder *holder = vec_push(&scene->draft->holders);

	holder->port_serial = port->serial;
	holder->pid = pid;
	TEXT_COPY(holder->name, name);
}

static int ports_in_order(const void *left, const void *right)
{
	const struct port *a = left;
	const struct port *b = right;

	return port_order(a->adapter.name, a->number, b->adapter.name, b->number);
}

static void take_port(struct snapshot *snapshot, const struct port *draft)
{
	struct port *port = vec_push(&snapshot->ports);

	*port = *draft;
	if (!port->stale)
		port->sampled_ns = snapshot->monotonic_ns;
	for (size_t way = 0; way < DIRECTION_COUNT; way++)
		port->traffic[way].bytes.read_in = port->traffic[way].packets.read_in =
			snapshot->sequence;
	for (size_t id = 0; id < HEALTH_COUNT; id++)
		port->health[id].read_in = port->health[id].status ? snapshot->sequence : 0;
}

/* Notes progress on the rails that have moved, and counts their QPs on their ports. */
static void take_consumer(struct snapshot *snapshot, const struct snapshot *before,
                          struct consumer *draft)
{
	const struct consumer *earlier = before ? snapshot_consumer(before, draft->serial) : NULL;

	if (draft->gone && before && (!earlier || earlier->gone))
		return;
	vec_each(rail, &draft->rails) {
		const struct rail *was = earlier ? consumer_rail(earlier, rail->port_serial) : NULL;

		if (rail->flow[TX].packets + rail->flow[RX].packets >
		    (was ? was->flow[TX].packets + was->flow[RX].packets : 0))
			rail->last_progress_ns = snapshot->monotonic_ns;
		vec_each(port, &snapshot->ports) {
			if (port->serial == rail->port_serial && port->qp_count.known)
				port->qp_count.value += rail->qp_count;
		}
	}
	consumer_copy(vec_push(&snapshot->consumers), draft);
}

static struct snapshot *last_taken(const struct scene *scene)
{
	return scene->taken.count ? scene->taken.items[scene->taken.count - 1] : NULL;
}

struct snapshot *scene_tick(struct scene *scene, double seconds)
{
	const uint64_t ns = (uint64_t)llround(seconds * (double)NS_PER_SECOND);
	struct snapshot *draft = scene->draft;
	struct snapshot *snapshot = snapshot_new();

	draft->sequence++;
	draft->monotonic_ns += ns;
	draft->wall_ns += ns;
	memcpy(snapshot, draft, sizeof(*snapshot));
	vec_copy(&snapshot->holders, &draft->holders);
	draft->events = (event_list){ 0 };
	host_facts_retain(snapshot->host);
	vec_each(port, &scene->ports) {
		if ((*port)->number)
			take_port(snapshot, *port);
	}
	vec_sort(&snapshot->ports, ports_in_order);
	vec_each(consumer, &scene->consumers)
		take_consumer(snapshot, last_taken(scene), *consumer);
	*vec_push(&scene->taken) = snapshot;
	return snapshot;
}

struct report *scene_report(struct scene *scene, double seconds)
{
	struct snapshot *earlier = scene->taken.count ? last_taken(scene) : scene_tick(scene, 0);
	struct report *report = must_calloc(1, sizeof(*report));

	report_build(report, earlier, scene_tick(scene, seconds), NULL, &scene->options);
	*vec_push(&scene->reports) = report;
	return report;
}

void histogram_record(histogram *to, uint64_t value)
{
	histogram_add_bucket(to, &(struct histogram_bucket){ bucket_of(value), 1, value, value });
}
