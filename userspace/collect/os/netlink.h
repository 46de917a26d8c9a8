// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Requests over RDMA netlink. None needs privilege. Each gives 0 or a negative errno. */

#include "collect/os/netlink_reply.h"

struct netlink;

/* In the given network namespace, or in ours for -1. NULL, with errno set, on failure. */
struct netlink *netlink_open(int network_namespace);
void netlink_close(struct netlink *netlink);

int netlink_list_devices(struct netlink *netlink, rdma_device_list *devices);
int netlink_hw_counters(struct netlink *netlink, uint32_t device, uint32_t port,
                        hw_counter_list *counters);

/* These cost no firmware command. */
int netlink_count_resources(struct netlink *netlink, uint32_t device,
                            struct resource_counts *counts);
int netlink_list_contexts(struct netlink *netlink, uint32_t device, resource_list *contexts);
int netlink_list_connections(struct netlink *netlink, uint32_t device, resource_list *connections);
int netlink_get_pd(struct netlink *netlink, uint32_t device, uint32_t pd, resource_list *found);

/* One firmware command on mlx5; none for -ENOENT, or -EAGAIN: it has another port, or none yet. */
int netlink_get_qp(struct netlink *netlink, const struct qp_key *key, qp_sample_list *found);

/*
 * A dump of a port's QPs (for port 0, the device's) at the caller's pace: the kernel queries one
 * batch ahead of the reader. The socket serves nothing else until the dump has ended or failed.
 */
int netlink_begin_qp_dump(struct netlink *netlink, uint32_t device, uint32_t port);
/* 1 when more is to come. */
int netlink_read_qp_batch(struct netlink *netlink, qp_sample_list *found);
