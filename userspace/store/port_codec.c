// SPDX-License-Identifier: Apache-2.0
#include "store/schemas.h"

#include "model/qp.h"

/* A switch, so that the compiler asks for the name of a new enumerator. */
static const char *counter_status_name(enum counter_status status)
{
	switch (status) {
	case COUNTER_ABSENT:
		return "absent";
	case COUNTER_OK:
		return "ok";
	case COUNTER_SATURATED:
		return "saturated";
	case COUNTER_UNREADABLE:
		return "unreadable";
	case COUNTER_NO_PMA:
		return "no-pma";
	}
	return NULL;
}

static const char *health_name(enum health_id id)
{
	return health_kinds[id].name;
}

const struct codec_names direction_names = { direction_name, DIRECTION_COUNT };
CODEC_NAMES(counter_status, counter_status_name, COUNTER_NO_PMA + 1);
CODEC_NAMES(counter_source, counter_source_name, SOURCE_NETDEV + 1);
CODEC_NAMES(framing, framing_name, FRAMING_ROCE_V2_IPV6 + 1);
CODEC_NAMES(health_id, health_name, HEALTH_COUNT);
CODEC_NAMES(link_layer, link_layer_name, LINK_ETHERNET + 1);
CODEC_NAMES(port_role, port_role_name, PORT_ROLE_COUNT);
CODEC_NAMES(port_state, port_state_name, PORT_ACTIVE + 1);
CODEC_NAMES(qp_state, qp_state_name, QP_STATE_UNKNOWN + 1);
CODEC_NAMES(qp_type, qp_type_name, QP_DRIVER + 1);

#define CODEC_TYPE adapter
CODEC_SCHEMA(adapter, static, (), CODEC_TEXT(name), CODEC_TEXT(driver), CODEC_TEXT(firmware),
             CODEC_TEXT(board_id), CODEC_TEXT(hca_type), CODEC_TEXT(node_type),
             CODEC_TEXT(node_guid), CODEC_TEXT(pci_address), CODEC_TEXT(physical_function),
             CODEC_TEXT(pod), CODEC_FIGURE(index));
#undef CODEC_TYPE

#define CODEC_TYPE link
CODEC_SCHEMA(link, static, (), CODEC_ENUM(state, &port_state_names),
             CODEC_ENUM(layer, &link_layer_names), CODEC_TEXT(phys_state), CODEC_TEXT(rate),
             CODEC_TEXT(speed), CODEC_FIGURE(lanes), CODEC_FIGURE(bytes_per_second),
             CODEC_FIGURE(mtu), CODEC_FIGURE(lid), CODEC_FIGURE(sm_lid), CODEC_TEXT(port_guid),
             CODEC_TEXT(subnet_prefix), CODEC_TEXT(netdev), CODEC_ENUM(role, &port_role_names),
             CODEC_ENUM(framing, &framing_names));
#undef CODEC_TYPE

#define CODEC_TYPE counter
CODEC_SCHEMA(counter, static, (), CODEC_ENUM(status, &counter_status_names), CODEC_NUMBER(breaks),
             CODEC_NUMBER(total), CODEC_NUMBER(risen), CODEC_NUMBER(read_in));
#undef CODEC_TYPE

#define CODEC_TYPE books
CODEC_SCHEMA(books, static, (), PORT_TOTALS(CODEC_TOTAL));
#undef CODEC_TYPE

#define CODEC_TYPE port_traffic
CODEC_SCHEMA(port_traffic, static, (), CODEC_STRUCT(bytes, &counter_schema),
             CODEC_STRUCT(packets, &counter_schema), CODEC_STRUCT(books, &books_schema));
#undef CODEC_TYPE

#define CODEC_TYPE port
CODEC_SCHEMA(port, , (.key_rows = 1), CODEC_NUMBER(serial), CODEC_NUMBER(number),
             CODEC_STRUCT(adapter, &adapter_schema), CODEC_STRUCT(link, &link_schema),
             CODEC_BOOL(stale), CODEC_NUMBER(sampled_ns), CODEC_ENUM(source, &counter_source_names),
             CODEC_TEXT(counter_note), CODEC_ARRAY(traffic, &port_traffic_schema, &direction_names),
             CODEC_ARRAY(health, &counter_schema, &health_id_names), CODEC_FIGURE(qp_count),
             CODEC_FIGURE(psn_period_ns));
#undef CODEC_TYPE

#define CODEC_TYPE qp_path
CODEC_SCHEMA(qp_path, , (), CODEC_FIGURE(mtu), CODEC_TEXT(peer), CODEC_FIGURE(gid_index),
             CODEC_TEXT(gid), CODEC_ENUM(framing, &framing_names));
#undef CODEC_TYPE

#define CODEC_TYPE qp
CODEC_SCHEMA(qp, , (.key_rows = 1), CODEC_NUMBER(qpn), CODEC_ENUM(type, &qp_type_names),
             CODEC_ENUM(state, &qp_state_names), CODEC_FIGURE(peer_qpn),
             CODEC_STRUCT(path, &qp_path_schema));
#undef CODEC_TYPE
