// SPDX-License-Identifier: Apache-2.0
#include "view/text/events.h"

#include <inttypes.h>

#include "base/text.h"
#include "view/event_words.h"
#include "view/json/parts.h"
#include "view/text/labels.h"

bool event_is_wanted(const struct event *event, const struct snapshot *snapshot,
                     const struct report_options *options)
{
	const struct consumer *owner = snapshot_consumer(snapshot, event->consumer_serial);

	if (event->device[0] && !port_filter_takes(&options->ports, event->device, event->port))
		return false;
	if (owner)
		return selection_takes(&options->selection, &owner->identity);
	/* A process that owns no QP has no known ancestors, so it may be a selected one. */
	return selection_is_empty(&options->selection) || event->pid.known ||
	       !event->consumer_name[0];
}

/* Devices in two pods can share a name, but not an index. */
static const char *pod_of(const struct event *event, const struct snapshot *snapshot)
{
	vec_each(port, &snapshot->ports) {
		const struct figure index = port->adapter.index;

		if (index.known && event->device_index.known
		            ? index.value == event->device_index.value
		            : text_equal(port->adapter.name, event->device))
			return port->adapter.pod;
	}
	return "";
}

static const char *operation_of(const struct event *event)
{
	const struct figure operation = event->operation;

	return operation.known && operation.value < OP_COUNT
	               ? operation_name((enum operation)operation.value)
	               : NULL;
}

/* rdma_cm gives a negative errno, or the transport's reason for a rejection. */
static int32_t signed_status(const struct event *event)
{
	return (int32_t)event->status.value;
}

static enum tone tone_of(const struct event *event)
{
	switch (event->kind) {
	case EVENT_QP_CREATED:
	case EVENT_QP_DESTROYED:
		return TONE_DIM;
	case EVENT_COMPLETION_SLOW:
	case EVENT_PORT_CHANGE:
	case EVENT_DEVICE:
		return TONE_WARNING;
	case EVENT_PORT_STATE:
		return text_equal(event->what, port_state_name(PORT_ACTIVE)) ? TONE_GOOD : TONE_BAD;
	default:
		return event_is_flush(event) ? TONE_WARNING : TONE_BAD;
	}
}

static void add_subject(struct line *line, const struct event *event, const char *pod)
{
	if (event->device[0])
		line_add(line, TONE_STRONG, " %s",
		         port_label(event->device, event->port, pod).text);
	if (event->consumer_name[0] || event->pid.known)
		line_add(line, TONE_PLAIN, " %s", event->consumer_name);
	if (event->pid.known)
		line_add(line, TONE_PLAIN, "[%" PRIu64 "]", event->pid.value);
	if (event->qpn.known)
		line_add(line, TONE_PLAIN, " qp %" PRIu64, event->qpn.value);
	if (event->path.peer[0] || event->peer_qpn.known)
		line_add(line, TONE_DIM, " to");
	if (event->path.peer[0])
		line_add(line, TONE_PLAIN, " %s", event->path.peer);
	if (event->peer_qpn.known)
		line_add(line, TONE_PLAIN, " qp %" PRIu64, event->peer_qpn.value);
}

static void add_outcome(struct line *line, const struct event *event)
{
	const enum tone tone = tone_of(event);

	if (event_status_text(event))
		line_add(line, tone, " %s", event_status_text(event));
	else if (event->what[0])
		line_add(line, tone, " %s", event->what);
	if (operation_of(event))
		line_add(line, TONE_PLAIN, " %s", operation_of(event));
	if (event->bytes.known)
		line_add(line, TONE_PLAIN, " %s", format_bytes_figure(event->bytes).text);
	if (event->latency_ns.known)
		line_add(line, tone, " took %s", format_duration(event->latency_ns.value).text);
	if (event->count > 1)
		line_add(line, TONE_STRONG, " x%" PRIu64, event->count);
}

static void add_particulars(struct line *line, const struct event *event)
{
	const struct qp_path *path = &event->path;
	char text[256] = "";

	if (event_status_name(event))
		TEXT_APPEND(text, ", %s", event_status_name(event));
	else if (event->status.known && event->kind != EVENT_COMPLETION_SLOW)
		TEXT_APPEND(text, ", status %" PRId32, signed_status(event));
	if (event->vendor_error.known && event->kind == EVENT_COMPLETION_ERROR)
		TEXT_APPEND(text, ", vendor 0x%" PRIx64, event->vendor_error.value);
	if (path->gid[0])
		TEXT_APPEND(text, ", GID %s", path->gid);
	if (path->gid_index.known)
		TEXT_APPEND(text, ", GID index %" PRIu64, path->gid_index.value);
	if (framing_name(path->framing))
		TEXT_APPEND(text, ", %s", framing_name(path->framing));
	if (path->mtu.known)
		TEXT_APPEND(text, ", MTU %" PRIu64, path->mtu.value);
	if (text[0])
		line_add(line, TONE_DIM, " (%s)", text + strlen(", "));
}

void event_render(const struct event *event, const struct snapshot *snapshot, struct page *page)
{
	struct line *line =
		page_add(page, TONE_DIM, "%s ", format_clock(event->wall_ns, true).text);
	struct line outcome = { .ascii = line->ascii };

	line_add(line, tone_of(event), "%-16s", event_kind_name(event->kind));
	add_subject(line, event, pod_of(event, snapshot));
	add_outcome(&outcome, event);
	if (outcome.width)
		line_add(line, TONE_PLAIN, ":");
	line_append(line, &outcome);
	line_free(&outcome);
	if (event->kind != EVENT_QP_DESTROYED)
		add_particulars(line, event);
	if (event_hint(event))
		line_add(line, TONE_PLAIN, "; usually %s", event_hint(event));
}

void json_put_event_fields(struct json_writer *json, const struct event *event)
{
	json_put_string(json, "event", event_kind_name(event->kind));
	json_put_text(json, "device", event->device);
	json_put_nonzero(json, "port", event->port);
	json_put_text(json, "consumer", event->consumer_name);
	json_put_text(json, "consumer_id", event->consumer_id);
	json_put_figure(json, "pid", event->pid);
	json_put_figure(json, "qpn", event->qpn);
	json_put_u64(json, "count", event->count);
	json_put_text(json, "what",
	              event_status_text(event) ? event_status_text(event) : event->what);
	if (event->status.known)
		json_put_i64(json, "status", signed_status(event));
	else
		json_put_null(json, "status");
	json_put_text(json, "status_name", event_status_name(event));
	json_put_figure(json, "vendor_error", event->vendor_error);
	json_put_text(json, "operation", operation_of(event));
	json_put_figure(json, "bytes", event->bytes);
	json_put_figure(json, "latency_ns", event->latency_ns);
	json_put_path_fields(json, &event->path);
	json_put_figure(json, "peer_qpn", event->peer_qpn);
	json_put_text(json, "hint", event_hint(event));
}

void event_json_print(const struct event *event, const struct snapshot *snapshot, FILE *out)
{
	struct json_writer json = { 0 };

	json_begin_object(&json, NULL);
	json_put_origin(&json, snapshot->hostname, event->wall_ns);
	json_put_event_fields(&json, event);
	json_put_text(&json, "pod", pod_of(event, snapshot));
	json_end_object(&json);
	json_print_line(&json, out);
}
