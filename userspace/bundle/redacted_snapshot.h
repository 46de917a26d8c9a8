// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "bundle/redactor.h"
#include "model/snapshot.h"

/* Both the whole name and what comes before its domain. */
void redactor_learn_host(struct redactor *redactor, const char *hostname);
/* Learns its names, and gives a copy with one reference. */
struct snapshot *redacted_snapshot(struct redactor *redactor, const struct snapshot *snapshot);
