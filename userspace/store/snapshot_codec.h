// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model/snapshot.h"
#include "store/codec.h"

/* A snapshot's events are left to lines of their own. */
extern const struct codec_schema snapshot_schema;
extern const struct codec_schema event_schema;

/* Adds to the open object what changed since `before`, or everything when that is NULL. */
void snapshot_write(struct json_writer *json, const struct snapshot *snapshot,
                    const struct snapshot *before);
/* NULL when `changes` is malformed or too large. */
struct snapshot *snapshot_read(const struct snapshot *before, const struct tape_value *changes);

/* False when it is malformed. A kind that this version does not know is EVENT_KIND_COUNT. */
bool event_read(struct event *event, const struct tape_value *source);
