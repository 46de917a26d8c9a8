// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * Sums the reports of a run under the labels that a time series has. A snapshot forgets a process
 * once it has exited and a port once its device is made anew; these totals outlive both.
 */

#include "base/numbers.h"
#include "model/report.h"

/* A label set is forgotten after this long without a QP, a port after this long away. */
#define METRICS_RETENTION_NS (NS_PER_SECOND * 15 * 60)
/* A finding stays this long after it was last made, so that no scrape misses it. */
#define METRICS_FINDING_HOLD_NS (NS_PER_SECOND * 60)

/* Label text is valid UTF-8, so that two names that print alike share a series. */
enum {
	LABEL_SIZE = 3 * CONSUMER_NAME_SIZE
};

struct port_labels {
	char device[LABEL_SIZE];
	uint32_t port;
	char pod[LABEL_SIZE]; /* two pods' devices can have one name */
};

struct port_series {
	struct port_labels labels;
	uint64_t seen_ns;
	const struct port *present; /* in the latest snapshot; NULL while it is away */
	uint64_t bytes[DIRECTION_COUNT];
	uint64_t packets[DIRECTION_COUNT];
	struct books books[DIRECTION_COUNT];
	uint64_t health[HEALTH_COUNT];
};

struct consumer_labels {
	struct port_labels rail;
	char kind[16]; /* "overflow" for all that found no room */
	char command[LABEL_SIZE];
	char job[LABEL_SIZE]; /* a job, else a pod */
	uint32_t pid;         /* from here on: none unless they were asked for */
	char rank[24];
	char user[LABEL_SIZE];
};

struct consumer_series {
	struct consumer_labels labels;
	uint64_t seen_ns;
	struct rail usage; /* totals, and the state of the latest step */
};

struct finding_series {
	struct port_labels labels;
	const char *id;
	enum severity severity;
	uint64_t seen_ns;
};

struct metrics {
	uint32_t max_label_sets;
	bool lists_all; /* families without a sample too, for the reference */
	bool pid_labels, rank_labels, user_labels;

	struct snapshot *latest; /* a reference; NULL before the first report */
	uint64_t step_count;
	uint32_t label_set_count; /* overflow buckets aside */
	VEC(struct port_series) ports;
	VEC(struct consumer_series *) consumers; /* ordered by their labels */
	VEC(struct finding_series) findings;
	struct figure lost[LOSS_COUNT];
};

/* Each report starts where the one before ended. */
void metrics_add(struct metrics *metrics, const struct report *report);
void metrics_free(struct metrics *metrics);

/* Invalid UTF-8, and controls other than a newline, become U+FFFD. */
void metrics_label_text(char to[static LABEL_SIZE], const char *from);
