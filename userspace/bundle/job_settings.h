// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The NCCL_, UCX_ and FI_ variables of the selected processes, and no other. */

#include "bundle/redactor.h"
#include "model/snapshot.h"

struct process_settings {
	struct process_id id;
	char name[CONSUMER_NAME_SIZE];
	char *lines;
};

typedef VEC(struct process_settings) job_settings;

/* Reads those of its processes that are new. `redactor` learns the names that they may hold. */
void job_settings_read(job_settings *settings, const struct snapshot *snapshot,
                       const struct selection *selection, struct redactor *redactor);
/* Processes that are set alike share a list. */
void job_settings_print(const job_settings *settings, FILE *out);
void job_settings_free(job_settings *settings);
