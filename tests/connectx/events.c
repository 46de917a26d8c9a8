// SPDX-License-Identifier: GPL-2.0-only
/* The queues that the adapter writes: events and completions. Neither is checked for overrun. */
#include "connectx.h"

#define NEVER_ARMED               U32_MAX
#define ARM_SEQUENCE              GENMASK(29, 28)
#define CQC_DBR_UMEM_ID           0x40
#define CREATE_CQ_UMEM_OFFSET_LOW 0x2a0
#define CREATE_CQ_UMEM_ID         0x2c0

/* Both kinds of entry have 64 bytes, the last of which hands them over. */
static void publish(u8 *slot, const void *entry, u8 last)
{
	memcpy(slot, entry, 63);
	smp_store_release(&slot[63], last);
}

u8 cx_create_eq(struct cx_command *command)
{
	void *context = MLX5_ADDR_OF(create_eq_in, command->in, eq_context_entry);
	struct cx_eq *eq;

	if (MLX5_GET(eqc, context, intr) >= CX_VECTORS)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	eq = cx_new_with_pages(command, sizeof(*eq), MLX5_ADDR_OF(create_eq_in, command->in, pas),
	                       MLX5_GET(eqc, context, log_page_size), 0);
	if (eq) {
		eq->events = be64_to_cpup(
			(void *)MLX5_ADDR_OF(create_eq_in, command->in, event_bitmask));
		eq->log_size = MLX5_GET(eqc, context, log_eq_size);
		eq->vector = MLX5_GET(eqc, context, intr);
	}
	return cx_add_object(command, eq);
}

struct cx_eq *cx_eq_for(struct cx_adapter *adapter, u8 type)
{
	unsigned long number;
	struct cx_eq *eq;

	xa_for_each(&adapter->objects[CX_EQ], number, eq)
		if (eq->events & BIT_ULL(type))
			return eq;
	return NULL;
}

/* The handler runs before this returns, so an EQ need not be armed. */
static void post_event(struct cx_adapter *adapter, struct cx_eq *eq, struct mlx5_eqe *event)
{
	if (!eq)
		return;
	publish(cx_buffer_at(&eq->buffer, eq->produced % BIT(eq->log_size) * sizeof(*event)), event,
	        eq->produced >> eq->log_size & 1);
	eq->produced++;
	cx_interrupt(adapter, eq->vector);
}

void cx_event(struct cx_adapter *adapter, struct mlx5_eqe *event)
{
	post_event(adapter, cx_eq_for(adapter, event->type), event);
}

u8 cx_create_cq(struct cx_command *command)
{
	void *in = command->in, *context = MLX5_ADDR_OF(create_cq_in, in, cq_context);
	__be32 *doorbell = cx_doorbell(command->adapter, MLX5_GET(cqc, context, dbr_umem_valid),
	                               CX_WORD_AT(context, CQC_DBR_UMEM_ID),
	                               MLX5_GET64(cqc, context, dbr_addr));
	struct cx_cq *cq;

	if (!doorbell)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	if (MLX5_GET(create_cq_in, in, cq_umem_valid))
		cq = cx_new_with_umem(command, sizeof(*cq), CX_WORD_AT(in, CREATE_CQ_UMEM_ID),
		                      CX_WORD_AT(in, CREATE_CQ_UMEM_OFFSET_LOW));
	else
		cq = cx_new_with_pages(command, sizeof(*cq), MLX5_ADDR_OF(create_cq_in, in, pas),
		                       MLX5_GET(cqc, context, log_page_size),
		                       MLX5_GET(cqc, context, page_offset));
	if (cq) {
		cq->doorbell = doorbell;
		cq->log_size = MLX5_GET(cqc, context, log_cq_size);
		cq->entry_size = MLX5_GET(cqc, context, cqe_sz) == CQE_STRIDE_64 ? 64 : 128;
		cq->eqn = MLX5_GET(cqc, context, c_eqn_or_apu_element);
		cq->served_arm = NEVER_ARMED;
		doorbell[1] = cpu_to_be32(NEVER_ARMED);
	}
	return cx_add_object(command, cq);
}

void cx_complete(struct cx_adapter *adapter, u32 cqn, struct mlx5_cqe64 *entry, u8 opcode)
{
	struct cx_cq *cq = cx_find(adapter, CX_CQ, cqn);
	u64 now = ktime_get_ns(), end;

	if (!cq)
		return;
	/* An error's syndrome lies where the time would. */
	if (opcode != MLX5_CQE_REQ_ERR && opcode != MLX5_CQE_RESP_ERR) {
		entry->timestamp_h = cpu_to_be32(now >> 32);
		entry->timestamp_l = cpu_to_be32(now);
	}
	end = (cq->produced % BIT(cq->log_size) + 1) * cq->entry_size;
	publish(cx_buffer_at(&cq->buffer, end - sizeof(*entry)), entry,
	        opcode << 4 | (cq->produced >> cq->log_size & 1));
	cq->produced++;
}

/*
 * Arming writes a sequence number and the consumer's index into the doorbell record, so a word that
 * differs from the one last served is a new request. The first has the number 0 and may be
 * a word of zeros, so a new CQ's record is given other contents.
 */
bool cx_notify_armed(struct cx_adapter *adapter)
{
	unsigned long number;
	bool worked = false;
	struct cx_cq *cq;

	xa_for_each(&adapter->objects[CX_CQ], number, cq) {
		u32 arm = be32_to_cpu(READ_ONCE(cq->doorbell[1]));
		struct mlx5_eqe event = { .type = MLX5_EVENT_TYPE_COMP };

		if (arm == cq->served_arm || !((cq->produced - arm) & 0xffffff))
			continue;
		if (cq->served_arm == NEVER_ARMED && arm & ARM_SEQUENCE)
			continue;
		cq->served_arm = arm;
		event.data.comp.cqn = cpu_to_be32(number);
		post_event(adapter, cx_find(adapter, CX_EQ, cq->eqn), &event);
		worked = true;
	}
	return worked;
}
