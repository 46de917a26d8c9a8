// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model/finding.h"
#include "model/site.h"

enum blame_kind {
	BLAME_RANK,
	BLAME_RAIL,
	BLAME_LINK, /* the path between two ports, or one of several ports */
};

struct blame {
	enum blame_kind kind;
	const struct site *site; /* that of the culprit, or else of a witness */
	bool names_site;
	struct finding finding;
};

typedef VEC(struct blame) blame_list;
