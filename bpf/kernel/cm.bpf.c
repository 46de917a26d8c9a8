// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

/* rdma_cm: connections that failed. */

#include "kernel/read.h"

/* How struct rdma_cm_event has always begun. */
struct cm_event {
	__u32 type;
	__s32 status;
};

/* Of enum rdma_cm_event_type: address, route, connect, unreachable, rejected and multicast. */
enum {
	FAILURES = 1 << 1 | 1 << 3 | 1 << 6 | 1 << 7 | 1 << 8 | 1 << 13
};

static __always_inline void on_cm_event(const struct call *call)
{
	const __u64 id = call->arguments[0];
	struct cm_event source;

	if (bpf_probe_read_kernel(&source, sizeof(source), (const void *)call->arguments[1]) ||
	    source.type >= 32 || !(FAILURES >> source.type & 1))
		return;

	const __u64 task = HAS_FIELD(CM_TASK) ? READ(__u64, id, CM_TASK) : 0;
	const __u32 tgid = tgid_of(task);
	struct raw_event *event = event_begin(RAW_CONNECTION_FAILED, 0);

	if (!event)
		return;
	event->code = source.type;
	event->status = source.status;
	event->tgid = tgid;
	if (HAS_FIELD(CM_DEVICE))
		event_set_device(event, READ(__u64, id, CM_DEVICE));
	if (HAS_FIELD(CM_PORT))
		event->port = READ(__u8, id, CM_PORT);
	if (HAS_FIELD(CM_PEER))
		READ_INTO(&event->peer, id, CM_PEER);
	if (task)
		read_process_name(event->owner, task);
	else if (HAS_FIELD(CM_NAME))
		bpf_probe_read_kernel_str(event->owner, sizeof(event->owner),
		                          READ(const void *, id, CM_NAME));
	event_send(event);
}

ON_ENTRY(cm_event, on_cm_event)
