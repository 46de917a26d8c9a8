// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Everything that is read about one port. Any call can block in firmware. */

#include "collect/port/counters.h"
#include "collect/port/facts.h"
#include "collect/port/qp_sampler.h"

struct port_setup {
	struct port_place place;   /* the sampler takes over its descriptors */
	int network_namespace;     /* and this one; -1 for our own */
	struct port_reading known; /* the serial, number, name, pod and index */
	double qp_rate;
};

struct port_sampler {
	struct port_setup setup;
	struct port_counters counters;
	struct counter_file state;
	struct netlink *netlink;
	struct qp_sampler *qps;
	struct gid_search gid_search;
	uint64_t setup_read_ns;
	uint64_t fact_read_ns;
	enum link_fact next_fact;
	bool was_light; /* the last sample only confirmed that the port is idle */
	uint64_t holders_read_ns;
	uint64_t counting_ns; /* the CPU time of the last count of its resources */
	uint64_t context_count;
	holder_list holders;
};

/* Does no I/O. */
void port_sampler_init(struct port_sampler *sampler, const struct port_setup *setup);
/* The first sample reads everything, asked or not. QP samples go to `reads`. */
void port_sampler_sample(struct port_sampler *sampler, bool everything,
                         struct port_reading *reading, struct qp_reads *reads);
/* 0 when there is nothing to do between samples. */
uint64_t port_sampler_revisit_period(const struct port_sampler *sampler);
void port_sampler_revisit(struct port_sampler *sampler, uint64_t next_sample_ns,
                          struct qp_reads *reads);
void port_sampler_free(struct port_sampler *sampler);
