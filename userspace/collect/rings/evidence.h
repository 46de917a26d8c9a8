// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The part of an observation that mlx5's objects and rings give. For the sampling thread. */

#include "collect/kernel/evidence.h"

/* A zeroed one is ready. */
struct ring_evidence {
	struct walker *walker; /* NULL while there is nothing to walk with */
	uint64_t incarnation;  /* of the module that it was made for */
	bool is_unwanted;      /* the last sample had no mlx5 port */
};

/* Before the ports are read, since the first walk and the first look at each ring take long. */
void ring_evidence_prepare(struct ring_evidence *rings, const struct kernel_evidence *kernel,
                           const struct probe_options *options);
/* Adds to `owned`, `events` and the ports' readings. It comes soon after the ports are read. */
void ring_evidence_collect(struct ring_evidence *rings, struct observation *observation);
/* Says why there is none, once the kernel probes have said how they stand. */
void ring_evidence_explain(const struct kernel_evidence *kernel,
                           const struct probe_options *options, struct observation *observation);
void ring_evidence_close(struct ring_evidence *rings);
