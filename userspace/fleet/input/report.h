// SPDX-License-Identifier: Apache-2.0
#pragma once

/* From the JSON of one report to what fleet compares. */

#include "fleet/sample.h"

enum parse_status {
	PARSE_DONE,
	PARSE_NO_REPORT, /* JSON, but of something else */
	PARSE_DAMAGED,
	PARSE_NEWER_SCHEMA,
	PARSE_TOO_MANY_PORTS,
};

/* Members under any other key may be left out before parsing. */
bool report_key_is_read(const char *key, size_t length);
/* The caller frees the sample, whatever the outcome. */
enum parse_status report_parse(struct fleet *fleet, const char *json, struct node_sample *sample);
/* The host that the start of a report names; NULL if it ends before that. */
const char *report_peek_hostname(struct fleet *fleet, const char *json);
