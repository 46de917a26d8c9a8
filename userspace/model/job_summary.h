// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The reports of one job's life on a node, added up. */

#include "model/report.h"

/* The port's own figures cover the time in which the job had it, and whoever else used it. */
struct job_port {
	char device[DEVICE_NAME_SIZE];
	uint32_t number;
	struct figure peak[DIRECTION_COUNT]; /* of the job's payload, per second */
	struct figure errors;
	struct figure retransmits;
};

struct job_summary {
	char hostname[65];
	struct identity first; /* of its processes */
	/* On the wall clock. */
	uint64_t start_ns;
	uint64_t end_ns;   /* 0 while it runs */
	uint64_t since_ns; /* what came before is not counted; 0 when nothing did */
	uint64_t until_ns;
	struct figure peak[DIRECTION_COUNT];

	VEC(struct job_port) ports; /* a rail's `port_serial` is its place here */
	consumer_list processes;    /* by rank, with one for what is known only of the whole job */
	struct consumer whole;
	finding_list findings;
};

/* Payload one way, over some rails. */
struct payload {
	struct figure bytes, least, most;
	struct flow flow;
};

struct payload payload_of(const struct rail *rails, size_t count, enum direction way);
void job_summary_free(struct job_summary *job);
