// SPDX-License-Identifier: Apache-2.0
#pragma once

/* A reader that decodes on another thread. Its flaws are told only once they are reached. */

#include "store/reader.h"

struct read_ahead;

struct read_ahead *read_ahead_new(const struct recording *recording, flaw_handler *on_flaw);
void read_ahead_seek(struct read_ahead *ahead, size_t segment);
bool read_ahead_next(struct read_ahead *ahead, struct recorded_snapshot *next);
void read_ahead_free(struct read_ahead *ahead);
