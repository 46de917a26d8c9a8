// SPDX-License-Identifier: Apache-2.0
#include "collect/kernel/event.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include "base/text.h"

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

static void describe_peer(char *text, size_t size, const struct raw_event *raw)
{
	union {
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} address;

	memcpy(&address, raw->peer, sizeof(address));
	if (address.v4.sin_family == AF_INET)
		inet_ntop(AF_INET, &address.v4.sin_addr, text, (socklen_t)size);
	else if (address.v6.sin6_family == AF_INET6)
		inet_ntop(AF_INET6, &address.v6.sin6_addr, text, (socklen_t)size);
}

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
	describe_peer(event->path.peer, sizeof(event->path.peer), raw);
	return true;
}

static bool describe(struct event *event, const struct raw_event *raw)
{
	switch (raw->kind) {
	case RAW_COMPLETION_ERROR:
		event->kind = EVENT_COMPLETION_ERROR;
		event->status = figure_of((uint32_t)raw->status);
		event->vendor_error = figure_of(raw->vendor_error);
		return true;
	case RAW_COMPLETION_SLOW:
		event->kind = EVENT_COMPLETION_SLOW;
		return true;
	case RAW_QP_CREATED:
		event->kind = EVENT_QP_CREATED;
		return true;
	case RAW_QP_DESTROYED:
		event->kind = EVENT_QP_DESTROYED;
		return true;
	case RAW_QP_ERROR:
		event->kind = EVENT_QP_STATE;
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
		return false;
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
