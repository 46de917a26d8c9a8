// SPDX-License-Identifier: Apache-2.0
#pragma once

/* What a feed is asked for. */

#include "feed/moment.h"
#include "model/report.h"
#include "probe/probe_options.h"
#include "store/rotation.h"

enum exit_status {
	STATUS_DONE = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_FINDINGS = 3,
	STATUS_FAILED_WITH_COMMAND = 125,
};

struct recording_options {
	const char *from;
	struct moment since;
	struct moment until;
	bool all_consumers;
	double speed; /* 0 when not given */

	bool force;
	struct rotation_limits limits;

	/* What the recording in `from` was made with; set when its feed is opened. */
	uint64_t recorded_interval_ns;
	bool recorded_qps;
};

/* What a view wants of its feed beyond the options. */
struct feed_plan {
	uint64_t default_window_ns; /* without INTERVAL or COMMAND; 0 means one second */
	bool runs_on; /* without INTERVAL, a window each second until a signal or COMMAND's end */
	bool allows_no_device;
	bool inspects_host; /* thoroughly, as doctor does */
	bool wants_qps;     /* snapshots list QPs even without --qps */
};

struct feed_options {
	struct feed_plan plan;
	uint64_t interval_ns; /* 0 when not given */
	uint64_t count;       /* 0 when not given */
	char **command;       /* NULL when there is none */
	const char *sysfs;
	uint32_t qp_rate;
	/* These outlive the feed, which adds to the selection and notes what a recording holds. */
	const struct probe_options *probes;
	struct report_options *report;
	struct recording_options *recording;
};
