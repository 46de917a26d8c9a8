// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Reads the snapshots of a recording in order, from any segment on, and steps over damage. */

#include "model/snapshot.h"
#include "store/recording.h"

enum flaw_kind {
	FLAW_CUT, /* the writer stopped within a segment, or is still at work on it */
	FLAW_DAMAGE,
	FLAW_GAP,            /* snapshots of a run are missing between two that were read */
	FLAW_UNKNOWN_EVENTS, /* of a kind from a later version */
};

struct flaw {
	enum flaw_kind kind;
	const char *path;
	const struct segment *segment;
	uint64_t after_ns;  /* the wall clock of the last snapshot read; 0 when there is none */
	uint64_t before_ns; /* of a gap: that of the next */
	uint64_t count;     /* of a gap's snapshots, or of events */
};

struct recorded_snapshot {
	struct snapshot *snapshot; /* the caller releases it */
	bool closed_window;        /* when it was recorded */
	bool starts_run;      /* another run came before it, whose totals it does not continue */
	uint64_t interval_ns; /* of its run */
	uint64_t run_started_ns;
};

struct reader;

typedef void flaw_handler(void *context, const struct flaw *flaw);

/* `on_flaw` may be NULL. */
struct reader *reader_new(const struct recording *recording, flaw_handler *on_flaw, void *context);
void reader_seek(struct reader *reader, size_t segment);
/* False at the end. */
bool reader_next(struct reader *reader, struct recorded_snapshot *next);
void reader_free(struct reader *reader);

/* The first or the last snapshot that can be read; NULL in it when none can. */
struct recorded_snapshot recording_end(const struct recording *recording, bool last);
