// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cli/options.h"

struct subcommand {
	const char *name;
	/* Returns the exit status. It may turn on the probes that it needs in `options`. */
	int (*run)(struct options *options);
	const char *summary;
};

/* Up to one without a name. */
extern const struct subcommand subcommands[];
const struct subcommand *subcommand_named(const char *name);

int run_top(struct options *options);
int run_ports(struct options *options);
int run_procs(struct options *options);
int run_latency(struct options *options);
int run_compare(struct options *options);
int run_events(struct options *options);
int run_features(struct options *options);
int run_doctor(struct options *options);
int run_fleet(struct options *options);
int run_record(struct options *options);
int run_replay(struct options *options);
int run_export(struct options *options);
int run_serve(struct options *options);
int run_schema(struct options *options);
