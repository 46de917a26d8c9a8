// SPDX-License-Identifier: Apache-2.0
#pragma once

/* A thread that does nothing but take signals, so that no stuck read or write can deafen us. */

#include <stdbool.h>
#include <sys/types.h>

/*
 * Comes before any other thread of the run. With a `command`, signals are passed on and its end is
 * the run's; else SIGINT, SIGTERM and SIGHUP end the run. `bell`, an eventfd, is then rung.
 */
bool signals_start(pid_t command, int bell);
bool signals_want_end(void);
/* SIGTERM has come, so the process will not outlive the run's end by two seconds. */
bool signals_want_haste(void);
