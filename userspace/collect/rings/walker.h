// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Walks mlx5's uverbs objects whenever a QP has changed, and keeps a reader for each owner. */

#include <pthread.h>

#include "base/job.h"
#include "collect/rings/reader.h"

struct owner_of_qps {
	uint32_t pid;
	char name[16];
	bool has_qps; /* if not, it is kept until its last report is taken */
	struct ring_reader *reader;
};

struct walked_adapter {
	uint32_t device_index;
	uint64_t address;
};

/* job_end() frees it. */
struct walker {
	struct job job;
	int iterator, objects, contexts, changes; /* descriptors of its own */
	bool reads_rings;

	/* The job's. */
	uint64_t walked_changes;
	unsigned int walks_owed;
	uint64_t rested_ns;

	pthread_mutex_t lock; /* over the rest */
	bool is_awaited;      /* by a sample, which the budget does not put off */
	bool is_complete;
	VEC(struct owner_of_qps) owners;
	VEC(struct walked_adapter) adapters;
};

struct attachment;

struct walker *walker_new(const struct attachment *attachment, bool reads_rings);
