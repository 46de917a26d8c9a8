// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Samples one port's QPs over netlink, within its share of --qp-rate. One thread at a time. */

#include "collect/os/owners.h"

struct qp_sampler;

/* What has gathered since it was last taken. */
struct qp_reads {
	qp_sample_list samples;
	uint64_t failed_queries;
	uint64_t over_limit;
};

/* A device's `only_port` also takes the QPs that have no port yet. NULL without netlink. */
struct qp_sampler *qp_sampler_open(int network_namespace, uint32_t device_index, uint32_t port,
                                   bool only_port, double rate);
void qp_sampler_close(struct qp_sampler *sampler);

/* Right after the port's counters were read. Sets the PSN period and `qps_listed` of `reading`. */
void qp_sampler_sample(struct qp_sampler *sampler, uint64_t qp_count, struct port_reading *reading,
                       struct qp_reads *reads);
/* How often qp_sampler_revisit() should be called. */
uint64_t qp_sampler_revisit_period(const struct qp_sampler *sampler);
/* Between samples: finds new QPs, and revisits those that are young or could wrap. */
void qp_sampler_revisit(struct qp_sampler *sampler, uint64_t qp_count, uint64_t next_sample_ns,
                        struct qp_reads *reads);
/* One QP out of turn. False when it is gone or the rate is used up. */
bool qp_sampler_ask(struct qp_sampler *sampler, uint32_t qpn, struct qp_sample *sample);
