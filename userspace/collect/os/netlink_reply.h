// SPDX-License-Identifier: Apache-2.0
#pragma once

/* What RDMA netlink's replies hold. No I/O. Each parser appends what one message has. */

#include <linux/netlink.h>

#include "model/observation.h"

struct rdma_device {
	uint32_t index;
	char name[DEVICE_NAME_SIZE];
};

struct hw_counter {
	char name[48];
	uint64_t value;
};

struct resource_counts {
	uint64_t qps;
	uint64_t contexts;
};

/* A context, a protection domain or an rdma_cm connection. */
struct resource {
	uint32_t thread; /* 0: none in our pid namespace */
	char kernel_name[32];
	struct figure qpn;
	char peer[ADDRESS_SIZE];
};

typedef VEC(struct rdma_device) rdma_device_list;
typedef VEC(struct hw_counter) hw_counter_list;
typedef VEC(struct resource) resource_list;

/* The message's own length must have been checked. The second argument is the typed result. */
typedef void reply_parser(struct nlmsghdr *message, void *result);

reply_parser parse_device_reply;     /* rdma_device_list */
reply_parser parse_hw_counter_reply; /* hw_counter_list */
reply_parser parse_summary_reply;    /* struct resource_counts */
reply_parser parse_qp_reply;         /* qp_sample_list, without times or tgids */
reply_parser parse_resource_reply;   /* resource_list */

bool hw_counter_find(const hw_counter_list *counters, const char *name, uint64_t *value);
/* Of a struct sockaddr; the text is left alone unless that is an IP address. */
void format_socket_address(const void *bytes, size_t length, char text[ADDRESS_SIZE]);
