// SPDX-License-Identifier: Apache-2.0
#include "cli/commands.h"
#include "cli/loop.h"
#include "cli/screen.h"

int run_top(struct options *options)
{
	const struct feed_plan plan = { .runs_on = true, .wants_qps = true };
	int status = STATUS_FAILED;

	if (!top_is_possible(options))
		return run_ports(options);
	if (options->recording.from)
		return run_replay(options);
	options->probes.on_demand = true;
	options->probes.events = true;
	options->probes.timing = options->probes.slow_ns > 0;

	struct feed *feed = open_feed(options, &plan, &status);

	return feed ? top_show(options, feed, NULL) : status;
}
