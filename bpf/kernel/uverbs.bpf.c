// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

/* ib_uverbs: applications' fatal QP events and the memory that they failed to register. */

#include "kernel/qps.h"

/* Of enum ib_event_type: the events after which a QP is in the error state. */
enum {
	EVENT_QP_FATAL = 1,
	EVENT_QP_ACCESS_ERROR = 3,
};

static __always_inline void on_qp_event(const struct call *call)
{
	const __u32 type = READ(__u32, call->arguments[0], EVENT_TYPE);
	struct kernel_qp *qp = find_qp(READ(__u64, call->arguments[0], EVENT_ELEMENT));

	if (qp && type >= EVENT_QP_FATAL && type <= EVENT_QP_ACCESS_ERROR)
		note_failure(qp);
}

/* Each way to pin memory starts with the device, an address and a size. */
static __always_inline void on_failed_pin(const struct call *call)
{
	const __u32 tgid = tgid_of(bpf_get_current_task());
	struct raw_event *event = event_begin(RAW_REGISTRATION_FAILED, 0);

	if (!event)
		return;
	event_set_device(event, call->arguments[0]);
	event->bytes = call->arguments[2];
	event->has |= RAW_HAS_BYTES;
	event->status = (__s32)call->result;
	event->tgid = tgid;
	read_process_name(event->owner, bpf_get_current_task());
	event_send(event);
}

ON_ENTRY(qp_event, on_qp_event)
ON_RETURN(pin, IS_ERROR_POINTER, on_failed_pin)
ON_RETURN(pin_peer, IS_ERROR_POINTER, on_failed_pin)
ON_RETURN(pin_dmabuf, IS_ERROR_POINTER, on_failed_pin)
ON_RETURN(pin_on_demand, IS_ERROR_POINTER, on_failed_pin)
