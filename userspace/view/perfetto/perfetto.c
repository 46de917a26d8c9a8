// SPDX-License-Identifier: Apache-2.0
#include "view/perfetto/perfetto.h"

#include "base/text.h"
#include "view/perfetto/tracks.h"
#include "view/text/events.h"
#include "view/text/labels.h"

struct perfetto {
	struct tracks *tracks;
	bool bits;
};

/* One group's tracks in one window. */
struct canvas {
	const struct perfetto *trace;
	uint32_t group;
	double seconds;
	const char *prefix; /* of every name */
};

static const char *const ways[DIRECTION_COUNT] = { [TX] = "tx", [RX] = "rx" };

struct perfetto *perfetto_begin(FILE *out, bool bits)
{
	struct perfetto *trace = must_calloc(1, sizeof(*trace));

	*trace = (struct perfetto){ tracks_new(out), bits };
	return trace;
}

static uint32_t named_group(const struct perfetto *trace, const char *kind, const char *name)
{
	char title[160];

	TEXT_FORMAT(title, "%s %s", kind, name);
	return tracks_group(trace->tracks, title, title, 0);
}

/* Two pods may each have a device of one name. */
static struct label name_of(const struct port *port)
{
	return port_label(port->adapter.name, port->number, port->adapter.pod);
}

/* Of an event or a finding, which name a port but not its pod. */
static uint32_t place_group(const struct perfetto *trace, const struct snapshot *snapshot,
                            const char *device, uint32_t number)
{
	struct label name = format_port(device, number);
	size_t matches = 0;

	if (!*device)
		return named_group(trace, "node", snapshot->hostname);
	vec_each(port, &snapshot->ports) {
		if (port->number == number && text_equal(port->adapter.name, device))
			name = matches++ ? format_port(device, number) : name_of(port);
	}
	return named_group(trace, number ? "port" : "device", name.text);
}

static void set_counter(const struct canvas *canvas, const char *subject, const char *unit,
                        double value)
{
	char name[200];

	TEXT_FORMAT(name, "%s%s %s", canvas->prefix, subject, unit);
	tracks_set_counter(canvas->trace->tracks, canvas->group, name, value);
}

static void set_rate(const struct canvas *canvas, const char *subject, double bytes_per_second)
{
	const bool bits = canvas->trace->bits;

	set_counter(canvas, subject, bits ? "bit/s" : "B/s", bytes_per_second * (bits ? 8 : 1));
}

/* For what is mostly nothing, which then gets no track. */
static void set_rate_if_any(const struct canvas *canvas, enum direction way, const char *part,
                            double bytes)
{
	if (bytes != 0)
		set_rate(canvas, label_of("%s %s", ways[way], part).text, bytes / canvas->seconds);
}

/* A counter track cannot be blank, so a slice says that its 0 is no measurement. */
static void set_unknown(const struct canvas *canvas, const char *what, const char *why)
{
	char name[200];

	TEXT_FORMAT(name, "%s%s unknown", canvas->prefix, what);
	tracks_set_slice(canvas->trace->tracks, canvas->group, name, why);
}

static void add_ledger(const struct canvas *canvas, enum direction way, const struct ledger *ledger)
{
	if (ledger->packets_per_second.known)
		set_counter(canvas, ways[way], "packets/s",
		            (double)ledger->packets_per_second.value);
	set_rate_if_any(canvas, way, "exact", (double)ledger->books.exact_bytes);
	set_rate_if_any(canvas, way, "estimated", (double)ledger->books.estimated_bytes);
	if (!ledger->bytes_per_second.known) {
		set_unknown(canvas, ways[way], "the port's counter was missing, stuck or reset");
		return;
	}
	set_rate(canvas, ways[way], (double)ledger->bytes_per_second.value);
	set_rate_if_any(canvas, way, "unattributed", (double)ledger->unattributed_bytes);
}

static void add_port(const struct perfetto *trace, const struct report *report,
                     const struct port_report *row)
{
	const struct port *port = row->port;
	const struct canvas canvas = { trace, named_group(trace, "port", name_of(port).text),
		                       report->seconds, "" };

	for (enum direction way = TX; way < DIRECTION_COUNT; way++)
		add_ledger(&canvas, way, &row->ledger[way]);
	/* These are not read at every sample, so a change belongs to no one window: totals do. */
	for (size_t id = 0; id < HEALTH_COUNT; id++) {
		if (port->health[id].risen)
			set_counter(&canvas, health_kinds[id].name, "rise",
			            (double)port->health[id].risen);
	}
	if (port->link.state != PORT_ACTIVE)
		tracks_set_slice(trace->tracks, canvas.group, port_state_name(port->link.state),
		                 port->link.phys_state);
}

static void add_operation(const struct canvas *canvas, enum operation operation,
                          const struct op_usage *usage)
{
	const char *name = operation_name(operation);
	const struct figure median = histogram_percentile(&usage->latency_ns, 0.5);

	if (usage->count)
		set_counter(canvas, name, "requests/s", (double)usage->count / canvas->seconds);
	if (!median.known)
		return;
	set_counter(canvas, name, "p50 ns", (double)median.value);
	set_counter(canvas, name, "p99 ns",
	            (double)histogram_percentile(&usage->latency_ns, 0.99).value);
}

static void add_rail(struct canvas canvas, const struct port *port, const struct rail *rail)
{
	const struct label prefix = label_of("%s ", name_of(port).text);

	canvas.prefix = prefix.text;
	if (!rail_flow_is_known(rail, TX))
		set_unknown(&canvas, "traffic", "no probe and no sequence number covers it");
	else if (!rail_flow_is_known(rail, RX))
		set_unknown(&canvas, ways[RX], "datagrams have no receive sequence number");
	for (enum direction way = TX; way < DIRECTION_COUNT; way++) {
		const struct flow *flow = &rail->flow[way];

		if (!rail_flow_is_known(rail, way))
			continue;
		set_rate(&canvas, ways[way], (double)flow->bytes / canvas.seconds);
		set_rate_if_any(&canvas, way, "of which estimated", (double)flow->estimated_bytes);
		if (flow->unsized_packets)
			set_counter(&canvas, ways[way], "unsized packets/s",
			            (double)flow->unsized_packets / canvas.seconds);
	}
	for (enum operation operation = 0; operation < OP_COUNT; operation++)
		add_operation(&canvas, operation, &rail->ops[operation]);
}

static void add_consumer(const struct perfetto *trace, const struct report *report,
                         const struct consumer *consumer)
{
	const struct identity *identity = &consumer->identity;
	char key[CONSUMER_ID_SIZE + 16];

	TEXT_FORMAT(key, "consumer %s", identity->id);

	const uint32_t group =
		tracks_group(trace->tracks, key, *identity->name ? identity->name : identity->id,
	                     identity->process.pid);

	vec_each(rail, &consumer->rails)
		add_rail((struct canvas){ trace, group, report->seconds, "" },
		         report_port(report, rail->port_serial)->port, rail);
}

void perfetto_add_report(struct perfetto *trace, const struct report *report)
{
	const struct canvas node = { trace, place_group(trace, report->later, "", 0),
		                     report->seconds, "lost " };

	if (report->seconds <= 0)
		return;
	tracks_begin_window(trace->tracks, report->earlier->wall_ns);
	vec_each(row, &report->ports)
		add_port(trace, report, row);
	vec_each(consumer, &report->consumers)
		add_consumer(trace, report, consumer);
	vec_each(finding, &report->findings)
		tracks_set_slice(trace->tracks,
		                 place_group(trace, report->later, finding->device, finding->port),
		                 finding->id, finding->message);
	for (enum loss_cause cause = 0; cause < LOSS_COUNT; cause++) {
		if (report->lost[cause].value)
			set_counter(&node, loss_name(cause), "in window",
			            (double)report->lost[cause].value);
	}
	tracks_end_window(trace->tracks, report->later->wall_ns);
}

void perfetto_add_events(struct perfetto *trace, const struct snapshot *snapshot,
                         const struct report_options *options)
{
	vec_each(event, &snapshot->events) {
		if (!event_is_wanted(event, snapshot, options))
			continue;

		struct json_writer *details = tracks_begin_instant(
			trace->tracks, place_group(trace, snapshot, event->device, event->port),
			event_kind_name(event->kind), event->wall_ns);

		json_put_event_fields(details, event);
		tracks_end_instant(trace->tracks);
	}
}

void perfetto_end(struct perfetto *trace)
{
	tracks_finish(trace->tracks);
	free(trace);
}
