// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cli/recording_options.h"
#include "cli/serve/options.h"
#include "model/report.h"
#include "probe/probe_options.h"

struct options {
	uint64_t interval_ns; /* 0 when not given */
	uint64_t count;       /* 0 when not given */
	char **command;       /* after --; NULL when there is none */
	string_list files;    /* of fleet and diff; replay's is in `recording.from` */

	bool json;
	bool csv;
	bool redact;
	bool quiet;
	bool bits;
	bool ascii;
	const char *output;
	const char *title;

	const char *sysfs;
	uint32_t qp_rate;
	struct probe_options probes;
	struct report_options report;
	struct recording_options recording;
	struct serve_options serve;
};

static inline int failure_status(const struct options *options)
{
	return options->command ? STATUS_FAILED_WITH_COMMAND : STATUS_FAILED;
}
