// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cli/options.h"

/* The options that a command heeds. Any other gets a warning. */
enum {
	TAKES_JSON = 1 << 0,
	TAKES_BITS = 1 << 1,
	TAKES_ASCII = 1 << 2,
	TAKES_TITLE = 1 << 3,
	TAKES_PORTS = 1 << 4,
	TAKES_JOBS = 1 << 5,
	TAKES_PIDS = 1 << 6,
	TAKES_GROUPING = 1 << 7,
	TAKES_QPS = 1 << 8,
	TAKES_SLOW = 1 << 9,
	TAKES_FINDINGS = 1 << 10,
	TAKES_VERDICT = 1 << 11,
	TAKES_NODE = 1 << 12, /* how this node is measured; not so under --from */
	TAKES_FEED = 1 << 13, /* INTERVAL, COMMAND, --from */

	TAKES_TEXT = TAKES_JSON | TAKES_BITS | TAKES_ASCII,
	TAKES_SAMPLES = TAKES_FEED | TAKES_NODE | TAKES_PORTS,
	TAKES_JUDGED = TAKES_SAMPLES | TAKES_JOBS | TAKES_PIDS | TAKES_FINDINGS | TAKES_BITS,
	TAKES_REPORT = TAKES_JUDGED | TAKES_TEXT | TAKES_GROUPING | TAKES_QPS,
};

/* A command is a row here and run_NAME() in cli/commands/NAME.c. The first is the default. */
#define COMMANDS(X)                                                                                \
	X(top, TAKES_REPORT | TAKES_TITLE | TAKES_SLOW, "full-screen live view (the default)")     \
	X(ports, TAKES_REPORT, "a row per port: state, rates, errors, traced bytes")               \
	X(procs, TAKES_REPORT, "who uses each rail, and how much")                                 \
	X(latency, TAKES_REPORT, "time from post to completion")                                   \
	X(compare, TAKES_REPORT, "the hardware's counters against what was traced")                \
	X(events, TAKES_JUDGED | TAKES_TEXT | TAKES_SLOW,                                          \
	  "failed and slow completions, QP and port changes")                                      \
	X(doctor, TAKES_REPORT | TAKES_VERDICT,                                                    \
	  "what is wrong, the evidence, and what to do next")                                      \
	X(fleet, TAKES_TEXT | TAKES_PORTS | TAKES_JOBS | TAKES_FINDINGS | TAKES_VERDICT,           \
	  "compare nodes from their JSON reports or recordings")                                   \
	X(record, TAKES_REPORT | TAKES_SLOW, "write snapshots to a file")                          \
	X(replay, TAKES_REPORT | TAKES_TITLE, "top over a recording")                              \
	X(export, TAKES_JUDGED | TAKES_GROUPING, "a recording as a trace for Perfetto")            \
	X(serve, TAKES_JUDGED | TAKES_GROUPING, "Prometheus metrics")                              \
	X(features, TAKES_SAMPLES | TAKES_JSON | TAKES_ASCII,                                      \
	  "which kinds of evidence work here, and why not")                                        \
	X(schema, TAKES_JSON, "the JSON Schema of the report")

/* Each returns the exit status, and may turn on the probes that it needs in `options`. */
#define DECLARE_COMMAND(name, takes, summary) int run_##name(struct options *options);
COMMANDS(DECLARE_COMMAND)

/* Parses the command line and runs its command. Exits by itself for --help and wrong usage. */
int run_command_line(int argc, char **argv);
