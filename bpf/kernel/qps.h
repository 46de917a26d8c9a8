// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

/* The record of each QP, made by whichever probe meets the QP first. */

#include "accounting.h"
#include "kernel/read.h"
#include "kernel_qp.h"

enum {
	/* A datagram is one packet, so the largest MTU counts them right. */
	DATAGRAM_MTU_SHIFT = 12
};

SHARED_HASH(qps, __u64, struct kernel_qp);
SHARED_VALUE(kernel_state, struct kernel_state);
SHARED_RING(notices);

/* A record is too large for the stack. */
static const struct kernel_qp blank_qp SEC(".rodata.blank") = { .state = RAW_STATE_UNKNOWN };

static __always_inline bool is_datagram(const struct kernel_qp *qp)
{
	return qp->type == RAW_TYPE_UD || qp->type <= RAW_TYPE_GSI || qp->type == RAW_TYPE_MLX5_GSI;
}

static __always_inline bool owner_has_unique_ids(const struct kernel_qp *qp)
{
	const __u64 *name = (const __u64 *)qp->kernel_name;

	for (__u32 i = 0; i < UNIQUE_ID_OWNERS; i++) {
		if (name[0] == config.unique_id_owners[i][0] &&
		    name[1] == config.unique_id_owners[i][1])
			return true;
	}
	return false;
}

/* The owner comes from the QP, never from the task that happens to run. */
__noinline int read_identity(struct kernel_qp *qp, __u64 address)
{
	if (!qp)
		return 0;

	const __u64 device = READ(__u64, address, QP_DEVICE);
	const __u64 uobject = READ(__u64, address, QP_UOBJECT);
	const __u64 task = READ(__u64, address, QP_TASK);

	qp->device_index = READ(__u32, device, DEVICE_INDEX);
	qp->driver_id = READ(__u32, device, DEVICE_DRIVER);
	qp->qpn = READ(__u32, address, QP_NUMBER);
	qp->port = READ(__u32, address, QP_PORT);
	qp->type = READ(__u32, address, QP_TYPE);
	read_pd_owner(qp->kernel_name, READ(__u64, address, QP_PD));
	if (uobject) {
		qp->has |= HAS_UOBJECT;
		qp->user_handle = READ(__u64, uobject, UOBJECT_HANDLE);
	}
	if (task) {
		qp->tgid = tgid_of(task);
		read_process_name(qp->process_name, task);
	}
	if (is_datagram(qp))
		qp->traffic.mtu_shift = DATAGRAM_MTU_SHIFT;
	qp->traffic.unique_ids = owner_has_unique_ids(qp);
	return 0;
}

__noinline int add_qp(__u64 address, __u64 created_ns)
{
	struct kernel_state *shared = shared_value(&kernel_state);
	const long error = bpf_map_update_elem(&qps, &address, &blank_qp, BPF_NOEXIST);
	struct kernel_qp *qp = bpf_map_lookup_elem(&qps, &address);

	if (!qp)
		count_loss(LOSS_MAP_FULL);
	if (error || !qp || !shared)
		return 0;
	read_identity(qp, address);
	qp->traffic.created_ns = created_ns;
	/* Last, since user space passes over a record without one. */
	qp->traffic.serial = __sync_fetch_and_add(&shared->last_serial, 1) + 1;
	return 0;
}

static __always_inline struct kernel_qp *find_qp(__u64 address)
{
	return bpf_map_lookup_elem(&qps, &address);
}

static __always_inline struct kernel_qp *find_or_add_qp(__u64 address)
{
	struct kernel_qp *qp = find_qp(address);

	if (qp)
		return qp;
	add_qp(address, 0);
	return find_qp(address);
}

static __always_inline void send_qp_event(const struct kernel_qp *qp, enum raw_event_kind kind)
{
	struct raw_event *event = event_begin(kind, qp->traffic.serial);

	if (event)
		event_send(event);
}

/* Tells the user probes, at once, of a change to an application's QP. */
static __always_inline void send_notice(struct kernel_qp *qp)
{
	struct kernel_state *shared = shared_value(&kernel_state);

	if (shared && shared->wants_notices && qp->has & HAS_UOBJECT &&
	    bpf_ringbuf_output(&notices, qp, sizeof(*qp), 0))
		__sync_fetch_and_add(&shared->notices_lost, 1);
}

/* A QP that is first met in the error state moved there before we looked. */
__noinline int set_state(struct kernel_qp *qp, __u32 new_state)
{
	if (!qp || new_state > RAW_STATE_ERROR)
		return 0;

	const __u32 old_state = qp->state;

	qp->state = new_state;
	if (new_state == RAW_STATE_ERROR && old_state != RAW_STATE_ERROR &&
	    old_state != RAW_STATE_UNKNOWN)
		send_qp_event(qp, RAW_QP_ERROR);
	return new_state != old_state;
}

/* For a failure seen as it happens, which is news whatever was known of the QP before. */
static __always_inline void note_failure(struct kernel_qp *qp)
{
	if (qp->state == RAW_STATE_ERROR)
		return;
	qp->state = RAW_STATE_ERROR;
	send_qp_event(qp, RAW_QP_ERROR);
}
