// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * The tracks of a trace. Each window sets the tracks that it has something for; the others end
 * where it starts, since a viewer would draw their last value on for ever.
 */

#include "base/json_writer.h"

struct tracks;

struct tracks *tracks_new(FILE *out);
/* Ends every track, and the trace. */
void tracks_finish(struct tracks *tracks);

/* A viewer groups tracks by process. This gives the pid for `key`: `pid` if that is free. */
uint32_t tracks_group(struct tracks *tracks, const char *key, const char *title, uint32_t pid);

/* Times are on the wall clock. */
void tracks_begin_window(struct tracks *tracks, uint64_t start_ns);
void tracks_set_counter(struct tracks *tracks, uint32_t group, const char *name, double value);
/* A slice that lasts while windows go on setting it. */
void tracks_set_slice(struct tracks *tracks, uint32_t group, const char *name, const char *detail);
void tracks_end_window(struct tracks *tracks, uint64_t end_ns);

/* Between these two, the caller adds the event's details as members. */
struct json_writer *tracks_begin_instant(struct tracks *tracks, uint32_t group, const char *name,
                                         uint64_t wall_ns);
void tracks_end_instant(struct tracks *tracks);
