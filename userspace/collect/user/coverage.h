// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * Which QPs were asked for, and for how long their probes have been off. The probing thread writes
 * it, and the sampling thread reads it without ever waiting for an attach.
 */

#include <pthread.h>

#include "model/observation.h"
#include "probe/user/budget.h"

struct tier_coverage {
	bool ever_on;
	uint64_t on_since_ns;  /* every call has been seen since; 0 while it is off */
	uint64_t off_since_ns; /* 0 while it is on, and before it is asked for */
	uint64_t off_ns;       /* up to `off_since_ns` */
};

struct qp_coverage {
	struct tier_coverage tiers[TIER_COUNT];
	enum latency_gap gap;
	uint64_t empty_ns; /* it had nothing outstanding then; 0: that was never known */
};

struct coverage {
	pthread_mutex_t lock;
	struct coverage_entry *entries;
	VEC(struct identity) processes; /* not yet reported */
};

/* The time off counts from `asked_ns`, unless the tier had been asked for already. */
void coverage_ask(struct qp_coverage *qp, enum probe_tier which, uint64_t asked_ns);
/* `since_ns` is 0 for off. The wait of a QP that was still empty by then hid nothing. */
void coverage_switch(struct qp_coverage *qp, enum probe_tier which, uint64_t since_ns,
                     uint64_t now);
uint64_t coverage_off_ns(const struct qp_coverage *qp, enum probe_tier which, uint64_t now);

void coverage_init(struct coverage *coverage);
/* So that a process that ends before the next sample keeps its name and its ancestors. */
void coverage_introduce(struct coverage *coverage, const struct identity *process);
void coverage_report_processes(struct coverage *coverage, struct observation *observation);
void coverage_publish(struct coverage *coverage, uint64_t serial, const struct qp_coverage *qp);
/* The QP, or its process, has ended. */
void coverage_end(struct coverage *coverage, uint64_t serial);
bool coverage_read(struct coverage *coverage, uint64_t serial, struct qp_coverage *qp);

typedef VEC(uint64_t) serial_list;

/* Takes out, and lists, the QPs that had ended by the last sweep and have not been read since. */
void coverage_sweep(struct coverage *coverage, serial_list *gone);
void coverage_free(struct coverage *coverage);
