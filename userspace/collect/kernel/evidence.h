// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The kernel probes' part of an observation. Called from the sampling thread only. */

#include "collect/kernel/asking.h"
#include "model/observation.h"
#include "probe/probe_options.h"

struct kernel_evidence;
struct module_probes;

/* Attaches what it can, before the first QP is listed. Never NULL: failure is evidence too. */
struct kernel_evidence *kernel_evidence_open(const struct probe_options *options);
/*
 * Picks up new drivers, and fills `traced`, `events`, its causes in `lost` and
 * evidence[EVIDENCE_KERNEL]. The observation's ports, with their QP samples, are filled already.
 */
void kernel_evidence_collect(struct kernel_evidence *kernel, struct observation *observation,
                             const struct qp_query *query);
/* What walks mlx5's objects, until the next collection; NULL without BPF. */
const struct module_probes *kernel_evidence_objects(const struct kernel_evidence *kernel);
/* Turns timing on in mid-run, where the options allowed it on demand. */
void kernel_evidence_start_timing(struct kernel_evidence *kernel);
void kernel_evidence_close(struct kernel_evidence *kernel);
