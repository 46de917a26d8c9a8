// SPDX-License-Identifier: Apache-2.0
#include "store/port_codec.h"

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

static const char *direction_name(unsigned int direction)
{
	return direction == TX ? "tx" : "rx";
}

const struct codec_names direction_names = { direction_name, DIRECTION_COUNT };
CODEC_NAMES(counter_status, counter_status_name, COUNTER_NO_PMA + 1);
CODEC_NAMES(counter_source, counter_source_name, SOURCE_NETDEV + 1);
CODEC_NAMES(framing, framing_name, FRAMING_ROCE_V2_IPV6 + 1);
CODEC_NAMES(health_id, health_name, HEALTH_COUNT);
CODEC_NAMES(link_layer, link_layer_name, LINK_ETHERNET + 1);
CODEC_NAMES(port_state, port_state_name, PORT_ACTIVE + 1);
CODEC_NAMES(qp_state, qp_state_name, QP_STATE_UNKNOWN + 1);
CODEC_NAMES(qp_type, qp_type_name, QP_DRIVER + 1);

#define CODEC_TYPE adapter
static const struct codec_field adapter_fields[] = {
	CODEC_TEXT(name),      CODEC_TEXT(driver),      CODEC_TEXT(firmware),
	CODEC_TEXT(board_id),  CODEC_TEXT(hca_type),    CODEC_TEXT(node_type),
	CODEC_TEXT(node_guid), CODEC_TEXT(pci_address), CODEC_TEXT(physical_function),
	CODEC_TEXT(pod),       CODEC_FIGURE(index),
};
CODEC_SCHEMA(adapter, static, );
#undef CODEC_TYPE

#define CODEC_TYPE link
static const struct codec_field link_fields[] = {
	CODEC_ENUM(state, &port_state_names),
	CODEC_ENUM(layer, &link_layer_names),
	CODEC_TEXT(phys_state),
	CODEC_TEXT(rate),
	CODEC_TEXT(speed),
	CODEC_FIGURE(lanes),
	CODEC_FIGURE(bytes_per_second),
	CODEC_FIGURE(mtu),
	CODEC_FIGURE(lid),
	CODEC_FIGURE(sm_lid),
	CODEC_TEXT(port_guid),
	CODEC_TEXT(subnet_prefix),
	CODEC_TEXT(netdev),
	CODEC_ENUM(framing, &framing_names),
};
CODEC_SCHEMA(link, static, );
#undef CODEC_TYPE

#define CODEC_TYPE counter
static const struct codec_field counter_fields[] = {
	CODEC_ENUM(status, &counter_status_names),
	CODEC_NUMBER(breaks),
	CODEC_NUMBER(total),
	CODEC_NUMBER(risen),
	CODEC_NUMBER(read_in),
};
CODEC_SCHEMA(counter, static, );
#undef CODEC_TYPE

#define CODEC_TYPE books
static const struct codec_field books_fields[] = { PORT_TOTALS(CODEC_TOTAL) };
CODEC_SCHEMA(books, static, );
#undef CODEC_TYPE

#define CODEC_TYPE port_traffic
static const struct codec_field port_traffic_fields[] = {
	CODEC_STRUCT(bytes, &counter_schema),
	CODEC_STRUCT(packets, &counter_schema),
	CODEC_STRUCT(books, &books_schema),
};
CODEC_SCHEMA(port_traffic, static, );
#undef CODEC_TYPE

static bool same_port(const void *left, const void *right)
{
	const struct port *a = left;
	const struct port *b = right;

	return a->serial == b->serial;
}

#define CODEC_TYPE port
static const struct codec_field port_fields[] = {
	CODEC_NUMBER(serial),
	CODEC_NUMBER(number),
	CODEC_STRUCT(adapter, &adapter_schema),
	CODEC_STRUCT(link, &link_schema),
	CODEC_BOOL(stale),
	CODEC_NUMBER(sampled_ns),
	CODEC_ENUM(source, &counter_source_names),
	CODEC_TEXT(counter_note),
	CODEC_ARRAY(traffic, &port_traffic_schema, &direction_names),
	CODEC_ARRAY(health, &counter_schema, &health_id_names),
	CODEC_FIGURE(qp_count),
	CODEC_FIGURE(psn_period_ns),
};
CODEC_SCHEMA(port, , .is_same = same_port);
#undef CODEC_TYPE

#define CODEC_TYPE qp_path
static const struct codec_field qp_path_fields[] = {
	CODEC_FIGURE(mtu),
	CODEC_TEXT(peer),
	CODEC_FIGURE(gid_index),
	CODEC_TEXT(gid),
	CODEC_ENUM(framing, &framing_names),
};
CODEC_SCHEMA(qp_path, , );
#undef CODEC_TYPE

static bool same_qp(const void *left, const void *right)
{
	const struct qp *a = left;
	const struct qp *b = right;

	return a->qpn == b->qpn;
}

#define CODEC_TYPE qp
static const struct codec_field qp_fields[] = {
	CODEC_NUMBER(qpn),
	CODEC_ENUM(type, &qp_type_names),
	CODEC_ENUM(state, &qp_state_names),
	CODEC_FIGURE(peer_qpn),
	CODEC_STRUCT(path, &qp_path_schema),
};
CODEC_SCHEMA(qp, , .is_same = same_qp);
#undef CODEC_TYPE
