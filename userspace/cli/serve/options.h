// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <argp.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

enum histogram_scope {
	HISTOGRAMS_KERNEL,
	HISTOGRAMS_ALL,
	HISTOGRAMS_NONE
};

union listen_address {
	struct sockaddr any; /* its family is AF_UNSPEC when there is nothing to listen on */
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

struct serve_options {
	union listen_address listen;
	const char *textfile;
	enum histogram_scope histograms;
	uint32_t max_label_sets;
	bool pid_labels, rank_labels, user_labels;
	bool keep_capabilities;
	const char *first_given; /* the name of one of these options, if any was given */
};

/* Its input is the struct serve_options. */
extern const struct argp serve_argp;
