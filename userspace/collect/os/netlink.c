// SPDX-License-Identifier: Apache-2.0
#include "collect/os/netlink.h"

#include <errno.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <rdma/rdma_netlink.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/os/namespaces.h"

enum {
	/* The kernel's own limit on a reply where pages are large. */
	REPLY_SIZE = 8192,
	/* Newer than some headers. Without it, newer kernels hide EFA's SRD QPs and mlx5's DCIs. */
	ATTR_DRIVER_DETAILS = 97,
};

struct netlink {
	int socket;
	uint32_t sequence;
	uint64_t batch_ns; /* when the kernel made the batch that waits in the socket */
};

struct request {
	enum rdma_nldev_command command;
	bool dump;
	struct figure device;
	uint32_t port;
	enum rdma_nldev_attr id_type;
	uint32_t id;
};

struct netlink *netlink_open(int network_namespace)
{
	const int descriptor = namespace_socket(network_namespace, AF_NETLINK,
	                                        SOCK_RAW | SOCK_CLOEXEC, NETLINK_RDMA);

	if (descriptor < 0)
		return NULL;

	struct netlink *netlink = must_calloc(1, sizeof(*netlink));

	netlink->socket = descriptor;
	return netlink;
}

void netlink_close(struct netlink *netlink)
{
	if (netlink)
		close(netlink->socket);
	free(netlink);
}

static int send_request(struct netlink *netlink, const struct request *request)
{
	struct nl_msg *message = nlmsg_alloc_size(128);

	if (!message)
		return -ENOMEM;

	const struct nlmsghdr *header = nlmsg_put(
		message, 0, ++netlink->sequence, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, request->command),
		0, NLM_F_REQUEST | (request->dump ? NLM_F_DUMP : 0));

	if (request->device.known)
		nla_put_u32(message, RDMA_NLDEV_ATTR_DEV_INDEX, (uint32_t)request->device.value);
	if (request->port)
		nla_put_u32(message, RDMA_NLDEV_ATTR_PORT_INDEX, request->port);
	if (request->command == RDMA_NLDEV_CMD_RES_GET ||
	    (request->command == RDMA_NLDEV_CMD_RES_QP_GET && request->dump))
		nla_put_u8(message, ATTR_DRIVER_DETAILS, 1);
	if (request->id_type)
		nla_put_u32(message, request->id_type, request->id);

	const int result = send(netlink->socket, header, header->nlmsg_len, 0) < 0 ? -errno : 0;

	nlmsg_free(message);
	return result;
}

/* A failed dump ends with its error where a good one has 0. */
static int closing_status(const struct nlmsghdr *message)
{
	int status = 0;

	if ((size_t)nlmsg_datalen(message) >= sizeof(status))
		memcpy(&status, nlmsg_data(message), sizeof(status));
	return status < 0 ? status : 0;
}

/* 1 when more is to come. The kernel answers within the call that asks, so nothing waits. */
static int receive(struct netlink *netlink, size_t size, reply_parser *parse, void *result)
{
	_Alignas(struct nlmsghdr) char buffer[REPLY_SIZE];
	const ssize_t length = recv(netlink->socket, buffer, size, MSG_DONTWAIT | MSG_TRUNC);
	int remaining = (int)length;

	if (length < 0)
		return -errno;
	if ((size_t)length > size)
		return -EMSGSIZE;
	for (struct nlmsghdr *message = (struct nlmsghdr *)buffer; nlmsg_ok(message, remaining);
	     message = nlmsg_next(message, &remaining)) {
		if (message->nlmsg_seq != netlink->sequence)
			continue;
		if (message->nlmsg_type == NLMSG_DONE || message->nlmsg_type == NLMSG_ERROR)
			return closing_status(message);
		parse(message, result);
	}
	return 1;
}

static int exchange(struct netlink *netlink, const struct request *request, reply_parser *parse,
                    void *result)
{
	int status = send_request(netlink, request);

	if (status < 0)
		return status;
	do
		status = receive(netlink, REPLY_SIZE, parse, result);
	while (status > 0 && request->dump);
	return status < 0 ? status : 0;
}

int netlink_list_devices(struct netlink *netlink, rdma_device_list *devices)
{
	return exchange(netlink, &(struct request){ .command = RDMA_NLDEV_CMD_GET, .dump = true },
	                parse_device_reply, devices);
}

int netlink_hw_counters(struct netlink *netlink, uint32_t device, uint32_t port,
                        hw_counter_list *counters)
{
	const struct request request = { .command = RDMA_NLDEV_CMD_STAT_GET,
		                         .device = figure_of(device),
		                         .port = port };

	return exchange(netlink, &request, parse_hw_counter_reply, counters);
}

int netlink_count_resources(struct netlink *netlink, uint32_t device,
                            struct resource_counts *counts)
{
	const struct request request = { .command = RDMA_NLDEV_CMD_RES_GET,
		                         .device = figure_of(device) };

	return exchange(netlink, &request, parse_summary_reply, counts);
}

static int list_resources(struct netlink *netlink, enum rdma_nldev_command command, uint32_t device,
                          resource_list *found)
{
	const struct request request = { .command = command,
		                         .dump = true,
		                         .device = figure_of(device) };

	return exchange(netlink, &request, parse_resource_reply, found);
}

int netlink_list_contexts(struct netlink *netlink, uint32_t device, resource_list *contexts)
{
	/* A kernel that cannot list contexts still lists the protection domain that each makes. */
	if (list_resources(netlink, RDMA_NLDEV_CMD_RES_CTX_GET, device, contexts) == 0)
		return 0;
	return list_resources(netlink, RDMA_NLDEV_CMD_RES_PD_GET, device, contexts);
}

int netlink_list_connections(struct netlink *netlink, uint32_t device, resource_list *connections)
{
	return list_resources(netlink, RDMA_NLDEV_CMD_RES_CM_ID_GET, device, connections);
}

int netlink_get_pd(struct netlink *netlink, uint32_t device, uint32_t pd, resource_list *found)
{
	const struct request request = { .command = RDMA_NLDEV_CMD_RES_PD_GET,
		                         .device = figure_of(device),
		                         .id_type = RDMA_NLDEV_ATTR_RES_PDN,
		                         .id = pd };

	return exchange(netlink, &request, parse_resource_reply, found);
}

int netlink_get_qp(struct netlink *netlink, const struct qp_key *key, qp_sample_list *found)
{
	/* The kernel files QP0 and QP1 under their port, since every port has them. */
	const struct request request = { .command = RDMA_NLDEV_CMD_RES_QP_GET,
		                         .device = figure_of(key->device_index),
		                         .port = key->port,
		                         .id_type = RDMA_NLDEV_ATTR_RES_LQPN,
		                         .id = key->qpn < 2 ? key->qpn | key->port << 24
		                                            : key->qpn };
	const size_t first = found->count;
	const int status = exchange(netlink, &request, parse_qp_reply, found);

	for (size_t i = first; i < found->count; i++) {
		found->items[i].key.port = key->port;
		found->items[i].time_ns = monotonic_ns();
	}
	return status;
}

int netlink_begin_qp_dump(struct netlink *netlink, uint32_t device, uint32_t port)
{
	const struct request request = { .command = RDMA_NLDEV_CMD_RES_QP_GET,
		                         .dump = true,
		                         .device = figure_of(device),
		                         .port = port };
	const int status = send_request(netlink, &request);

	netlink->batch_ns = monotonic_ns();
	return status;
}

int netlink_read_qp_batch(struct netlink *netlink, qp_sample_list *found)
{
	/* The kernel sizes a batch by the reader's buffer, down to a page: about 40 QPs. */
	const size_t size = min_u64((uint64_t)getpagesize(), REPLY_SIZE);
	const size_t first = found->count;
	const int status = receive(netlink, size, parse_qp_reply, found);

	for (size_t i = first; i < found->count; i++)
		found->items[i].time_ns = netlink->batch_ns;
	netlink->batch_ns = monotonic_ns();
	return status;
}
