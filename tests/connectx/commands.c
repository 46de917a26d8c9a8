// SPDX-License-Identifier: GPL-2.0-only
/* The initialisation segment, the command queue, and the numbering of objects. */
#include "connectx.h"

/*
 * Two slots, of which the driver keeps one for pages. With one command at a time, no write to the
 * doorbell can overwrite another before it is read. So count commands here, but do not time them.
 */
#define LOG_SLOTS          1
#define LOG_SLOT_SIZE      6
#define INTERFACE_REVISION 5
/* Handlers may read and write this much, however short the command is. */
#define ROOM SZ_8K

static const struct xa_limit numbers[CX_KINDS] = {
	[CX_UAR] = { .min = CX_FIRST_UAR, .max = CX_BAR_SIZE / PAGE_SIZE - 1 },
	[CX_PD] = { .min = 1, .max = 0xffffff },
	[CX_COUNTERS] = { .min = 1, .max = CX_COUNTER_SETS - 1 },
	[CX_UCTX] = { .min = 1, .max = 0xfffe },
	[CX_UMEM] = { .min = 1, .max = 0xffffff },
	[CX_MKEY] = { .min = 0x100, .max = 0xffffff },
	[CX_EQ] = { .min = 1, .max = 0xff },
	[CX_CQ] = { .min = 1, .max = 0xffffff },
	[CX_SRQ] = { .min = 1, .max = 0xffffff },
	[CX_QP] = { .min = 0x40, .max = 0xfffffe },
};

/* Every command has an object's number in the third word, going in or coming out. */
u8 cx_add_object(struct cx_command *command, void *object)
{
	struct cx_adapter *adapter = command->adapter;
	enum cx_kind kind = command->kind;
	u32 number;

	if (!object)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	if (xa_alloc_cyclic(&adapter->objects[kind], &number, object, numbers[kind],
	                    &adapter->next_number[kind], GFP_KERNEL) < 0) {
		kvfree(object);
		return MLX5_CMD_STAT_LIM_ERR;
	}
	MLX5_SET(general_obj_out_cmd_hdr, command->out, obj_id, number);
	return MLX5_CMD_STAT_OK;
}

static u32 named_number(struct cx_command *command)
{
	return MLX5_GET(general_obj_in_cmd_hdr, command->in, obj_id) & 0xffffff;
}

void *cx_named_object(struct cx_command *command)
{
	return cx_find(command->adapter, command->kind, named_number(command));
}

/* An object is one allocation, with its page list at the end. */
u8 cx_destroy_object(struct cx_command *command)
{
	void *object = xa_erase(&command->adapter->objects[command->kind], named_number(command));

	kvfree(object);
	return object ? MLX5_CMD_STAT_OK : MLX5_CMD_STAT_BAD_RES_ERR;
}

/* The object is empty, and large enough to be taken for an SRQ. */
static u8 take_number(struct cx_command *command)
{
	return cx_add_object(command, kzalloc(sizeof(struct cx_srq), GFP_KERNEL));
}

/* Succeeds with an answer of zeros. */
static u8 agree(struct cx_command *command)
{
	return MLX5_CMD_STAT_OK;
}

#define COMMAND(name, ...)                                                                         \
	{                                                                                          \
		MLX5_CMD_OP_##name, #name, __VA_ARGS__                                             \
	}

static const struct known_command {
	u16 opcode;
	const char *name;
	cx_handler *handler;
	enum cx_kind kind;
} known_commands[] = {
	COMMAND(ENABLE_HCA, agree),
	COMMAND(DISABLE_HCA, agree),
	COMMAND(INIT_HCA, agree),
	COMMAND(TEARDOWN_HCA, agree),
	COMMAND(QUERY_ISSI, cx_query_issi),
	COMMAND(SET_ISSI, agree),
	COMMAND(QUERY_PAGES, agree),
	COMMAND(MANAGE_PAGES, agree),
	COMMAND(QUERY_HCA_CAP, cx_query_capabilities),
	COMMAND(SET_HCA_CAP, agree),
	COMMAND(QUERY_ADAPTER, cx_query_adapter),
	COMMAND(QUERY_LAG, agree),
	COMMAND(NOP, agree),

	COMMAND(ACCESS_REG, cx_access_register),
	COMMAND(MAD_IFC, cx_mad),
	COMMAND(QUERY_HCA_VPORT_CONTEXT, cx_query_port),
	COMMAND(MODIFY_HCA_VPORT_CONTEXT, agree),
	COMMAND(QUERY_HCA_VPORT_GID, cx_query_gid),
	COMMAND(QUERY_HCA_VPORT_PKEY, cx_query_pkey),
	COMMAND(QUERY_VPORT_COUNTER, cx_query_port_counters),
	COMMAND(ALLOC_Q_COUNTER, take_number, CX_COUNTERS),
	COMMAND(DEALLOC_Q_COUNTER, cx_destroy_object, CX_COUNTERS),
	COMMAND(QUERY_Q_COUNTER, cx_query_counter_set),

	COMMAND(ALLOC_UAR, take_number, CX_UAR),
	COMMAND(DEALLOC_UAR, cx_destroy_object, CX_UAR),
	COMMAND(ALLOC_PD, take_number, CX_PD),
	COMMAND(DEALLOC_PD, cx_destroy_object, CX_PD),
	COMMAND(ALLOC_XRCD, take_number, CX_PD),
	COMMAND(DEALLOC_XRCD, cx_destroy_object, CX_PD),
	COMMAND(CREATE_UCTX, take_number, CX_UCTX),
	COMMAND(DESTROY_UCTX, cx_destroy_object, CX_UCTX),
	COMMAND(CREATE_UMEM, cx_create_umem, CX_UMEM),
	COMMAND(DESTROY_UMEM, cx_destroy_object, CX_UMEM),
	COMMAND(CREATE_MKEY, cx_create_mkey, CX_MKEY),
	COMMAND(QUERY_MKEY, cx_query_mkey, CX_MKEY),
	COMMAND(DESTROY_MKEY, cx_destroy_object, CX_MKEY),

	COMMAND(CREATE_EQ, cx_create_eq, CX_EQ),
	COMMAND(DESTROY_EQ, cx_destroy_object, CX_EQ),
	COMMAND(CREATE_CQ, cx_create_cq, CX_CQ),
	COMMAND(DESTROY_CQ, cx_destroy_object, CX_CQ),
	COMMAND(CREATE_RMP, cx_create_srq, CX_SRQ),
	COMMAND(QUERY_RMP, cx_query_srq, CX_SRQ),
	COMMAND(DESTROY_RMP, cx_destroy_object, CX_SRQ),
	COMMAND(CREATE_XRC_SRQ, take_number, CX_SRQ),
	COMMAND(DESTROY_XRC_SRQ, cx_destroy_object, CX_SRQ),
	COMMAND(CREATE_QP, cx_create_qp, CX_QP),
	COMMAND(RST2INIT_QP, cx_modify_qp, CX_QP),
	COMMAND(INIT2INIT_QP, cx_modify_qp, CX_QP),
	COMMAND(INIT2RTR_QP, cx_modify_qp, CX_QP),
	COMMAND(RTR2RTS_QP, cx_modify_qp, CX_QP),
	COMMAND(RTS2RTS_QP, cx_modify_qp, CX_QP),
	COMMAND(2ERR_QP, cx_modify_qp, CX_QP),
	COMMAND(2RST_QP, cx_modify_qp, CX_QP),
	COMMAND(QUERY_QP, cx_query_qp, CX_QP),
	COMMAND(DESTROY_QP, cx_destroy_qp, CX_QP),
	COMMAND(CREATE_DCT, cx_create_dct, CX_QP),
	COMMAND(QUERY_DCT, cx_query_dct, CX_QP),
	COMMAND(DRAIN_DCT, cx_drain_dct, CX_QP),
	COMMAND(DESTROY_DCT, cx_destroy_qp, CX_QP),
	/* IPoIB must join its broadcast group. What is sent to a group reaches nobody. */
	COMMAND(ATTACH_TO_MCG, agree),
	COMMAND(DETACH_FROM_MCG, agree),
};

static const struct known_command *look_up(u16 opcode)
{
	for (int i = 0; i < ARRAY_SIZE(known_commands); i++)
		if (known_commands[i].opcode == opcode)
			return &known_commands[i];
	return NULL;
}

void cx_show_commands(struct seq_file *file, struct cx_adapter *adapter)
{
	for (u16 opcode = 0; opcode < CX_OPCODES; opcode++) {
		const struct known_command *known;

		if (!adapter->commands[opcode])
			continue;
		known = look_up(opcode);
		if (known)
			seq_printf(file, "%s %u\n", known->name, adapter->commands[opcode]);
		else
			seq_printf(file, "%#x %u\n", opcode, adapter->commands[opcode]);
	}
}

static u8 dispatch(struct cx_command *command)
{
	const struct known_command *known;

	command->opcode = MLX5_GET(general_obj_in_cmd_hdr, command->in, opcode);
	command->adapter->commands[command->opcode % CX_OPCODES]++;
	known = look_up(command->opcode);
	if (!known) {
		pr_info_ratelimited("command %#x is not emulated\n", command->opcode);
		return MLX5_CMD_STAT_BAD_OP_ERR;
	}
	command->kind = known->kind;
	return known->handler(command);
}

/* The first 16 bytes are in the slot, and the rest in a chain of mailboxes. */
static void move_message(void *message, u32 length, void *first, __be64 next, bool to_host)
{
	u32 done = 0, size = 16;

	for (void *part = first; part && done < length; size = MLX5_CMD_DATA_BLOCK_SIZE) {
		struct mlx5_cmd_prot_block *block = cx_host_memory(be64_to_cpu(next));

		size = min(size, length - done);
		memcpy(to_host ? part : message + done, to_host ? message + done : part, size);
		done += size;
		part = block;
		next = block ? block->next : 0;
	}
}

static void execute(struct cx_adapter *adapter, struct mlx5_cmd_layout *slot)
{
	struct cx_command command = {
		.adapter = adapter,
		.in_length = be32_to_cpu(slot->inlen),
		.out_length = be32_to_cpu(slot->outlen),
	};

	command.in = kvzalloc(max_t(u32, command.in_length, ROOM), GFP_KERNEL);
	command.out = kvzalloc(max_t(u32, command.out_length, ROOM), GFP_KERNEL);
	if (command.in && command.out) {
		u8 status;

		move_message(command.in, command.in_length, slot->in, slot->in_ptr, false);
		status = dispatch(&command);
		MLX5_SET(general_obj_out_cmd_hdr, command.out, status, status);
		move_message(command.out, command.out_length, slot->out, slot->out_ptr, true);
	} else {
		MLX5_SET(general_obj_out_cmd_hdr, slot->out, status, MLX5_CMD_STAT_INT_ERR);
	}
	kvfree(command.in);
	kvfree(command.out);
	smp_store_release(&slot->status_own, 0);
}

static void show_signs_of_life(struct mlx5_init_seg *registers)
{
	u64 now = ktime_get_ns();

	registers->health_counter = cpu_to_be32(jiffies & 0xffffff);
	WRITE_ONCE(*(__be64 *)&registers->internal_timer_h, cpu_to_be64(now));
}

bool cx_firmware_run(struct cx_adapter *adapter)
{
	struct mlx5_init_seg *registers = adapter->bar;
	unsigned long rung = be32_to_cpu(xchg(&registers->cmd_dbell, 0));
	u32 low = be32_to_cpu(registers->cmdq_addr_l_sz) & PAGE_MASK;
	struct mlx5_cmd_layout *slots;
	int slot;

	show_signs_of_life(registers);
	if (!rung)
		return false;
	/* The driver's write covered the sizes, which it reads again when it next probes. */
	registers->cmdq_addr_l_sz = cpu_to_be32(low | LOG_SLOTS << 4 | LOG_SLOT_SIZE);
	slots = cx_host_memory((u64)be32_to_cpu(registers->cmdq_addr_h) << 32 | low);
	if (!slots)
		return false;
	for_each_set_bit(slot, &rung, 1 << LOG_SLOTS) {
		struct mlx5_eqe event = { .type = MLX5_EVENT_TYPE_CMD };
		/* The driver polls for the command that makes this EQ, and wants no event for it.
		 */
		bool by_event = cx_eq_for(adapter, MLX5_EVENT_TYPE_CMD);

		execute(adapter, &slots[slot]);
		event.data.cmd.vector = cpu_to_be32(BIT(slot));
		if (by_event)
			cx_event(adapter, &event);
	}
	return true;
}

void cx_firmware_start(struct cx_adapter *adapter)
{
	for (int kind = 0; kind < CX_KINDS; kind++)
		xa_init_flags(&adapter->objects[kind], XA_FLAGS_ALLOC);
	adapter->bar->fw_rev = cpu_to_be32(39 << 16 | 28);
	adapter->bar->cmdif_rev_fw_sub = cpu_to_be32(INTERFACE_REVISION << 16 | 1002);
	adapter->bar->cmdq_addr_l_sz = cpu_to_be32(LOG_SLOTS << 4 | LOG_SLOT_SIZE);
}

void cx_firmware_stop(struct cx_adapter *adapter)
{
	unsigned long number;
	void *object;

	for (int kind = 0; kind < CX_KINDS; kind++) {
		xa_for_each(&adapter->objects[kind], number, object)
			kvfree(object);
		xa_destroy(&adapter->objects[kind]);
	}
}
