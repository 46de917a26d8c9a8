// SPDX-License-Identifier: Apache-2.0
#include "collect/os/netlink_reply.h"

#include <arpa/inet.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <rdma/rdma_netlink.h>

#include "base/numbers.h"
#include "base/text.h"

struct attributes {
	struct nlattr *by_type[RDMA_NLDEV_ATTR_MAX];
};

static bool parse_message(struct nlmsghdr *message, struct attributes *found)
{
	return nlmsg_parse(message, 0, found->by_type, RDMA_NLDEV_ATTR_MAX - 1, NULL) == 0;
}

static struct figure number(const struct attributes *found, enum rdma_nldev_attr type)
{
	const struct nlattr *attribute = found->by_type[type];

	switch (attribute ? nla_len(attribute) : 0) {
	case sizeof(uint8_t):
		return figure_of(nla_get_u8(attribute));
	case sizeof(uint32_t):
		return figure_of(nla_get_u32(attribute));
	case sizeof(uint64_t):
		return figure_of(nla_get_u64(attribute));
	default:
		return FIGURE_UNKNOWN;
	}
}

static void copy_string(const struct attributes *found, enum rdma_nldev_attr type, char *text,
                        size_t size)
{
	const struct nlattr *attribute = found->by_type[type];
	const size_t length = attribute ? min_u64((uint64_t)nla_len(attribute), size - 1) : 0;

	if (length)
		memcpy(text, nla_data(attribute), length);
	text[length] = '\0';
}

typedef void entry_parser(const struct attributes *entry, const struct attributes *outer,
                          void *result);

static void each_entry(const struct attributes *outer, enum rdma_nldev_attr table,
                       entry_parser *parse, void *result)
{
	struct nlattr *entry = NULL;
	int remaining = 0;

	if (!outer->by_type[table])
		return;
	nla_for_each_nested(entry, outer->by_type[table], remaining) {
		struct attributes found;

		if (nla_parse_nested(found.by_type, RDMA_NLDEV_ATTR_MAX - 1, entry, NULL) == 0)
			parse(&found, outer, result);
	}
}

void parse_device_reply(struct nlmsghdr *message, void *result)
{
	struct attributes found;

	if (!parse_message(message, &found) || !number(&found, RDMA_NLDEV_ATTR_DEV_INDEX).known)
		return;

	struct rdma_device *device = vec_push((rdma_device_list *)result);

	device->index = (uint32_t)number(&found, RDMA_NLDEV_ATTR_DEV_INDEX).value;
	copy_string(&found, RDMA_NLDEV_ATTR_DEV_NAME, device->name, sizeof(device->name));
}

static void parse_hw_counter(const struct attributes *entry, const struct attributes *outer,
                             void *result)
{
	const struct figure value = number(entry, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE);

	(void)outer;
	if (!value.known)
		return;

	struct hw_counter *counter = vec_push((hw_counter_list *)result);

	counter->value = value.value;
	copy_string(entry, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME, counter->name,
	            sizeof(counter->name));
}

void parse_hw_counter_reply(struct nlmsghdr *message, void *result)
{
	struct attributes found;

	if (parse_message(message, &found))
		each_entry(&found, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS, parse_hw_counter, result);
}

bool hw_counter_find(const hw_counter_list *counters, const char *name, uint64_t *value)
{
	vec_each(counter, counters) {
		if (text_equal(counter->name, name)) {
			*value = counter->value;
			return true;
		}
	}
	return false;
}

static void parse_count(const struct attributes *entry, const struct attributes *outer,
                        void *result)
{
	struct resource_counts *counts = result;
	const uint64_t count = number(entry, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR).value;
	char name[16];

	(void)outer;
	copy_string(entry, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME, name, sizeof(name));
	if (text_equal(name, "qp"))
		counts->qps = count;
	else if (text_equal(name, "ctx"))
		counts->contexts = count;
}

void parse_summary_reply(struct nlmsghdr *message, void *result)
{
	struct attributes found;

	if (parse_message(message, &found))
		each_entry(&found, RDMA_NLDEV_ATTR_RES_SUMMARY, parse_count, result);
}

static void parse_qp(const struct attributes *entry, const struct attributes *outer, void *result)
{
	const struct figure state = number(entry, RDMA_NLDEV_ATTR_RES_STATE);

	if (!number(entry, RDMA_NLDEV_ATTR_RES_LQPN).known)
		return;

	struct qp_sample *sample = vec_push((qp_sample_list *)result);

	sample->key = (struct qp_key){
		.device_index = (uint32_t)number(outer, RDMA_NLDEV_ATTR_DEV_INDEX).value,
		.port = (uint32_t)number(entry, RDMA_NLDEV_ATTR_PORT_INDEX).value,
		.qpn = (uint32_t)number(entry, RDMA_NLDEV_ATTR_RES_LQPN).value,
	};
	sample->type = (uint8_t)number(entry, RDMA_NLDEV_ATTR_RES_TYPE).value;
	sample->state = state.known && state.value < QP_STATE_UNKNOWN ? (enum qp_state)state.value
	                                                              : QP_STATE_UNKNOWN;
	/* A QP of a driver's own type has many peers, and no one sequence. */
	sample->psn[TX] = sample->type == QP_DRIVER ? FIGURE_UNKNOWN
	                                            : number(entry, RDMA_NLDEV_ATTR_RES_SQ_PSN);
	sample->psn[RX] = number(entry, RDMA_NLDEV_ATTR_RES_RQ_PSN);
	sample->peer_qpn = number(entry, RDMA_NLDEV_ATTR_RES_RQPN);
	sample->pd = number(entry, RDMA_NLDEV_ATTR_RES_PDN);
	sample->thread = (uint32_t)number(entry, RDMA_NLDEV_ATTR_RES_PID).value;
	copy_string(entry, RDMA_NLDEV_ATTR_RES_KERN_NAME, sample->kernel_name,
	            sizeof(sample->kernel_name));
}

/* A dump wraps its entries in a table; the answer about one object is the entry itself. */
void parse_qp_reply(struct nlmsghdr *message, void *result)
{
	struct attributes found;

	if (!parse_message(message, &found))
		return;
	each_entry(&found, RDMA_NLDEV_ATTR_RES_QP, parse_qp, result);
	parse_qp(&found, &found, result);
}

void format_socket_address(const void *bytes, size_t length, char text[ADDRESS_SIZE])
{
	union {
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} address;

	if (length < sizeof(address))
		return;
	memcpy(&address, bytes, sizeof(address));
	if (address.v4.sin_family == AF_INET)
		inet_ntop(AF_INET, &address.v4.sin_addr, text, ADDRESS_SIZE);
	else if (address.v6.sin6_family == AF_INET6)
		inet_ntop(AF_INET6, &address.v6.sin6_addr, text, ADDRESS_SIZE);
}

static void parse_resource(const struct attributes *entry, const struct attributes *outer,
                           void *result)
{
	const struct nlattr *peer = entry->by_type[RDMA_NLDEV_ATTR_RES_DST_ADDR];
	struct resource *resource = vec_push((resource_list *)result);

	(void)outer;
	resource->thread = (uint32_t)number(entry, RDMA_NLDEV_ATTR_RES_PID).value;
	resource->qpn = number(entry, RDMA_NLDEV_ATTR_RES_LQPN);
	copy_string(entry, RDMA_NLDEV_ATTR_RES_KERN_NAME, resource->kernel_name,
	            sizeof(resource->kernel_name));
	if (peer)
		format_socket_address(nla_data(peer), (size_t)nla_len(peer), resource->peer);
}

void parse_resource_reply(struct nlmsghdr *message, void *result)
{
	struct attributes found;

	if (!parse_message(message, &found))
		return;
	each_entry(&found, RDMA_NLDEV_ATTR_RES_CTX, parse_resource, result);
	each_entry(&found, RDMA_NLDEV_ATTR_RES_PD, parse_resource, result);
	each_entry(&found, RDMA_NLDEV_ATTR_RES_CM_ID, parse_resource, result);
	if (found.by_type[RDMA_NLDEV_ATTR_RES_PDN])
		parse_resource(&found, &found, result);
}
