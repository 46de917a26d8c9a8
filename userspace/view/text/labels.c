// SPDX-License-Identifier: Apache-2.0
#include "view/text/labels.h"

#include <inttypes.h>

#include "base/text.h"

enum {
	HOLDERS_NAMED = 8,
	UUID_LENGTH = 36,
};

const char *direction_label(enum direction direction)
{
	return direction == RX ? "RX" : "TX";
}

enum tone direction_tone(enum direction direction)
{
	return direction == RX ? TONE_RX : TONE_TX;
}

static bool needs_number(const struct snapshot *snapshot, const struct port *port)
{
	return vec_find(other, &snapshot->ports,
	                other->number != 1 && text_equal(other->adapter.name, port->adapter.name));
}

struct label port_label(const char *device, uint32_t number, const char *pod)
{
	struct label label = format_port(device, number);

	if (pod[0])
		TEXT_APPEND(label.text, "@%.*s", strlen(pod) == UUID_LENGTH ? 8 : -1, pod);
	return label;
}

struct label row_label(const struct report *report, const struct port_report *row)
{
	const struct port *port = row->port;

	return port_label(port->adapter.name, needs_number(report->later, port) ? port->number : 0,
	                  port->adapter.pod);
}

struct label rail_label(const struct report *report, const struct rail *rail)
{
	const struct port_report *row = report_port(report, rail->port_serial);

	return row ? row_label(report, row) : format_port(rail->device, rail->port);
}

struct label consumer_label(const struct consumer *consumer)
{
	const struct identity *identity = &consumer->identity;

	if (identity->process.pid)
		return label_of("%s[%u]", identity->name, identity->process.pid);
	if (identity->kind == CONSUMER_GROUP)
		return label_of("%.*s %s", (int)strcspn(identity->id, ":"), identity->id,
		                identity->name);
	return label_of("%s", identity->name[0] ? identity->name : "unknown");
}

struct label consumer_details(const struct consumer *consumer)
{
	const struct identity *identity = &consumer->identity;
	struct label words = { "" };

	if (identity->kind == CONSUMER_KERNEL)
		return label_of("kernel");
	if (identity->kind == CONSUMER_GROUP && !consumer->member_count)
		return label_of("ranks not told apart");
	if (identity->kind == CONSUMER_GROUP && identity->pod_name[0])
		return label_of("pod %s/%s", identity->pod_namespace, identity->pod_name);
	if (identity->kind == CONSUMER_GROUP)
		return label_of("%u process%s", consumer->member_count,
		                consumer->member_count == 1 ? "" : "es");
	if (identity->user[0])
		TEXT_APPEND(words.text, " %s", identity->user);
	else if (identity->uid.known)
		TEXT_APPEND(words.text, " uid %" PRIu64, identity->uid.value);
	if (identity->rank.known)
		TEXT_APPEND(words.text, " rank %" PRIu64, identity->rank.value);
	if (identity->job[0])
		TEXT_APPEND(words.text, " job %s", identity->job);
	if (identity->pod_name[0])
		TEXT_APPEND(words.text, " pod %s/%s", identity->pod_namespace, identity->pod_name);
	else if (identity->pod[0])
		TEXT_APPEND(words.text, " pod %s", identity->pod);
	else if (identity->container[0])
		TEXT_APPEND(words.text, " container %s", identity->container);
	return label_of("%s", words.text + (words.text[0] == ' '));
}

void line_add_holders(struct line *line, const holder_list *holders)
{
	for (size_t i = 0; i < holders->count && i < HOLDERS_NAMED; i++)
		line_add(line, TONE_PLAIN, "%s%s[%u]", i ? ", " : "", holders->items[i].name,
		         holders->items[i].pid);
	if (holders->count > HOLDERS_NAMED)
		line_add(line, TONE_PLAIN, " and %zu more", holders->count - HOLDERS_NAMED);
}

struct label scale_rate(const struct scale *scale, double bytes_per_second)
{
	if (scale->terse)
		return format_short(bytes_per_second * (scale->bits ? 8 : 1));
	return format_rate(bytes_per_second, scale->bits);
}

struct label scale_amount(const struct scale *scale, double bytes)
{
	if (scale->seconds > 0)
		return scale_rate(scale, bytes / scale->seconds);
	return scale->terse ? format_short(bytes) : format_bytes(bytes);
}

const char *scale_unit(const struct scale *scale)
{
	if (scale->seconds > 0)
		return scale->bits ? "b/s" : "B/s";
	return "B";
}

enum flow_mark flow_mark_of(const struct flow *flow)
{
	/* A few unsized packets beside much that is known move no digit of an estimate. */
	if (flow->unsized_bytes_at_most > flow->bytes / 100)
		return MARK_AT_MOST;
	if (flow->bytes && flow->bytes_max > flow->bytes_min + flow->bytes / 4)
		return MARK_WIDE;
	return flow->estimated_bytes || flow->unsized_packets ? MARK_ESTIMATE : MARK_NONE;
}

const char *flow_mark_text(enum flow_mark mark)
{
	static const char *const texts[MARK_COUNT] = { "", "~", "~~", "<" };

	return texts[mark];
}

uint64_t flow_shown_bytes(const struct flow *flow)
{
	return flow->bytes + (flow_mark_of(flow) == MARK_AT_MOST ? flow->unsized_bytes_at_most : 0);
}

struct label scale_flow(const struct scale *scale, const struct flow *flow)
{
	const enum flow_mark mark = flow_mark_of(flow);
	struct label amount = scale_amount(scale, (double)flow_shown_bytes(flow));
	char *suffix = amount.text;
	const double digits = strtod(amount.text, &suffix);

	/* The longer mark takes the room of a digit that it says is worthless. */
	if (scale->terse && mark == MARK_WIDE && strchr(amount.text, '.'))
		return label_of("%s%.*f%s", flow_mark_text(mark), digits < 9.95, digits, suffix);
	return label_of("%s%s", flow_mark_text(mark), amount.text);
}

struct label label_oldest(struct figure age_ns)
{
	/* A ring's request has the least age that there is until it is seen a second time. */
	if (age_ns.known && age_ns.value <= 1)
		return label_of(age_ns.value ? "new" : "none");
	return format_duration_figure(age_ns);
}
