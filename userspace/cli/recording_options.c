// SPDX-License-Identifier: Apache-2.0
#include "cli/recording_options.h"

#include "base/file.h"
#include "base/log.h"
#include "base/numbers.h"
#include "base/values.h"

enum {
	KEY_FROM = 0x500,
	KEY_SINCE,
	KEY_UNTIL,
	KEY_ALL_CONSUMERS,
	KEY_SPEED,
	KEY_FORCE,
	KEY_MAX_SIZE,
	KEY_MAX_AGE,
};

/* Below these, a file would hold little more than the whole snapshot that starts it. */
#define SMALLEST_MAX_SIZE 100000
#define SMALLEST_MAX_AGE  NS_PER_SECOND

static const struct argp_option table[] = {
	{ "from", KEY_FROM, "FILE", 0, "Read a recording, or a flight recorder's folder", 0 },
	{ "since", KEY_SINCE, "TIME", 0,
	  "Start there: 10:30, 2026-01-15T10:30:00Z, +90s from the start, -5m from the end", 0 },
	{ "until", KEY_UNTIL, "TIME", 0, "Stop there", 0 },
	{ "all-consumers", KEY_ALL_CONSUMERS, NULL, 0,
	  "Ignore the selection that the recording was made with", 0 },
	{ "speed", KEY_SPEED, "FACTOR", 0, "replay: play this much faster (default 1)", 0 },
	{ "force", KEY_FORCE, NULL, 0, "record, export, bundle: replace an existing file", 0 },
	{ "max-size", KEY_MAX_SIZE, "SIZE", 0,
	  "record: rotate files in the folder given by -o, and keep this much, such as 1G", 0 },
	{ "max-age", KEY_MAX_AGE, "DURATION", 0, "record: rotate, and keep this long, such as 7d",
	  0 },
	{ 0 },
};

static void take_moment(struct argp_state *state, const char *option, const char *text,
                        struct moment *moment)
{
	if (!moment_parse(text, moment))
		argp_error(
			state,
			"%s '%s' is no time: use 10:30[:00], 2026-01-15 [10:30[:00]][Z], @SECONDS, "
			"+90s from the start or -5m from the end",
			option, text);
}

static error_t parse(int key, char *text, struct argp_state *state)
{
	struct recording_options *options = state->input;
	struct rotation_limits *limits = &options->limits;

	switch (key) {
	case KEY_FROM:
		options->from = text;
		break;
	case KEY_SINCE:
		take_moment(state, "--since", text, &options->since);
		break;
	case KEY_UNTIL:
		take_moment(state, "--until", text, &options->until);
		break;
	case KEY_ALL_CONSUMERS:
		options->all_consumers = true;
		break;
	case KEY_SPEED:
		if (!parse_decimal(text, &options->speed) || options->speed < SLOWEST_SPEED ||
		    options->speed > FASTEST_SPEED)
			argp_error(state, "--speed '%s' is no number from %g to %g", text,
			           SLOWEST_SPEED, FASTEST_SPEED);
		break;
	case KEY_FORCE:
		options->force = true;
		break;
	case KEY_MAX_SIZE:
		if (!parse_size(text, &limits->bytes) || limits->bytes < SMALLEST_MAX_SIZE)
			argp_error(state, "--max-size '%s' is no size of 100k or more, such as 1G",
			           text);
		break;
	case KEY_MAX_AGE:
		if (!parse_duration(text, &limits->age_ns) || limits->age_ns < SMALLEST_MAX_AGE)
			argp_error(state, "--max-age '%s' is no duration of 1s or more, such as 7d",
			           text);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

const struct argp recording_argp = { .options = table, .parser = parse };

bool recording_is_spared(const struct recording_options *options, const char *output)
{
	if (!options->from || !output || !file_is_same(options->from, output))
		return true;
	log_line("-o %s is the recording that is being read; choose another name", output);
	return false;
}
