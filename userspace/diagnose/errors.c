// SPDX-License-Identifier: Apache-2.0
/* errors-rising, congestion, retransmits, work-rejected and counter-saturated. */

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "diagnose/review.h"
#include "model/drivers.h"

enum family {
	FAMILY_ERRORS,
	FAMILY_CONGESTION,
	FAMILY_RETRANSMITS,
	FAMILY_REJECTED,
	FAMILY_COUNT
};

enum level {
	LEVEL_NONE,
	LEVEL_INFO,
	LEVEL_WARNING
};

/* What a counter's rise is set against. */
enum measure {
	PER_PACKET,
	PER_BIT,
	PER_PAGE_SENT
};

struct rule {
	enum family family;
	enum measure measure;
	double least_rise;
	double least_per_second;
	double info_from;
	double warning_from;
	const char *meaning;
	const char *hint;
};

static const char cable_hint[] = "clean, reseat or replace the cable and its modules; `mlxlink "
				 "-c` gives the link's bit error rate";
static const char fabric_hint[] = "the bottleneck is beyond this port: look for a slow or "
				  "oversubscribed link on the path with `ibtrace fleet` and in "
				  "the switches' counters";
static const char loss_hint[] = "look for errors and discards along the path; on RoCE, check that "
				"PFC and ECN agree on hosts and switches";

static const char program_hint[] = "a stale memory key, a wrong length or a lost peer does this: "
				   "the job's log or `ibtrace events --exact` has the status";

static const struct rule rules[] = {
	[HEALTH_LINK_ERROR] = { FAMILY_ERRORS, PER_BIT, 10, 0, 1e-12, 1e-12,
	                        "data is damaged on the wire", cable_hint },
	[HEALTH_LINK_CHANGE] = { FAMILY_ERRORS, PER_BIT, 2, 0, 1e-15, 1e-15,
	                         "the link keeps failing its checks", cable_hint },
	[HEALTH_DISCARD] = { FAMILY_ERRORS, PER_PACKET, 10, 0, 1e-6, 1e-6, "packets are discarded",
	                     "look for a blocked or failing link beyond this port, and on RoCE at "
	                     "PFC and the MTU; on InfiniBand, constraint errors mean that "
	                     "partition keys disagree" },
	[HEALTH_WAIT] = { FAMILY_CONGESTION, PER_PAGE_SENT, 0, 1e7, 10, 50,
	                  "the port waits for credit to send", fabric_hint },
	[HEALTH_CONGESTION] = { FAMILY_CONGESTION, PER_PACKET, 0, 1000, 0.01, 0.05,
	                        "switches mark its traffic as congested", fabric_hint },
	[HEALTH_RETRANSMIT] = { FAMILY_RETRANSMITS, PER_PACKET, 10, 1, 1e-5, 1e-3,
	                        "packets that it sends are lost", loss_hint },
	[HEALTH_DISORDER] = { FAMILY_RETRANSMITS, PER_PACKET, 10, 1, 1e-5, 1e-3,
	                      "packets sent to it are lost or come twice", loss_hint },
	[HEALTH_TIMEOUT] = { FAMILY_RETRANSMITS, PER_PACKET, 5, 0.5, 1e-6, 1e-5,
	                     "acknowledgements time out", loss_hint },
	[HEALTH_NOT_READY] = { FAMILY_RETRANSMITS, PER_PACKET, 100, 10, 1e-3, 1e-2,
	                       "a receiver had no buffer ready",
	                       "the receiving application posts receives too late: look at its "
	                       "CPU use and its receive queue's depth" },
	/* Cancelling a job on other nodes does this too, so it never condemns this one. */
	[HEALTH_FAILURE] = { FAMILY_RETRANSMITS, PER_PACKET, 1, 0, 0, INFINITY,
	                     "work failed after its last retry",
	                     "the peer has gone or cannot be reached: `ibtrace events` names the "
	                     "QP" },
	[HEALTH_REJECTED] = { FAMILY_REJECTED, PER_PACKET, 1, 0, 0, INFINITY,
	                      "work was refused as invalid", program_hint },
	[HEALTH_ENDED] = { FAMILY_REJECTED, PER_PACKET, 1, 0, 0, INFINITY,
	                   "work ended in error, and not by a flush", program_hint },
};

/* NULL for a counter that says nothing here. */
static const struct rule *rule_for(enum health_id id)
{
	switch (id) {
	case HEALTH_LINK_DOWNED: /* link-flapping's */
	case HEALTH_CARRIER_CHANGES:
	case HEALTH_REQ_CQE_FLUSH_ERROR: /* closing a connection flushes its work */
	case HEALTH_RESP_CQE_FLUSH_ERROR:
	case HEALTH_VL15_DROPPED: /* management packets are dropped by design */
		return NULL;
	case HEALTH_LOCAL_LINK_INTEGRITY_ERRORS: /* each of these stands for many errors */
	case HEALTH_EXCESSIVE_BUFFER_OVERRUN_ERRORS:
		return &rules[HEALTH_LINK_CHANGE];
	default:
		return &rules[health_kinds[id].class];
	}
}

/* The time and the traffic between two readings of a counter. */
struct span {
	const struct mark *from;
	const struct mark *to;
	uint64_t ns;
	uint64_t to_ns;
};

struct rise {
	enum health_id id;
	enum level level;
	uint64_t count;
	struct span span;
	double excess; /* over its threshold, to choose the counter that tells the most */
};

static double traffic_in(const struct span *span, enum measure measure)
{
	const double sent = (double)excess_u64(span->to->bytes[TX], span->from->bytes[TX]);
	const double received = (double)excess_u64(span->to->bytes[RX], span->from->bytes[RX]);

	if (measure == PER_PACKET)
		return (double)excess_u64(span->to->packets, span->from->packets);
	return measure == PER_BIT ? 8 * fmax(sent, received) : sent / LARGEST_MTU;
}

/*
 * Counters take turns to be read, so a rise is set against the traffic from the moment of one
 * reading to that of the other. Where no moment matches, the span is the longer one.
 */
static struct span span_between(const history *moments, uint32_t serial, uint64_t from_sequence,
                                uint64_t to_sequence)
{
	struct span span = { 0 };
	uint64_t from_ns = 0;

	vec_each(moment, moments) {
		const struct mark *mark = moment_mark(moment, serial);

		if (!mark)
			continue;
		if (!span.from || moment->sequence <= from_sequence) {
			span.from = mark;
			from_ns = moment->ns;
		}
		span.to = mark;
		span.ns = moment->ns - from_ns;
		span.to_ns = moment->ns;
		if (moment->sequence >= to_sequence)
			break;
	}
	return span;
}

static struct rise rise_since(const history *moments, const struct mark *earlier,
                              const struct port *port, enum health_id id)
{
	struct rise rise = { .id = id };

	if (rule_for(id))
		rise.count = excess_u64(port->health[id].risen, earlier->health[id].risen);
	if (health_kinds[id].class == HEALTH_ENDED) {
		const enum health_id flushes = id == HEALTH_REQ_CQE_ERROR
		                                       ? HEALTH_REQ_CQE_FLUSH_ERROR
		                                       : HEALTH_RESP_CQE_FLUSH_ERROR;
		const uint64_t flushed =
			excess_u64(port->health[flushes].risen, earlier->health[flushes].risen);

		/* The two are not read at the same instant. */
		rise.count = rise.count > flushed + flushed / 20 ? rise.count - flushed : 0;
	}
	if (rise.count)
		rise.span = span_between(moments, port->serial, earlier->health[id].read_in,
		                         port->health[id].read_in);
	return rise;
}

/* A fault that began late is set against the traffic since, once it has lasted and goes on. */
static struct rise rise_since_onset(const history *moments, const struct mark *earlier,
                                    const struct port *port, enum health_id id)
{
	const struct rise whole = rise_since(moments, earlier, port, id);
	const struct counter *counter = &port->health[id];
	const struct mark *onset = earlier;
	bool goes_on = false;

	for (size_t i = 0; whole.count && i < moments->count; i++) {
		const struct mark *mark = moment_mark(&moments->items[i], port->serial);

		if (mark && mark->health[id].risen == earlier->health[id].risen)
			onset = mark;
		if (mark && mark->health[id].read_in < counter->read_in)
			goes_on = mark->health[id].risen < counter->risen;
	}

	const struct rise since = goes_on ? rise_since(moments, onset, port, id) : whole;

	return since.span.ns >= ABOUT_SECONDS(3) ? since : whole;
}

static struct rise weigh(struct rise rise, enum level before)
{
	const struct rule *rule = rule_for(rise.id);
	const struct span *span = &rise.span;

	if (!rule || !span->from)
		return rise;

	/* What stands is let go at half of what raised it. */
	const double count = (double)rise.count * (before ? 2 : 1);
	const double traffic = fmax(traffic_in(span, rule->measure), 1);
	const double ratio = (double)rise.count / traffic;

	if (count < rule->least_rise || count < rule->least_per_second * seconds_from_ns(span->ns))
		return rise;
	if (ratio * (before == LEVEL_WARNING ? 2 : 1) >= rule->warning_from)
		rise.level = LEVEL_WARNING;
	else if (count / traffic >= rule->info_from)
		rise.level = LEVEL_INFO;
	rise.excess = ratio / rule->warning_from;
	return rise;
}

static void date_rise(struct finding *finding, const history *moments, uint32_t serial,
                      const struct rise *rise)
{
	vec_each(moment, moments) {
		const struct mark *mark = moment_mark(moment, serial);

		if (mark && !finding->began_ns &&
		    mark->health[rise->id].risen > rise->span.from->health[rise->id].risen)
			finding->began_ns = moment->ns;
		if (mark && !finding->seen_ns &&
		    mark->health[rise->id].risen >= rise->span.to->health[rise->id].risen)
			finding->seen_ns = moment->ns;
	}
	finding->has_ended = finding->seen_ns + ABOUT_SECONDS(3) <= rise->span.to_ns;
}

static void add_rise(const struct watch *watch, struct report *report, const struct port *port,
                     const struct rise *rise)
{
	const struct span *span = &rise->span;
	static const char *const ids[] = { "errors-rising", "congestion", "retransmits",
		                           "work-rejected" };
	const struct rule *rule = rule_for(rise->id);
	struct finding *finding =
		finding_add(&report->findings, ids[rule->family],
	                    rise->level == LEVEL_WARNING ? SEVERITY_WARNING : SEVERITY_INFO, port);

	TEXT_FORMAT(finding->message, "%s: %s rose by %" PRIu64 " in %.0f s", rule->meaning,
	            health_kinds[rise->id].name, rise->count, seconds_from_ns(span->ns));
	if (rule->measure == PER_PAGE_SENT)
		TEXT_APPEND(finding->message, ", %.0f ticks for each 4 KiB sent",
		            (double)rise->count / fmax(traffic_in(span, PER_PAGE_SENT), 1));
	else if (port->source != SOURCE_NONE)
		TEXT_APPEND(finding->message, ", against %.0f packets",
		            traffic_in(span, PER_PACKET));
	TEXT_COPY(finding->hint, rule->hint);
	date_rise(finding, &watch->moments, port->serial, rise);
	/* A run's first seconds have less traffic to set a rise against than a whole horizon. */
	finding->is_tentative =
		report->later->monotonic_ns < watch->first_ns + HORIZON_NS - NS_PER_SECOND;
}

static bool rises_without_loss(const struct port *port, enum health_id id)
{
	return driver_of(&port->adapter).resends_without_loss &&
	       (id == HEALTH_DUPLICATE_REQUEST || id == HEALTH_COMPLETER_RETRY_ERR);
}

static void judge_rises(struct watch *watch, struct report *report, const struct port *port,
                        const struct mark *earlier)
{
	struct port_record *record = watch_port(watch, port->serial);
	struct rise worst[FAMILY_COUNT] = { 0 };

	for (enum health_id id = 0; id < HEALTH_COUNT; id++) {
		if (port->health[id].risen == earlier->health[id].risen &&
		    !record->error_levels[id])
			continue;

		struct rise rise = weigh(rise_since_onset(&watch->moments, earlier, port, id),
		                         record->error_levels[id]);

		if (rise.level) {
			const enum family family = rule_for(id)->family;
			struct rise *rival = &worst[family];

			/* Damage is damage; waiting and resending may be one burst's. */
			if (family != FAMILY_ERRORS &&
			    (rise.span.ns < persistence_ns(report) || port->source == SOURCE_NONE ||
			     rises_without_loss(port, id)))
				rise.level = LEVEL_INFO;
			if (rise.level > rival->level ||
			    (rise.level == rival->level && rise.excess > rival->excess))
				*rival = rise;
		}
		if (watch->is_reviewing)
			record->error_levels[id] = (uint8_t)rise.level;
	}
	for (size_t family = 0; family < FAMILY_COUNT; family++) {
		if (worst[family].level)
			add_rise(watch, report, port, &worst[family]);
	}
}

static const struct mark *first_mark(const history *moments, uint64_t ns, uint32_t serial)
{
	const struct mark *mark = NULL;

	for (size_t i = history_index_at(moments, ns); !mark && i < moments->count; i++)
		mark = moment_mark(&moments->items[i], serial);
	return mark;
}

static void list_if_saturated(char *names, size_t size, const struct counter *counter,
                              const char *name)
{
	if (counter->status == COUNTER_SATURATED)
		text_append(names, size, "%s%s", names[0] ? ", " : "", name);
}

static void judge_saturation(struct report *report, const struct port *port)
{
	static const char *const bytes[] = { "port_xmit_data", "port_rcv_data" };
	static const char *const packets[] = { "port_xmit_packets", "port_rcv_packets" };
	char names[300] = "";

	for (size_t way = 0; way < DIRECTION_COUNT; way++) {
		list_if_saturated(names, sizeof(names), &port->traffic[way].bytes, bytes[way]);
		list_if_saturated(names, sizeof(names), &port->traffic[way].packets, packets[way]);
	}
	for (size_t id = 0; id < HEALTH_COUNT; id++)
		list_if_saturated(names, sizeof(names), &port->health[id], health_kinds[id].name);
	if (!names[0])
		return;

	struct finding *finding =
		finding_add(&report->findings, "counter-saturated", SEVERITY_INFO, port);

	TEXT_FORMAT(finding->message, "stuck at the maximum, so no rise can be seen: %s", names);
	TEXT_FORMAT(finding->hint,
	            "reset the port's counters with `perfquery -R -C %s -P %u` (infiniband-diags); "
	            "other monitors will see them fall",
	            port->adapter.name, port->number);
}

void judge_errors(struct watch *watch, struct report *report)
{
	vec_each(row, &report->ports) {
		const struct port *port = row->port;
		const struct mark *earlier =
			first_mark(&watch->moments, look_back(report, HORIZON_NS), port->serial);

		/* A port that is not up discards and miscounts; its state is the finding. */
		if (port->link.state == PORT_ACTIVE && earlier)
			judge_rises(watch, report, port, earlier);
		judge_saturation(report, port);
	}
}
