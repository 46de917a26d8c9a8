// SPDX-License-Identifier: Apache-2.0
#include "model/fleet.h"

#include "base/hash.h"

#include <math.h>

struct fleet_text {
	UT_hash_handle hh;
	char text[];
};

const char *fleet_text(struct fleet *fleet, const char *text)
{
	const size_t length = text ? strlen(text) : 0;
	struct fleet_text *known = NULL;

	if (!length)
		return NULL;
	HASH_FIND(hh, fleet->texts, text, length, known);
	if (!known) {
		known = must_calloc(1, sizeof(*known) + length + 1);
		memcpy(known->text, text, length + 1);
		HASH_ADD_KEYPTR(hh, fleet->texts, known->text, length, known);
	}
	return known->text;
}

void fleet_free(struct fleet *fleet)
{
	vec_each(group, &fleet->groups) {
		vec_each(column, &group->columns)
			vec_free(&column->rails);
		vec_free(&group->columns);
	}
	vec_each(node, &fleet->nodes) {
		vec_free(&node->rails);
		vec_free(&node->findings);
		site_free(&node->site);
	}
	vec_free(&fleet->groups);
	vec_free(&fleet->nodes);
	vec_free(&fleet->findings);
	HASH_FREE(hh, fleet->texts);
}

double fleet_rail_rate(const struct fleet_rail *rail)
{
	if (rail->state != PORT_ACTIVE || rail->seconds <= 0)
		return -1;
	return fmax(rail->bytes[TX], rail->bytes[RX]) / rail->seconds;
}

const char *node_status_name(enum node_status status)
{
	static const char *const names[] = { "ok", "incomplete", "failed" };

	return names[status];
}

const char *verdict_name(enum verdict_kind kind)
{
	static const char *const names[] = { "unknown", "alike",     "rail", "node",
		                             "plane",   "scattered", "rank", "link" };

	return names[kind];
}
