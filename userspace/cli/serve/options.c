// SPDX-License-Identifier: Apache-2.0
#include "cli/serve/options.h"

#include <arpa/inet.h>
#include <string.h>

#include "base/text.h"

#define DEFAULT_LISTEN "127.0.0.1:9879"

enum {
	DEFAULT_LABEL_SETS = 256,
	MOST_LABEL_SETS = 100000,
};

enum {
	KEY_LISTEN = 0x900,
	KEY_TEXTFILE,
	KEY_HISTOGRAMS,
	KEY_PID_LABELS,
	KEY_RANK_LABELS,
	KEY_USER_LABELS,
	KEY_MAX_LABEL_SETS,
	KEY_KEEP_CAPABILITIES,
};

static const struct argp_option serve_flags[] = {
	{ "listen", KEY_LISTEN, "ADDRESS:PORT", 0,
	  "Serve /metrics on this numeric address (default " DEFAULT_LISTEN ")", 0 },
	{ "textfile", KEY_TEXTFILE, "FILE", 0,
	  "Write the metrics to FILE for node_exporter, and listen only if --listen is given", 0 },
	{ "histograms", KEY_HISTOGRAMS, "WHOSE", 0,
	  "Whose latency to measure: kernel (default), all (probes applications) or none", 0 },
	{ "pid-labels", KEY_PID_LABELS, NULL, 0, "Label consumers by pid too", 0 },
	{ "rank-labels", KEY_RANK_LABELS, NULL, 0, "Label consumers by rank too", 0 },
	{ "user-labels", KEY_USER_LABELS, NULL, 0, "Label consumers by user too", 0 },
	{ "max-label-sets", KEY_MAX_LABEL_SETS, "N", 0,
	  "Consumer and rail pairs with series of their own; the rest overflow (default 256)", 0 },
	{ "keep-capabilities", KEY_KEEP_CAPABILITIES, NULL, 0,
	  "Stay able to attach to drivers and pods that appear later", 0 },
	{ 0 },
};

/* 192.0.2.1:9879, [2001:db8::1]:9879, or :9879 for every IPv4 address. */
static bool parse_listen(const char *text, union listen_address *address)
{
	const char *colon = strrchr(text, ':');
	char host[INET6_ADDRSTRLEN + 2];
	uint64_t port = 0;

	if (!colon || !text_to_u64(colon + 1, &port) || port > UINT16_MAX)
		return false;

	const size_t length = (size_t)(colon - text);

	if (length >= sizeof(host))
		return false;
	text_copy(host, length + 1, text);
	if (length >= 2 && host[0] == '[' && host[length - 1] == ']') {
		host[length - 1] = '\0';
		address->ipv6 = (struct sockaddr_in6){ .sin6_family = AF_INET6,
			                               .sin6_port = htons((uint16_t)port) };
		return inet_pton(AF_INET6, host + 1, &address->ipv6.sin6_addr) == 1;
	}
	address->ipv4 =
		(struct sockaddr_in){ .sin_family = AF_INET, .sin_port = htons((uint16_t)port) };
	return !length || inet_pton(AF_INET, host, &address->ipv4.sin_addr) == 1;
}

static bool parse_scope(const char *text, enum histogram_scope *scope)
{
	static const char *const names[] = { "kernel", "all", "none" };

	for (*scope = HISTOGRAMS_KERNEL; *scope <= HISTOGRAMS_NONE; (*scope)++) {
		if (text_equal(text, names[*scope]))
			return true;
	}
	return false;
}

static error_t parse_flag(int key, char *value, struct argp_state *state)
{
	struct serve_options *options = state->input;
	uint64_t number = 0;

	switch (key) {
	case ARGP_KEY_INIT:
		*options = (struct serve_options){ .max_label_sets = DEFAULT_LABEL_SETS };
		return 0;
	case ARGP_KEY_END:
		if (!options->textfile && options->listen.any.sa_family == AF_UNSPEC)
			parse_listen(DEFAULT_LISTEN, &options->listen);
		return 0;
	case KEY_LISTEN:
		if (!parse_listen(value, &options->listen))
			argp_error(state,
			           "--listen takes a numeric address and a port, such as "
			           "127.0.0.1:9879 or [::1]:9879, not '%s'",
			           value);
		break;
	case KEY_TEXTFILE:
		if (!value[0])
			argp_error(state, "--textfile takes a file name");
		options->textfile = value;
		break;
	case KEY_HISTOGRAMS:
		if (!parse_scope(value, &options->histograms))
			argp_error(state, "--histograms takes kernel, all or none, not '%s'",
			           value);
		break;
	case KEY_PID_LABELS:
		options->pid_labels = true;
		break;
	case KEY_RANK_LABELS:
		options->rank_labels = true;
		break;
	case KEY_USER_LABELS:
		options->user_labels = true;
		break;
	case KEY_MAX_LABEL_SETS:
		if (!text_to_u64(value, &number) || number > MOST_LABEL_SETS)
			argp_error(state, "--max-label-sets takes a number from 0 to %d, not '%s'",
			           MOST_LABEL_SETS, value);
		options->max_label_sets = (uint32_t)number;
		break;
	case KEY_KEEP_CAPABILITIES:
		options->keep_capabilities = true;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	if (!options->first_given)
		options->first_given = serve_flags[key - KEY_LISTEN].name;
	return 0;
}

const struct argp serve_argp = { .options = serve_flags, .parser = parse_flag };
