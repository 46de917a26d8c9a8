// SPDX-License-Identifier: Apache-2.0
#pragma once

/* When a live run samples, and which samples end a window. No clock of its own. */

#include <stdbool.h>
#include <stdint.h>

struct timetable {
	uint64_t window_ns;    /* 0: one window, until something else ends the run */
	uint64_t windows_left; /* 0: no limit */
	uint64_t step_ns;
	uint64_t steps_per_window;
	uint64_t steps_done; /* in this window */
	uint64_t next_ns;
};

struct turn {
	bool closes_window;
	bool last;
};

/* A long window is cut into equal steps of about a second, which PSNs and findings need. */
void timetable_init(struct timetable *timetable, uint64_t window_ns, uint64_t count);
/* The first sample was taken at `now_ns`. */
void timetable_start(struct timetable *timetable, uint64_t now_ns);
/* Takes the turn that is due, or with `early` ends the window at once, and sets the next. */
struct turn timetable_take(struct timetable *timetable, uint64_t now_ns, bool early);
