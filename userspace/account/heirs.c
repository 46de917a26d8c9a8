// SPDX-License-Identifier: Apache-2.0
#include "account/heirs.h"

#include "account/bounds.h"
#include "account/claims.h"

#define TRIFLE 0.05

/* NULL unless the heirs are one consumer, or processes of one job. */
static struct member *sole_heir(const claim_list *claims, enum direction way, struct roster *roster,
                                uint64_t sequence)
{
	struct member *first = NULL;
	bool several = false;

	vec_each(claim, claims) {
		const struct identity *identity = &claim->owner->consumer.identity;

		if (!claim->share[way].heir)
			continue;
		if (first && (identity->kind != CONSUMER_PROCESS ||
		              !same_job(&first->consumer.identity, identity)))
			return NULL;
		several = first != NULL;
		first = first ? first : claim->owner;
	}
	return several ? roster_job(roster, &first->consumer.identity, sequence) : first;
}

void heirs_settle(const struct wire *wire, const struct remainder *left, claim_list *claims,
                  enum direction way, struct roster *roster, uint64_t sequence)
{
	struct member *heir = wire->closed ? sole_heir(claims, way, roster, sequence) : NULL;
	const bool is_job = heir && heir->consumer.identity.kind == CONSUMER_GROUP;
	const bool is_given = heir && wire->counted && left->bytes > 0;

	vec_each(claim, claims) {
		struct share *share = &claim->share[way];
		/* A few datagrams at a job's start must not hide all that its other QPs moved. */
		const bool is_trifle =
			wire->counted &&
			left->packets * LARGEST_MTU < TRIFLE * (share->sized + share->estimate);

		if (wire->counted && left->packets <= 0) {
			if (left->may_be_some && (share->blind || claim->is_hidden) &&
			    share->sized + share->estimate <= 0)
				share->gap = GAP_UNSIZED;
		} else if (is_given && is_job && share->heir)
			share->gap = GAP_JOB;
		else if (!is_given && share->blind && !is_trifle)
			share->gap = GAP_BLIND;
		else if (!is_given && claim->rest.open[way] && !share->gap)
			share->gap = GAP_UNSIZED;
	}
	if (!is_given)
		return;

	struct share *share = &claim_of(claims, heir)->share[way];

	share->estimate += left->bytes;
	share->inherited = left->bytes;
	share->packets += left->packets;
	if (is_job)
		share->max = wire_room(wire, way);
}
