// SPDX-License-Identifier: Apache-2.0
#include "pace.h"

#include <err.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
	COMPUTE_US = 300000,
	STEPS_IN_A_BURST = 8,
	CHECKPOINT_EVERY_SECONDS = 12,
	CHECKPOINT_SECONDS = 7,
};

static const char *rhythm = "steady";

void pace_choose(const char *name)
{
	if (!strstr(" steady bursty uneven checkpoint ", name))
		errx(2, "no such rhythm: %s", name);
	rhythm = name;
}

size_t pace_step(int rank, long step, size_t largest)
{
	static time_t saved;

	saved = saved ? saved : time(NULL);
	if (!strcmp(rhythm, "bursty") && step % STEPS_IN_A_BURST == 0)
		usleep(COMPUTE_US + 20000 * (unsigned int)rank);
	/* The first rank alone writes it, and the others wait in their next step. */
	if (!strcmp(rhythm, "checkpoint") && !rank &&
	    time(NULL) >= saved + CHECKPOINT_EVERY_SECONDS - CHECKPOINT_SECONDS) {
		sleep(CHECKPOINT_SECONDS);
		saved = time(NULL);
	}
	return strcmp(rhythm, "uneven") ? largest : largest >> (step * 7 % 11);
}
