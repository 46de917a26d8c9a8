// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The snapshots of a recording that cover --since to --until, with the next one in view. */

#include "feed/options.h"
#include "feed/read_ahead.h"

struct bound {
	uint64_t ns;       /* on the wall clock */
	uint64_t slack_ns; /* a snapshot this close counts as on it */
	/* A distance from an end is a length: in that end's run, no clock step counts. */
	uint64_t run_started_ns;
	uint64_t epoch_ns; /* the wall clock less the monotonic one, at that end */
};

struct span {
	struct recording recording;
	struct read_ahead *reader;
	uint64_t first_ns; /* on the wall clock, and within the recording */
	uint64_t last_ns;
	struct bound since; /* 0 and UINT64_MAX when not asked for */
	struct bound until;
	/* Their snapshots are NULL past the end. */
	struct recorded_snapshot next;
	struct recorded_snapshot after_next;
};

/* It holds a window at least. Else it gives an exit status, after saying why. */
int span_open(struct span *span, const struct recording_options *options);
/* To the last snapshot at or before that time, or the span's first. */
void span_seek(struct span *span, uint64_t wall_ns);
/* Shows `take` the snapshots of the minutes before `next`, within its run. */
void span_look_behind(const struct span *span, void (*take)(void *context, struct snapshot *),
                      void *context);
/* Hands over `next`. */
struct recorded_snapshot span_take(struct span *span);
void span_close(struct span *span);
