// SPDX-License-Identifier: Apache-2.0
#include <argp.h>
#include <signal.h>
#include <stdarg.h>

#include "base/log.h"
#include "base/numbers.h"
#include "base/text.h"
#include "base/values.h"
#include "cli/help.h"

#define SHORTEST_INTERVAL_NS (10 * NS_PER_MS)

enum {
	DEFAULT_QP_RATE = 200,
	DEFAULT_BUDGET_PERCENT = 5,
	LARGEST_PID = 1 << 22,
};

enum option_key {
	KEY_JOB = 0x100,
	KEY_BY,
	KEY_QPS,
	KEY_EXACT,
	KEY_BUDGET,
	KEY_SLOW,
	KEY_QP_RATE,
	KEY_RAILS,
	KEY_EXPECT,
	KEY_IGNORE,
	KEY_FAIL_ON,
	KEY_NO_BPF,
	KEY_RINGS,
	KEY_NO_RINGS,
	KEY_ATTACH,
	KEY_SYSFS,
	KEY_BITS,
	KEY_ASCII,
	KEY_TITLE,
	KEY_CSV,
	KEY_REDACT,
};

static const struct argp_option table[] = {
	{ NULL, 0, NULL, 0, "Output:", 1 },
	{ "json", 'j', NULL, 0, "One JSON report per line", 0 },
	{ "csv", KEY_CSV, NULL, 0, "The table as CSV, in bytes and nanoseconds", 0 },
	{ "quiet", 'q', NULL, 0, "doctor and fleet: the verdict and the findings alone", 0 },
	{ "output", 'o', "FILE", 0, "Write the output there", 0 },
	{ "bits", KEY_BITS, NULL, 0, "Gb/s in place of GB/s", 0 },
	{ "ascii", KEY_ASCII, NULL, 0, "No Unicode", 0 },
	{ "title", KEY_TITLE, "TEXT", 0, "A label for top's first line", 0 },
	{ "redact", KEY_REDACT, NULL, 0, "bundle: replace host, user and job names, and addresses",
	  0 },
	{ NULL, 'h', NULL, OPTION_HIDDEN, NULL, 0 },
	{ "verbose", 'v', NULL, 0, "Say more about loading the probes", 0 },

	{ NULL, 0, NULL, 0, "What to show:", 2 },
	{ "device", 'd', "DEV[/PORT]", 0, "Only these ports; repeatable, globs allowed", 0 },
	{ "exclude", 'x', "DEV[/PORT]", 0, "All but these, which are never read", 0 },
	{ "pid", 'p', "PID", 0, "This process and its descendants; repeatable", 0 },
	{ "job", KEY_JOB, "ID", 0, "This job, or pod (UID, NAME or NAMESPACE/NAME); repeatable",
	  0 },
	{ "by", KEY_BY, "WHAT", 0, "Group consumers by job, cgroup or user", 0 },
	{ "qps", KEY_QPS, NULL, 0, "List each consumer's QPs and peers", 0 },
	{ "slow", KEY_SLOW, "TIME", 0, "A slower completion is an event (5ms, say)", 0 },

	{ NULL, 0, NULL, 0, "How to measure:", 3 },
	{ "exact", KEY_EXACT, NULL, 0, "Probe the posts of the selected processes, or of all", 0 },
	{ "budget", KEY_BUDGET, "PERCENT", 0,
	  "Share of a CPU that probes may cost each process (default 5; 100 never sheds)", 0 },
	{ "qp-rate", KEY_QP_RATE, "N", 0, "QP queries per device and second (default 200)", 0 },
	{ "rings", KEY_RINGS, NULL, 0,
	  "Read mlx5 applications' queues (default, but not in serve and record)", 0 },
	{ "no-rings", KEY_NO_RINGS, NULL, 0, "Read no application's memory", 0 },
	{ "no-bpf", KEY_NO_BPF, NULL, 0, "Counters and PSNs only", 0 },
	{ "attach", KEY_ATTACH, "METHOD", 0, "Force fentry or kprobe", 0 },
	{ "sysfs", KEY_SYSFS, "DIR", 0, "Another sysfs root, mounted or copied", 0 },

	{ NULL, 0, NULL, 0, "Findings:", 4 },
	{ "rails", KEY_RAILS, "GLOB", 0, "The ports that are the compute rails; repeatable", 0 },
	{ "expect", KEY_EXPECT, "NxGBPS", 0, "How many rails there should be, and how fast (8x400)",
	  0 },
	{ "ignore", KEY_IGNORE, "ID", 0, "Drop this finding; repeatable", 0 },
	{ "fail-on", KEY_FAIL_ON, "SEVERITY", 0,
	  "Exit with 3 from info, warning (default) or critical up", 0 },
	{ 0 },
};

#define COMMAND_ROW(name, takes, operands, summary, ...)                                           \
	{ #name, run_##name, takes, operands, summary, { __VA_ARGS__ } },
static const struct command commands[] = { COMMANDS(COMMAND_ROW) };

struct command_line {
	struct options options;
	const struct command *command;
	bool given[ARRAY_SIZE(table)];
	const char *job; /* the operand of that command */
};

static _Noreturn void __attribute__((format(printf, 1, 2))) refuse(const char *format, ...)
{
	char message[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	log_line("%s", message);
	fputs("Try `ibtrace --help' for more information.\n", stderr);
	exit(STATUS_USAGE);
}

static uint32_t whole_number(const char *what, const char *text, uint32_t largest)
{
	uint64_t value = 0;

	if (!text_to_u64(text, &value) || !value || value > largest)
		refuse("%s: '%s' is not a whole number from 1 to %u", what, text, largest);
	return (uint32_t)value;
}

static uint64_t duration(const char *what, const char *text)
{
	uint64_t ns = 0;

	if (!parse_duration(text, &ns) || !ns)
		refuse("%s: '%s' is not a time above zero, such as 2, 0.5 or 250ms", what, text);
	return ns;
}

/* The index of `text` among the three words; a NULL one cannot be chosen. */
static int choice(const char *what, const char *text, const char *const words[4])
{
	char list[64] = "";

	for (int i = 0; i < 4; i++) {
		if (words[i] && text_equal(words[i], text))
			return i;
		if (words[i])
			TEXT_APPEND(list, "%s%s", list[0] ? ", " : "", words[i]);
	}
	refuse("%s: '%s' is not one of %s", what, text, list);
}

static void add_text(string_list *list, const char *what, const char *text)
{
	if (!text[0])
		refuse("%s: the value is empty", what);
	*vec_push(list) = text;
}

static void parse_expectation(const char *text, struct finding_options *findings)
{
	char count[16];
	const char *speed = strpbrk(text, "xX");
	uint64_t rails = 0;
	uint64_t gbps = 0;

	TEXT_FORMAT(count, "%.*s", (int)strcspn(text, "xX"), text);
	if (!text_to_u64(count, &rails) || !rails || rails > UINT16_MAX ||
	    (speed && (!text_to_u64(speed + 1, &gbps) || !gbps || gbps > UINT16_MAX)))
		refuse("--expect: '%s' is not a number of rails with their Gb/s, such as 8x400",
		       text);
	findings->expected_rails = (uint32_t)rails;
	findings->expected_gbps = (uint32_t)gbps;
}

static void parse_operand(struct command_line *line, const char *text, bool first)
{
	struct options *options = &line->options;

	for (size_t i = 0; first && i < ARRAY_SIZE(commands); i++) {
		if (text_equal(commands[i].name, text)) {
			line->command = &commands[i];
			return;
		}
	}
	if (line->command->takes & TAKES_FILES) {
		*vec_push(&options->files) = text;
	} else if (line->command->run == run_job && !line->job) {
		line->job = text;
	} else if (line->command->run == run_replay && !options->recording.from) {
		options->recording.from = text;
	} else if (first && !strchr("0123456789.", text[0])) {
		refuse("'%s' is neither a view nor an interval", text);
	} else if (!options->interval_ns) {
		options->interval_ns = duration("INTERVAL", text);
		if (options->interval_ns < SHORTEST_INTERVAL_NS)
			refuse("INTERVAL: '%s' is shorter than 10ms", text);
	} else if (!options->count) {
		options->count = whole_number("COUNT", text, UINT32_MAX);
	} else {
		refuse("unexpected argument '%s'; a command to run goes after --", text);
	}
}

static bool parse_report_option(int key, const char *text, struct report_options *report)
{
	static const char *const groupings[4] = { NULL, "job", "cgroup", "user" };
	static const char *const severities[4] = { "info", "warning", "critical" };

	switch (key) {
	case 'd':
		add_text(&report->ports.only, "-d", text);
		return true;
	case 'x':
		add_text(&report->ports.except, "-x", text);
		return true;
	case 'p':
		vec_push(&report->selection.processes)->pid = whole_number("-p", text, LARGEST_PID);
		return true;
	case KEY_JOB:
		add_text(&report->selection.jobs, "--job", text);
		return true;
	case KEY_BY:
		report->grouping = (enum grouping)choice("--by", text, groupings);
		return true;
	case KEY_QPS:
		report->list_qps = true;
		return true;
	case KEY_RAILS:
		add_text(&report->findings.rails, "--rails", text);
		return true;
	case KEY_EXPECT:
		parse_expectation(text, &report->findings);
		return true;
	case KEY_IGNORE:
		if (!finding_id_exists(text))
			refuse("--ignore: no finding is called '%s'", text);
		*vec_push(&report->findings.ignored) = text;
		return true;
	case KEY_FAIL_ON:
		report->findings.fail_on = (enum severity)choice("--fail-on", text, severities);
		return true;
	default:
		return false;
	}
}

static bool parse_probe_option(int key, const char *text, struct probe_options *probes)
{
	static const char *const methods[4] = { NULL, "fentry", "kprobe" };

	switch (key) {
	case KEY_EXACT:
		probes->user_posts = true;
		return true;
	case KEY_BUDGET:
		if (!parse_decimal(text, &probes->budget_percent) || probes->budget_percent <= 0 ||
		    probes->budget_percent > 100)
			refuse("--budget: '%s' is not a percentage above 0 and up to 100", text);
		return true;
	case KEY_SLOW:
		probes->slow_ns = duration("--slow", text);
		return true;
	case KEY_NO_BPF:
		probes->no_bpf = true;
		return true;
	case KEY_RINGS:
	case KEY_NO_RINGS:
		probes->rings = key == KEY_RINGS ? RINGS_ON : RINGS_OFF;
		return true;
	case KEY_ATTACH:
		probes->attach = (enum attach_method)choice("--attach", text, methods);
		return true;
	default:
		return false;
	}
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct command_line *line = state->input;
	struct options *options = &line->options;

	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		line->given[i] |= table[i].name && table[i].key == key;
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->recording;
		state->child_inputs[1] = &options->serve;
		return 0;
	case ARGP_KEY_ARG:
		parse_operand(line, text, state->arg_num == 0);
		return 0;
	case 'h':
		argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
		return 0;
	case 'j':
		options->json = true;
		return 0;
	case KEY_CSV:
		options->csv = true;
		return 0;
	case KEY_REDACT:
		options->redact = true;
		return 0;
	case 'q':
		options->quiet = true;
		return 0;
	case 'o':
		options->output = text;
		return 0;
	case 'v':
		log_set_verbose(true);
		return 0;
	case KEY_BITS:
		options->bits = options->report.findings.bits = true;
		return 0;
	case KEY_ASCII:
		options->ascii = true;
		return 0;
	case KEY_TITLE:
		options->title = text;
		return 0;
	case KEY_QP_RATE:
		options->qp_rate = whole_number("--qp-rate", text, 1000000);
		return 0;
	case KEY_SYSFS:
		options->sysfs = text;
		return 0;
	default:
		if (parse_report_option(key, text, &options->report) ||
		    parse_probe_option(key, text, &options->probes))
			return 0;
		return ARGP_ERR_UNKNOWN;
	}
}

static char *list_commands(int key, const char *text, void *input)
{
	char help[2048] = "";

	(void)input;
	if (key != ARGP_KEY_HELP_PRE_DOC)
		return text ? must_strdup(text) : NULL;
	TEXT_FORMAT(help, "%s\n", text);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		TEXT_APPEND(help, "\n  %-9s %s", commands[i].name, commands[i].summary);
	return must_strdup(help);
}

static void print_version(FILE *out, struct argp_state *state)
{
	(void)state;
	fputs("ibtrace " IBTRACE_VERSION "\n", out);
}

static void check_combinations(const struct options *options, const struct command *command)
{
	const struct recording_options *own = &options->recording;
	int (*const run)(struct options *) = command->run;

	if (!own->from && (run == run_replay || run == run_export))
		refuse("this needs a recording: `replay FILE`, or `export --from FILE`");
	if (!own->from && !(command->takes & TAKES_FILES) &&
	    (own->since.text || own->until.text || own->all_consumers))
		refuse("--since, --until and --all-consumers need --from");
	if ((own->limits.bytes || own->limits.age_ns) && !(command->takes & TAKES_ROTATION))
		refuse("--max-size and --max-age belong to record");
	if (own->force && !(command->takes & TAKES_FORCE))
		refuse("--force belongs to record and export, and to bundle");
	if (own->speed > 0 && !(own->from && command->takes & TAKES_SPEED))
		refuse("--speed belongs to replay");
	if (options->csv && options->json)
		refuse("--csv and --json are two forms of one output: give one");
	/* Ignored, it would let names out that were meant to stay in. */
	if (options->redact && !(command->takes & TAKES_REDACT))
		refuse("--redact belongs to bundle");
	if (run == run_job && options->command)
		refuse("job cannot run '%s': give it to procs", options->command[0] ?: "");
	if (options->probes.user_posts && options->probes.no_bpf)
		refuse("--exact needs BPF, which --no-bpf leaves out");
	if (options->probes.rings == RINGS_ON && options->probes.no_bpf)
		refuse("--rings needs BPF, which --no-bpf leaves out");
	if (options->probes.user_posts && options->recording.from)
		refuse("--exact cannot apply to a recording; give it to record");
	if (options->serve.first_given && !(command->takes & TAKES_SERVING))
		refuse("--%s belongs to serve, not to %s", options->serve.first_given,
		       command->name);
	if (options->command && !options->command[0])
		refuse("no command follows --");
	if (options->command && (options->recording.from || command->takes & TAKES_FILES))
		refuse("'%s' cannot be run while reading files", options->command[0]);
}

static void warn_of_ignored(const struct command_line *line)
{
	const struct options *options = &line->options;
	const struct command *command = line->command;
	const unsigned int of_node = TAKES_NODE | TAKES_SLOW;

	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		const unsigned int need = line->given[i] ? option_need(table[i].name) : 0;

		if (need && !(command->takes & need))
			log_line("%s ignores --%s", command->name, table[i].name);
		else if (options->recording.from && need & of_node)
			log_line("--%s does nothing to a recording", table[i].name);
	}
	if (!(command->takes & TAKES_FEED) &&
	    (options->interval_ns || options->command || options->recording.from))
		log_line("%s ignores INTERVAL, COMMAND and --from", command->name);
}

static void take_one_span(struct options *options, const char *name)
{
	const bool is_live = !options->recording.from;

	if (options->count > 1)
		log_line("%s ignores COUNT", name);
	if (!is_live && options->interval_ns)
		log_line("%s ignores INTERVAL for a recording: give --since and --until", name);
	options->interval_ns = is_live ? options->interval_ns : 0;
	options->count = is_live;
}

/* argp meets the options before the command's name, and would give the page of all commands. */
static void help_if_asked(const struct argp *parser, int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(commands); i++) {
		for (int word = 2; word < argc && text_equal(argv[1], commands[i].name); word++) {
			if (text_equal(argv[word], "--help") || text_equal(argv[word], "-h") ||
			    text_equal(argv[word], "-?")) {
				print_command_help(&commands[i], parser);
				exit(STATUS_DONE);
			}
		}
	}
}

static void select_job(struct command_line *line)
{
	struct selection *selection = &line->options.report.selection;

	if (!line->job)
		refuse("job needs the ID of one: `ibtrace procs --by job` lists those that run");
	vec_free(&selection->processes);
	vec_free(&selection->jobs);
	add_text(&selection->jobs, "ID", line->job);
}

static void parse(struct command_line *line, int argc, char **argv)
{
	static char program[] = "ibtrace";
	const struct argp_child children[] = { { &recording_argp, 0, "Recordings:", 5 },
		                               { &serve_argp, 0, "serve:", 6 },
		                               { 0 } };
	const struct argp parser = {
		.options = table,
		.parser = parse_option,
		.args_doc = "[VIEW] [INTERVAL [COUNT]] [-- COMMAND...]\njob ID [INTERVAL]\nfleet "
			    "FILE...\ndiff BEFORE AFTER\nreplay FILE",
		.doc = "Show which RDMA rail is idle or slow, who uses it, and why."
		       "\v`ibtrace VIEW --help` has one command's options, and examples. INTERVAL "
		       "is in seconds, or like 250ms. Exit status: 0 done, 1 failed, 2 "
		       "wrong "
		       "usage, 3 doctor or fleet found a warning or worse; with COMMAND, its own.",
		.children = children,
		.help_filter = list_commands,
	};
	struct options *options = &line->options;
	int own = 1;

	*options = (struct options){ .qp_rate = DEFAULT_QP_RATE,
		                     .probes.budget_percent = DEFAULT_BUDGET_PERCENT,
		                     .report.findings.fail_on = SEVERITY_WARNING };
	while (own < argc && !text_equal(argv[own], "--"))
		own++;
	if (own < argc)
		options->command = &argv[own + 1];
	argv[0] = program;
	argp_err_exit_status = STATUS_USAGE;
	argp_program_version_hook = print_version;
	help_if_asked(&parser, own, argv);
	argp_parse(&parser, own, argv, 0, NULL, line);
	check_combinations(options, line->command);
	warn_of_ignored(line);
	if (line->command->takes & TAKES_ONE_SPAN)
		take_one_span(options, line->command->name);
	if (line->command->run == run_job)
		select_job(line);
	options->csv &= (line->command->takes & TAKES_CSV) != 0;
}

int run_command_line(int argc, char **argv)
{
	/* It is never freed: a thread that is stuck may outlast the command. */
	static struct command_line line = { .command = commands };

	parse(&line, argc, argv);
	/* A closed pipe and a file that is too large are then errors of the write. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return line.command->run(&line.options);
}
