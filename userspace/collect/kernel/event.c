// SPDX-License-Identifier: Apache-2.0
#include "collect/kernel/event.h"

#include "base/text.h"
#include "collect/os/netlink_reply.h"

/* By enum ib_event_type, whose values user space shares. */
static const struct {
	const char *what;
	enum event_kind kind;
} device_events[] = {
	[8] = { "fatal", EVENT_DEVICE },
	[9] = { "Active", EVENT_PORT_STATE },
	[10] = { "Down", EVENT_PORT_STATE },
	[11] = { "lid-change", EVENT_PORT_CHANGE },
	[12] = { "pkey-change", EVENT_PORT_CHANGE },
	[13] = { "sm-change", EVENT_PORT_CHANGE },
	[17] = { "client-reregister", EVENT_PORT_CHANGE },
	[18] = { "gid-change", EVENT_PORT_CHANGE },
};

/* By enum rdma_cm_event_type, likewise. */
static const char *const connection_failures[] = {
	[1] = "address-error", [3] = "route-error", [6] = "connect-error",
	[7] = "unreachable",   [8] = "rejected",    [13] = "multicast-error",
};

static bool describe_device_event(struct event *event, uint32_t code)
{
	if (code >= ARRAY_SIZE(device_events) || !device_events[code].what)
		return false;
	event->kind = device_events[code].kind;
	TEXT_COPY(event->what, device_events[code].what);
	if (event->kind == EVENT_DEVICE)
		event->port = 0;
	return true;
}

static bool describe_connection(struct event *event, const struct raw_event *raw)
{
	if (raw->code >= ARRAY_SIZE(connection_failures) || !connection_failures[raw->code])
		return false;
	event->kind = EVENT_CONNECTION_FAILED;
	TEXT_COPY(event->what, connection_failures[raw->code]);
	/* A reject reason is positive, and an errno negative. */
	if (raw->status >= 0)
		event->status = figure_of((uint64_t)raw->status);
	else if (strerrorname_np(-raw->status))
		TEXT_APPEND(event->what, " %s", strerrorname_np(-raw->status));
	format_socket_address(raw->peer, sizeof(raw->peer), event->path.peer);
	return true;
}

static bool describe(struct event *event, const struct raw_event *raw)
{
	_Static_assert((int)RAW_QP_ERROR == EVENT_QP_STATE, "the kinds up to it are the same");
	event->kind = (enum event_kind)raw->kind;
	switch (raw->kind) {
	case RAW_COMPLETION_ERROR:
		event->status = figure_of((uint32_t)raw->status);
		event->vendor_error = figure_of(raw->vendor_error);
		return true;
	case RAW_QP_ERROR:
		TEXT_COPY(event->what, qp_state_name(QP_ERR));
		return true;
	case RAW_DEVICE_EVENT:
		return describe_device_event(event, raw->code);
	case RAW_CONNECTION_FAILED:
		return describe_connection(event, raw);
	case RAW_REGISTRATION_FAILED:
		event->kind = EVENT_REGISTRATION_FAILED;
		if (strerrorname_np(-raw->status))
			TEXT_COPY(event->what, strerrorname_np(-raw->status));
		else
			TEXT_FORMAT(event->what, "error %d", -raw->status);
		return true;
	default:
		return raw->kind < RAW_QP_ERROR;
	}
}

bool event_from_raw(struct event *event, const struct raw_event *raw)
{
	*event = (struct event){
		.count = 1,
		.monotonic_ns = raw->time_ns,
		.qp_serial = raw->serial,
		.port = raw->port,
		.tgid = raw->tgid,
	};
	TEXT_FORMAT(event->consumer_name, "%.*s", (int)sizeof(raw->owner), raw->owner);
	if (raw->has & RAW_HAS_DEVICE)
		event->device_index = figure_of(raw->device_index);
	if (raw->has & RAW_HAS_OPERATION && raw->operation < OP_COUNT)
		event->operation = figure_of(raw->operation);
	if (raw->has & RAW_HAS_BYTES)
		event->bytes = figure_of(raw->bytes);
	if (raw->has & RAW_HAS_LATENCY)
		event->latency_ns = figure_of(raw->latency_ns);
	return describe(event, raw);
}
