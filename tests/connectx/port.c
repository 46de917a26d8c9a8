// SPDX-License-Identifier: GPL-2.0-only
/* The port: its state, addresses and counters. All ports hang on one switch, already configured. */
#include <linux/mlx5/port.h>
#include <rdma/ib_mad.h>

#include "connectx.h"

#define SUBNET_PREFIX 0xfe80000000000000

static u64 guid_of(const struct cx_adapter *adapter)
{
	return 0x0200c0ffee000000 + cx_lid(adapter);
}

static u8 state_of(const struct cx_adapter *adapter)
{
	if (!adapter->link_up)
		return IB_PORT_DOWN;
	return adapter->sm_lid ? IB_PORT_ACTIVE : IB_PORT_INIT;
}

bool cx_is_active(const struct cx_adapter *adapter)
{
	return state_of(adapter) == IB_PORT_ACTIVE;
}

struct cx_adapter *cx_route(struct cx_adapter *from, u16 lid)
{
	struct cx_adapter *to = lid && lid <= cx_adapter_count ? cx_adapters[lid - 1] : NULL;

	if (!to || !cx_is_active(to) || !cx_is_active(from))
		return NULL;
	return to == from || !(to->blackhole || from->blackhole) ? to : NULL;
}

void cx_port_event(struct cx_adapter *adapter, u8 subtype)
{
	struct mlx5_eqe event = {
		.type = MLX5_EVENT_TYPE_PORT_CHANGE,
		.sub_type = subtype,
		.data.port.port = 1 << 4,
	};

	cx_event(adapter, &event);
}

void cx_set_port(struct cx_adapter *adapter, bool link_up, u16 sm_lid)
{
	static const u8 subtypes[] = {
		[IB_PORT_DOWN] = MLX5_PORT_CHANGE_SUBTYPE_DOWN,
		[IB_PORT_INIT] = MLX5_PORT_CHANGE_SUBTYPE_INITIALIZED,
		[IB_PORT_ACTIVE] = MLX5_PORT_CHANGE_SUBTYPE_ACTIVE,
	};
	const u8 before = state_of(adapter);

	adapter->link_downed += adapter->link_up && !link_up;
	adapter->link_up = link_up;
	adapter->sm_lid = sm_lid;
	if (state_of(adapter) != before)
		cx_port_event(adapter, subtypes[state_of(adapter)]);
}

u8 cx_query_port(struct cx_command *command)
{
	void *port = MLX5_ADDR_OF(query_hca_vport_context_out, command->out, hca_vport_context);
	struct cx_adapter *adapter = command->adapter;
	const u8 state = state_of(adapter);

	MLX5_SET(hca_vport_context, port, has_smi, 1);
	MLX5_SET(hca_vport_context, port, port_state, state);
	MLX5_SET(hca_vport_context, port, vport_state, state);
	MLX5_SET(hca_vport_context, port, port_physical_state,
	         adapter->link_up ? IB_PORT_PHYS_STATE_LINK_UP : IB_PORT_PHYS_STATE_POLLING);
	MLX5_SET64(hca_vport_context, port, system_image_guid, guid_of(adapter));
	MLX5_SET64(hca_vport_context, port, port_guid, guid_of(adapter));
	MLX5_SET64(hca_vport_context, port, node_guid, guid_of(adapter));
	MLX5_SET(hca_vport_context, port, cap_mask1, IB_PORT_EXTENDED_SPEEDS_SUP);
	/* Without this, ib_cm complains that it cannot announce itself. */
	MLX5_SET(hca_vport_context, port, cap_mask1_field_select, U32_MAX);
	MLX5_SET(hca_vport_context, port, lid, cx_lid(adapter));
	MLX5_SET(hca_vport_context, port, sm_lid, adapter->sm_lid);
	MLX5_SET(hca_vport_context, port, subnet_timeout, 18);
	return MLX5_CMD_STAT_OK;
}

u8 cx_query_gid(struct cx_command *command)
{
	__be64 *gid = command->out + MLX5_ST_SZ_BYTES(query_hca_vport_gid_out);

	MLX5_SET(query_hca_vport_gid_out, command->out, gids_num, 1);
	gid[0] = cpu_to_be64(SUBNET_PREFIX);
	if (!MLX5_GET(query_hca_vport_gid_in, command->in, gid_index))
		gid[1] = cpu_to_be64(guid_of(command->adapter));
	return MLX5_CMD_STAT_OK;
}

u8 cx_query_pkey(struct cx_command *command)
{
	void *pkey = MLX5_ADDR_OF(query_hca_vport_pkey_out, command->out, pkey);

	if (!MLX5_GET(query_hca_vport_pkey_in, command->in, pkey_index))
		MLX5_SET(pkey, pkey, pkey, IB_DEFAULT_PKEY_FULL);
	return MLX5_CMD_STAT_OK;
}

/* Every management query is answered as unsupported. */
u8 cx_mad(struct cx_command *command)
{
	struct ib_mad_hdr *reply =
		(void *)MLX5_ADDR_OF(mad_ifc_out, command->out, response_mad_packet);

	memcpy(reply, MLX5_ADDR_OF(mad_ifc_in, command->in, mad), sizeof(*reply));
	reply->method = IB_MGMT_METHOD_GET_RESP;
	reply->status = cpu_to_be16(IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB);
	return MLX5_CMD_STAT_OK;
}

static void report_errors(const struct cx_adapter *adapter, void *counters)
{
#define REPORT(field, value) MLX5_SET(ib_port_cntrs_grp_data_layout, counters, field, value)
	REPORT(link_downed_counter, min_t(u32, adapter->link_downed, U8_MAX));
	REPORT(symbol_error_counter, adapter->symbol_errors);
	REPORT(port_rcv_errors, adapter->receive_errors);
#undef REPORT
}

u8 cx_access_register(struct cx_command *command)
{
	void *in = MLX5_ADDR_OF(access_register_in, command->in, register_data);
	void *out = MLX5_ADDR_OF(access_register_out, command->out, register_data);
	u16 id = MLX5_GET(access_register_in, command->in, register_id);
	struct cx_adapter *adapter = command->adapter;

	switch (id) {
	case MLX5_REG_HOST_ENDIANNESS:
		break;
	case MLX5_REG_NODE_DESC:
		if (MLX5_GET(access_register_in, command->in, op_mod) ==
		    MLX5_ACCESS_REGISTER_IN_OP_MOD_WRITE)
			memcpy(adapter->description, in, sizeof(adapter->description));
		memcpy(out, adapter->description, sizeof(adapter->description));
		break;
	case MLX5_REG_PTYS:
		MLX5_SET(ptys_reg, out, ib_link_width_oper, adapter->width);
		MLX5_SET(ptys_reg, out, ib_proto_oper, adapter->speed);
		break;
	case MLX5_REG_PMTU:
		MLX5_SET(pmtu_reg, out, max_mtu, 4096);
		MLX5_SET(pmtu_reg, out, oper_mtu, 4096);
		break;
	case MLX5_REG_PVLC:
		MLX5_SET(pvlc_reg, out, vl_hw_cap, 4);
		break;
	case MLX5_REG_PPCNT:
		if (MLX5_GET(ppcnt_reg, in, grp) == MLX5_INFINIBAND_PORT_COUNTERS_GROUP)
			report_errors(adapter, MLX5_ADDR_OF(ppcnt_reg, out, counter_set));
		break;
	default:
		pr_info_ratelimited("register %#x is not emulated\n", id);
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	}
	return MLX5_CMD_STAT_OK;
}

u8 cx_query_port_counters(struct cx_command *command)
{
	struct cx_adapter *adapter = command->adapter;

#define REPORT(field, value) MLX5_SET64(query_vport_counter_out, command->out, field, value)
	REPORT(transmitted_ib_unicast.packets, adapter->tx.count);
	REPORT(transmitted_ib_unicast.octets, adapter->tx.bytes);
	REPORT(received_ib_unicast.packets, adapter->rx.count);
	REPORT(received_ib_unicast.octets, adapter->rx.bytes);
#undef REPORT
	return MLX5_CMD_STAT_OK;
}

u8 cx_query_counter_set(struct cx_command *command)
{
	u8 id = MLX5_GET(query_q_counter_in, command->in, counter_set_id);

	memcpy(command->out, command->adapter->counter_sets[id],
	       MLX5_ST_SZ_BYTES(query_q_counter_out));
	return MLX5_CMD_STAT_OK;
}
