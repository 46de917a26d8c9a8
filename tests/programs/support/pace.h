// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The rhythms of a healthy synchronous job, shared by the workloads that imitate one. */

#include <stddef.h>

/* `name` is steady, bursty, uneven or checkpoint. Ends the program for any other. */
void pace_choose(const char *name);
/* Rests as the rhythm asks before that step, and gives its share of `largest` bytes. */
size_t pace_step(int rank, long step, size_t largest);
