// SPDX-License-Identifier: Apache-2.0
#include "cli/commands.h"

#include "base/text.h"

/* The first is the default. */
const struct subcommand subcommands[] = {
	{ "top", run_top, "full-screen live view (the default)" },
	{ "ports", run_ports, "a row per port: state, rates, errors, traced bytes" },
	{ "procs", run_procs, "who uses each rail, and how much" },
	{ "latency", run_latency, "time from post to completion" },
	{ "compare", run_compare, "the hardware's counters against what was traced" },
	{ "events", run_events, "failed and slow completions, QP and port changes" },
	{ "doctor", run_doctor, "what is wrong, the evidence, and what to do next" },
	{ "fleet", run_fleet, "compare nodes from their JSON reports" },
	{ "record", run_record, "write snapshots to a file" },
	{ "replay", run_replay, "top over a recording" },
	{ "export", run_export, "a recording as a trace for Perfetto" },
	{ "serve", run_serve, "Prometheus metrics" },
	{ "features", run_features, "which kinds of evidence work here, and why not" },
	{ "schema", run_schema, "the JSON Schema of the report" },
	{ NULL, NULL, NULL },
};

const struct subcommand *subcommand_named(const char *name)
{
	for (const struct subcommand *subcommand = subcommands; subcommand->name; subcommand++) {
		if (text_equal(subcommand->name, name))
			return subcommand;
	}
	return NULL;
}
