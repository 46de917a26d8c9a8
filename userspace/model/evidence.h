// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stdbool.h>

#include "loss.h"

/* X(id, its key in JSON and recordings, its title, what it gives) */
#define EVIDENCE_KINDS(X)                                                                          \
	X(COUNTERS, "counters", "port counters", "bytes, packets and errors on the wire")          \
	X(KERNEL, "kernel", "kernel probes", "exact bytes and latency of kernel consumers")        \
	X(PSN, "psn", "QP sampling", "packets and estimated bytes of each process")                \
	X(OBJECTS, "objects", "the walk of objects", "the owner of every mlx5 QP, DEVX ones too")  \
	X(RINGS, "rings", "ring reading", "what mlx5 applications post, and how long it waits")    \
	X(USER, "user", "application probes", "exact bytes and latency, on request")

#define EVIDENCE_ENUMERATOR(id, ...) EVIDENCE_##id,
enum evidence_kind {
	EVIDENCE_KINDS(EVIDENCE_ENUMERATOR) EVIDENCE_COUNT
};

extern const struct evidence_row {
	const char *key, *title, *gives;
} evidence_kinds[EVIDENCE_COUNT];

enum evidence_state {
	EVIDENCE_OFF,
	EVIDENCE_PARTIAL,
	EVIDENCE_ON
};

struct evidence {
	enum evidence_state state;
	char reason[384]; /* unless on: why, and what would bring it back, in one line */
	bool is_moot;     /* it is off, and nobody misses it */
	char detail[128]; /* how it works here, such as "fentry: mlx5, rxe" */
};

void evidence_set(struct evidence *evidence, enum evidence_state state, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

const char *evidence_kind_name(enum evidence_kind kind);
const char *evidence_state_name(enum evidence_state state);
const char *loss_name(enum loss_cause cause);
const char *loss_meaning(enum loss_cause cause);
