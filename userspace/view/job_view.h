// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model/job_summary.h"
#include "view/text/style.h"

void job_print_text(const struct job_summary *job, const struct style *style, FILE *out);
void job_print_json(const struct job_summary *job, FILE *out);
/* A row for the job, one for each rail, and one for each process on each of its rails. */
void job_print_csv(const struct job_summary *job, FILE *out);
