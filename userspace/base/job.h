// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * Runs what can block on other threads, so that its caller can give up. One thread does all jobs in
 * turn. Another is added only while somebody waits and a job that is due has nobody to run it.
 */

#include <stdbool.h>
#include <stdint.h>

/* The first member of what it works on. That is the job's alone until it is done. */
struct job {
	uint64_t (*run)(struct job *job); /* gives the time to run again unasked, or 0 */
	void (*discard)(struct job *job);

	uint64_t due_ns; /* 0: not in the queue */
	uint64_t requested, served;
	bool running, awaited, ended;
};

/* It starts by the next job_await() of any job. */
void job_submit(struct job *job);
/* Whether it has run since it was last submitted. A deadline of 0 does not wait. */
bool job_await(struct job *job, uint64_t deadline_ns);
/* Discards it, now or when it returns. */
void job_end(struct job *job);
