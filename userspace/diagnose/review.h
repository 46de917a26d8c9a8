// SPDX-License-Identifier: Apache-2.0
#pragma once

/* What the families of findings share. docs/findings.md gives every threshold and its reason. */

#include "diagnose/history.h"
#include "diagnose/lag.h"
#include "model/report.h"

/* What a run has shown of one port, and what was last said about it. */
struct port_record {
	uint32_t serial;

	enum port_state state;
	uint64_t state_since_ns; /* 0: since the run began */
	bool was_active;
	uint64_t falls_seen;
	uint64_t first_downed; /* link_downed's rise when the port was first seen */
	uint64_t drops;        /* the greater of the falls seen and those counted since */
	uint64_t last_drop_ns;

	uint32_t process_qps;
	uint64_t claimed_at_ns; /* when a busy job last had QPs on it; these say whose */
	uint32_t claimant_pid;
	uint32_t claimant_qps;
	char claimant[CONSUMER_NAME_SIZE];

	/* A finding that stands is let go at a lower threshold than raised it. */
	enum lag lag;
	uint8_t error_levels[HEALTH_COUNT];
};

struct process_record {
	uint64_t serial;
	uint64_t packets;
	uint64_t bytes;
	uint64_t moved_ns;       /* when it last moved, or else was first seen */
	double bytes_per_second; /* up to then */
	uint64_t busy_ns;
	uint64_t longest_pause_ns; /* that it came back from, once busy */
	uint64_t error_since_ns;   /* 0: no QP is in error */
};

struct watch {
	const struct finding_options *options;
	uint64_t first_ns;
	history moments;
	VEC(struct port_record) ports;
	struct snapshot *anchors[2];          /* from five to ten seconds ago, and from since */
	consumer_list departed;               /* ranks */
	VEC(struct process_record) processes; /* by serial */
};

/* Made on first use; the address holds until another is made. */
struct port_record *watch_port(struct watch *watch, uint32_t serial);
/* The start of the report's window, or `ns` before its end if that is earlier. */
uint64_t look_back(const struct report *report, uint64_t ns);
/* How long a cause in the traffic must have lasted to be a warning. */
uint64_t persistence_ns(const struct report *report);

void follow_links(struct watch *watch, const struct snapshot *snapshot);
void follow_jobs(struct watch *watch, const struct snapshot *snapshot, struct moment *present,
                 uint64_t elapsed_ns);

void follow_sync(struct watch *watch, struct snapshot *snapshot);
void follow_departures(struct watch *watch, const struct snapshot *snapshot);

void judge_links(struct watch *watch, struct report *report);
void judge_speeds(const struct finding_options *options, struct report *report);
void judge_traffic(struct watch *watch, struct report *report);
void judge_errors(struct watch *watch, struct report *report);
void judge_jobs(struct watch *watch, struct report *report);
/* Comes last, since it takes back what follows from a fault elsewhere. */
void judge_sync(struct watch *watch, struct report *report);
