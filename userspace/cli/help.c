// SPDX-License-Identifier: Apache-2.0
#include "cli/help.h"

#include "base/text.h"
#include "model/format.h"

static const struct {
	unsigned int need;
	const char *options;
} needs[] = {
	{ TAKES_JSON, " json " },
	{ TAKES_CSV, " csv " },
	{ TAKES_BITS, " bits " },
	{ TAKES_ASCII, " ascii " },
	{ TAKES_TITLE, " title " },
	{ TAKES_REDACT, " redact " },
	{ TAKES_PORTS, " device exclude " },
	{ TAKES_JOBS, " job " },
	{ TAKES_PIDS, " pid " },
	{ TAKES_GROUPING, " by " },
	{ TAKES_QPS, " qps " },
	{ TAKES_SLOW, " slow " },
	{ TAKES_FINDINGS, " rails expect ignore " },
	{ TAKES_VERDICT, " fail-on quiet " },
	{ TAKES_NODE, " exact budget qp-rate no-bpf rings no-rings attach sysfs " },
	{ TAKES_FEED, " from all-consumers " },
	{ TAKES_FEED | TAKES_FILES, " since until " },
	{ TAKES_SPEED, " speed " },
	{ TAKES_FORCE, " force " },
	{ TAKES_ROTATION, " max-size max-age " },
	{ TAKES_SERVING, " listen textfile histograms pid-labels rank-labels user-labels "
	                 "max-label-sets keep-capabilities " },
};

unsigned int option_need(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(needs); i++) {
		if (strstr(needs[i].options, label_of(" %s ", name).text))
			return needs[i].need;
	}
	return 0;
}

typedef VEC(struct argp_option) option_list;

/* A heading is added with the first option under it. */
static void add_options(option_list *taken, const struct command *command,
                        const struct argp_option *option, struct argp_option heading)
{
	for (; option->key || option->doc; option++) {
		if (!option->key)
			heading = *option;
		if (!option->name ||
		    (option_need(option->name) && !(option_need(option->name) & command->takes)))
			continue;
		if (heading.doc)
			*vec_push(taken) = heading;
		heading.doc = NULL;
		*vec_push(taken) = *option;
	}
}

void print_command_help(const struct command *command, const struct argp *parser)
{
	option_list taken = { 0 };
	char name[32], summary[128];

	add_options(&taken, command, parser->options, (struct argp_option){ 0 });
	for (const struct argp_child *child = parser->children; child->argp; child++)
		add_options(&taken, command, child->argp->options,
		            (struct argp_option){ .doc = child->header, .group = child->group });
	*vec_push(&taken) = (struct argp_option){ 0 };
	TEXT_FORMAT(name, "ibtrace %s", command->name);
	TEXT_FORMAT(summary, "%s: %s.", command->name, command->summary);
	argp_help(&(struct argp){ .options = taken.items,
	                          .args_doc = command->operands,
	                          .doc = summary },
	          stdout, ARGP_HELP_SHORT_USAGE | ARGP_HELP_PRE_DOC | ARGP_HELP_LONG, name);
	printf("\nExamples:\n  %s\n  %s\n", command->examples[0], command->examples[1]);
	vec_free(&taken);
}
