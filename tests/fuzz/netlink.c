// SPDX-License-Identifier: Apache-2.0
/* The input is the payload of one reply from RDMA netlink. */

#include "collect/os/netlink_reply.h"
#include "support/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct nlmsghdr *message = must_calloc(NLMSG_LENGTH(size), 1);
	rdma_device_list devices = { 0 };
	hw_counter_list counters = { 0 };
	struct resource_counts counts = { 0 };
	qp_sample_list qps = { 0 };
	resource_list resources = { 0 };
	uint64_t value;

	message->nlmsg_len = (uint32_t)NLMSG_LENGTH(size);
	memcpy(NLMSG_DATA(message), data, size);
	parse_device_reply(message, &devices);
	parse_hw_counter_reply(message, &counters);
	parse_summary_reply(message, &counts);
	parse_qp_reply(message, &qps);
	parse_resource_reply(message, &resources);
	hw_counter_find(&counters, "sent_pkts", &value);
	vec_free(&devices);
	vec_free(&counters);
	vec_free(&qps);
	vec_free(&resources);
	free(message);
	return 0;
}
