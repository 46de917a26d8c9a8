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
	TAKES_CSV = 1 << 14,
	TAKES_REDACT = 1 << 15,
	TAKES_ONE_SPAN =
		1 << 16, /* INTERVAL is how long to watch, and a recording is taken whole */
	/* Without these, the options are refused. */
	TAKES_FILES = 1 << 17, /* as its operands; and --since and --until for them */
	TAKES_FORCE = 1 << 18,
	TAKES_ROTATION = 1 << 19,
	TAKES_SPEED = 1 << 20,
	TAKES_SERVING = 1 << 21,

	TAKES_TEXT = TAKES_JSON | TAKES_BITS | TAKES_ASCII,
	TAKES_SAMPLES = TAKES_FEED | TAKES_NODE | TAKES_PORTS,
	TAKES_JUDGED = TAKES_SAMPLES | TAKES_JOBS | TAKES_PIDS | TAKES_FINDINGS | TAKES_BITS,
	TAKES_REPORT = TAKES_JUDGED | TAKES_TEXT | TAKES_GROUPING | TAKES_QPS,
	TAKES_TABLE = TAKES_REPORT | TAKES_CSV,
};

#define OF_A_RUN "[INTERVAL [COUNT]] [-- COMMAND...]"

/*
 * A command is a row here and run_NAME() in cli/commands/NAME.c. The first is the default.
 * X(name, options, operands, summary, two examples)
 */
// clang-format off
#define COMMANDS(X) \
	X(top, TAKES_TABLE | TAKES_TITLE | TAKES_SLOW | TAKES_SPEED, OF_A_RUN, \
	  "full-screen live view (the default)", \
	  "sudo ibtrace", "sudo ibtrace top --job 81234 0.5") \
	X(ports, TAKES_TABLE, OF_A_RUN, "a row per port: state, rates, errors, traced bytes", \
	  "ibtrace ports 1", "ibtrace ports -d 'mlx5_[0-7]' --csv 1 60") \
	X(procs, TAKES_TABLE, OF_A_RUN, "who uses each rail, and how much", \
	  "sudo ibtrace procs --by job 2", "sudo ibtrace procs --exact -- ./all_reduce_perf") \
	X(latency, TAKES_TABLE, OF_A_RUN, "time from post to completion", \
	  "sudo ibtrace latency --job 81234 10 1", "sudo ibtrace latency -p 4242 5") \
	X(compare, TAKES_TABLE, OF_A_RUN, "the hardware's counters against what was traced", \
	  "sudo ibtrace compare 10 1", "sudo ibtrace compare --exact 10 1") \
	X(events, TAKES_JUDGED | TAKES_TEXT | TAKES_SLOW, OF_A_RUN, \
	  "failed and slow completions, QP and port changes", \
	  "sudo ibtrace events", "sudo ibtrace events --job 81234 --slow 5ms") \
	X(doctor, TAKES_REPORT | TAKES_VERDICT, OF_A_RUN, \
	  "what is wrong, the evidence, and what to do next", \
	  "sudo ibtrace doctor -q --expect 8x400", \
	  "sudo ibtrace doctor --from /var/lib/ibtrace --since 03:10 --until 03:20") \
	X(job, TAKES_SAMPLES | TAKES_ONE_SPAN | TAKES_FINDINGS | TAKES_TEXT | TAKES_CSV, \
	  "ID [INTERVAL]", "one job's bytes by rail and rank, its peak, errors and incidents", \
	  "sudo ibtrace job 81234 30", "sudo ibtrace job 81234 --from /var/lib/ibtrace --csv") \
	X(fleet, TAKES_FILES | TAKES_TEXT | TAKES_PORTS | TAKES_JOBS | TAKES_FINDINGS | TAKES_VERDICT, \
	  "FILE...", "compare nodes from their JSON reports or recordings", \
	  "pdsh -w 'gpu-[01-64]' ibtrace --json 10 1 2>&1 | ibtrace fleet -", \
	  "ibtrace fleet recordings/* --since 03:10 --until 03:20") \
	X(diff, TAKES_FILES | TAKES_TEXT | TAKES_CSV | TAKES_PORTS | TAKES_FINDINGS, "BEFORE AFTER", \
	  "what differs between two reports or recordings", \
	  "ibtrace diff yesterday.json today.json", "ibtrace diff good-node.zst bad-node.zst") \
	X(bundle, TAKES_JUDGED | TAKES_ONE_SPAN | TAKES_REDACT | TAKES_FORCE, \
	  "-o FILE.tar.zst [INTERVAL]", "one archive for a ticket, to be read without ibtrace", \
	  "sudo ibtrace bundle -o ticket.tar.zst --job 81234", \
	  "sudo ibtrace bundle --redact -o ticket.tar.gz 30") \
	X(record, TAKES_REPORT | TAKES_SLOW | TAKES_FORCE | TAKES_ROTATION, "-o FILE " OF_A_RUN, \
	  "write snapshots to a file", \
	  "sudo ibtrace record -o run.zst -- ./train.sh", \
	  "sudo ibtrace record -o /var/lib/ibtrace --max-size 1G --max-age 7d") \
	X(replay, (TAKES_TABLE & ~TAKES_NODE) | TAKES_TITLE | TAKES_SPEED, "FILE [INTERVAL]", \
	  "top over a recording", \
	  "ibtrace replay run.zst", "ibtrace replay run.zst --since 03:10 --speed 10") \
	X(export, (TAKES_JUDGED & ~TAKES_NODE) | TAKES_GROUPING | TAKES_FORCE, \
	  "--from FILE [INTERVAL]", "a recording as a trace for Perfetto", \
	  "ibtrace export --from run.zst -o trace.json", \
	  "ibtrace export --from /var/lib/ibtrace -o week.json 60") \
	X(serve, TAKES_JUDGED | TAKES_GROUPING | TAKES_SERVING, "[INTERVAL]", "Prometheus metrics", \
	  "sudo ibtrace serve --listen :9879 --rank-labels", \
	  "sudo ibtrace serve --textfile /var/lib/prometheus/node-exporter/ibtrace.prom 15") \
	X(features, TAKES_SAMPLES | TAKES_JSON | TAKES_ASCII, "", \
	  "which kinds of evidence work here, and why not", \
	  "sudo ibtrace features", "ibtrace features --json") \
	X(schema, TAKES_JSON, "", "the JSON Schema of the report", \
	  "ibtrace schema", "ibtrace schema | jq '.\"$defs\".rail'")
// clang-format on

/* Each returns the exit status, and may turn on the probes that it needs in `options`. */
#define DECLARE_COMMAND(name, ...) int run_##name(struct options *options);
COMMANDS(DECLARE_COMMAND)

struct command {
	const char *name;
	int (*run)(struct options *options);
	unsigned int takes;
	const char *operands;
	const char *summary;
	const char *examples[2];
};

/* Parses the command line and runs its command. Exits by itself for --help and wrong usage. */
int run_command_line(int argc, char **argv);
