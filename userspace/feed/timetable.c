// SPDX-License-Identifier: Apache-2.0
#include "feed/timetable.h"

#include "base/numbers.h"

void timetable_init(struct timetable *timetable, uint64_t window_ns, uint64_t count)
{
	const uint64_t steps = (window_ns + NS_PER_SECOND - 1) / NS_PER_SECOND;

	*timetable = (struct timetable){ .window_ns = window_ns,
		                         .windows_left = count,
		                         .step_ns = steps ? window_ns / steps : NS_PER_SECOND,
		                         .steps_per_window = steps };
}

void timetable_start(struct timetable *timetable, uint64_t now_ns)
{
	timetable->next_ns = now_ns + timetable->step_ns;
}

struct turn timetable_take(struct timetable *timetable, uint64_t now_ns, bool early)
{
	const uint64_t late_ns = excess_u64(now_ns, timetable->next_ns);
	struct turn turn = { 0 };

	/* After a stop or a stall the missed turns are not made up for in a burst. */
	timetable->steps_done += 1 + late_ns / timetable->step_ns;
	if (early || late_ns > timetable->step_ns / 2)
		timetable->next_ns = now_ns;
	timetable->next_ns += timetable->step_ns;
	if (timetable->window_ns &&
	    (early || timetable->steps_done >= timetable->steps_per_window)) {
		timetable->steps_done = 0;
		turn.closes_window = true;
		turn.last = timetable->windows_left && --timetable->windows_left == 0;
	}
	return turn;
}
