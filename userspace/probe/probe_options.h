// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum attach_method {
	ATTACH_AUTO,
	ATTACH_FENTRY,
	ATTACH_KPROBE
};

struct probe_options {
	bool no_bpf;
	enum {
		RINGS_BY_DEFAULT,
		RINGS_ON,
		RINGS_OFF,
		RINGS_UNASKED
	} rings;
	enum attach_method attach;
	bool timing;      /* time kernel consumers, and those applications whose polls are probed */
	bool events;      /* stream events */
	uint64_t slow_ns; /* a slower completion is an event; 0: none is */
	bool user_posts;  /* probe the posts of the selected processes (of all, if none is) */
	bool user_polls;  /* and their polls */
	bool on_demand;   /* a key may ask for timing, or for a process to be probed, later */
	double budget_percent;
};
