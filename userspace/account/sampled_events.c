// SPDX-License-Identifier: Apache-2.0
#include "account/sampled_events.h"

#include "base/text.h"

void event_name_consumer(struct event *event, const struct member *member)
{
	const struct identity *identity = &member->consumer.identity;

	event->consumer_serial = member->consumer.serial;
	TEXT_COPY(event->consumer_id, identity->id);
	TEXT_COPY(event->consumer_name, identity->name);
	if (identity->process.pid)
		event->pid = figure_of(identity->process.pid);
}

void event_name_qp(struct event *event, const struct qp_account *qp)
{
	event_name_consumer(event, qp->owner);
	event->qpn = figure_of(qp->qp.qpn);
	if (!event->peer_qpn.known)
		event->peer_qpn = qp->qp.peer_qpn;
	if (!event->path.peer[0])
		event->path = qp->qp.path;
}

static struct event *add_event(const struct fold *fold, enum event_kind kind,
                               const struct adapter *adapter, uint32_t port)
{
	struct event *event = vec_push(fold->events);

	*event = (struct event){ .kind = kind,
		                 .count = 1,
		                 .monotonic_ns = fold->observation->monotonic_ns,
		                 .device_index = adapter->index,
		                 .port = port };
	TEXT_COPY(event->device, adapter->name);
	return event;
}

void event_about_port(const struct fold *fold, const struct port_reading *reading)
{
	struct event *event = add_event(fold, EVENT_PORT_STATE, &reading->adapter, reading->number);

	TEXT_COPY(event->what, port_state_name(reading->link.state));
}

void event_about_device(const struct fold *fold, const struct adapter *adapter, const char *what)
{
	if (!vec_find(told, fold->events,
	              told->kind == EVENT_DEVICE && text_equal(told->device, adapter->name) &&
	                      text_equal(told->what, what)))
		TEXT_COPY(add_event(fold, EVENT_DEVICE, adapter, 0)->what, what);
}

void event_about_qp(const struct fold *fold, enum event_kind kind, const struct port *port,
                    struct qp_account *qp)
{
	const bool probes_tell = fold->observation->evidence[EVIDENCE_KERNEL].state == EVIDENCE_ON;

	if (kind != EVENT_QP_STATE && probes_tell && !qp->is_devx)
		return;

	struct event *event = add_event(fold, kind, &port->adapter, port->number);

	event_name_qp(event, qp);
	event->qp_serial = qp->serial;
	if (kind == EVENT_QP_STATE) {
		TEXT_COPY(event->what, qp_state_name(QP_ERR));
		qp->error_reported = true;
	}
}
