// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"
#include "model/figure.h"

enum consumer_kind {
	CONSUMER_UNKNOWN,
	CONSUMER_PROCESS,
	CONSUMER_KERNEL,
	CONSUMER_GROUP
};

enum {
	CONSUMER_ID_SIZE = 96,
	CONSUMER_NAME_SIZE = 64,
	MAX_ANCESTORS = 24,
};

/* A pid with its start time, in clock ticks after boot, names one process for ever. */
struct process_id {
	uint32_t pid;
	uint64_t start_ticks; /* 0: whichever process has the pid */
};

/* Who a consumer is. Its text comes from outside and can hold any bytes. */
struct identity {
	char id[CONSUMER_ID_SIZE]; /* "4242@88123", "kernel:nvme_rdma", "job:81234", "unknown" */
	enum consumer_kind kind;
	char name[CONSUMER_NAME_SIZE];
	struct process_id process; /* pid 0 unless it is a process */
	struct figure uid;
	char user[33];
	char cgroup[256];
	char job[32];
	char pod[64]; /* its UID */
	char pod_name[96];
	char pod_namespace[64];
	char container[16];
	struct figure rank;
	uint32_t first_rank,
		rank_count;  /* of those that its launcher says are on this node; 0: unknown */
	uint32_t world_size; /* 0: unknown */
	struct process_id ancestors[MAX_ANCESTORS]; /* parent first, up to a pid of 0 */
};

/* -p, --job and COMMAND. An empty selection takes everything. */
struct selection {
	VEC(struct process_id) processes; /* with their descendants */
	string_list jobs;                 /* jobs and pods */
};

const char *consumer_kind_name(enum consumer_kind kind);
/* Without a scheduler, the ranks of a job are the like-named children of its launcher. */
bool same_job(const struct identity *a, const struct identity *b);
/* The group of its job or pod. False, with an empty group, if it has neither. */
bool job_identity(const struct identity *member, struct identity *group);
/* By the job's id, or the pod's UID, NAME or NAMESPACE/NAME. */
bool is_of_job(const struct identity *identity, const char *job);
/* Its job's id, or else its pod's name or UID; empty without either. */
const char *job_name_of(const struct identity *identity);
/* By job, then by rank, with those that have none last. */
int identity_order(const struct identity *a, const struct identity *b);
/* It is its own descendant. */
bool descends_from(const struct identity *identity, const struct process_id *wanted);
bool selection_is_empty(const struct selection *selection);
bool selection_takes(const struct selection *selection, const struct identity *identity);
