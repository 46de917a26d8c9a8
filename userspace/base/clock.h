// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stdint.h>
#include <time.h>

#include "base/numbers.h"

/* The clock of bpf_ktime_get_ns(). Every duration is measured on it. */
uint64_t monotonic_ns(void);
/* Since the Unix epoch. It can be stepped, so it only labels things. */
uint64_t wall_clock_ns(void);
/* The CPU time of the calling thread. */
uint64_t thread_cpu_ns(void);
struct timespec timespec_from_ns(uint64_t ns);
