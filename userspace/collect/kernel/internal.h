// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The state behind evidence.h and user_qps.h. */

#include <stdatomic.h>

#include "collect/kernel/asking.h"
#include "collect/kernel/traffic_reader.h"
#include "collect/survey/survey.h"
#include "probe/kernel/probes.h"

/* For the user probes' thread alone, but for the atomics, which the sampling thread sets. */
struct notice_reader {
	struct ring_buffer *ring;
	void (*visit)(void *context, const struct user_qp *qp);
	void *context;
	uint64_t lost;
	_Atomic uint32_t failed_checks;
	_Atomic bool core_failed;
};

struct kernel_evidence {
	bool open; /* if not, probes.obstacle says why */
	struct survey survey;
	struct kernel_probes probes;
	struct traffic_reader *reader;
	struct asking asking;
	struct notice_reader notices;
	bool timed;   /* latency was asked for; events alone also need requests matched */
	bool garbled; /* requests or completions cannot be read, so no traffic is taken from them */
	uint64_t data_path_misses;
	unsigned int samples_in_doubt; /* for so long, a skipped post may show in the PSNs */
	uint64_t ended_taken;
	uint64_t ended_unidentified; /* requests */
	uint64_t most_unidentified;
};

/* False, with errno set, when the ring cannot be mapped. */
bool notice_reader_open(struct kernel_evidence *kernel);
void notice_reader_close(struct kernel_evidence *kernel);

/* Appends the QPs to `traced`. Gives the device index of a kernel QP that no probe counts. */
struct figure kernel_read_qps(struct kernel_evidence *kernel, struct observation *observation);
