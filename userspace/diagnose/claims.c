// SPDX-License-Identifier: Apache-2.0
/* Which job a lagging rail belongs to, as far as its processes can be seen. */

#include "base/text.h"
#include "diagnose/peers.h"
#include "diagnose/review.h"

enum {
	RANKS_TO_A_RAIL = 10, /* a process is busy at this fraction of a rail's floor */
};

/* QPs that cannot be measured lay no claim: MPI opens a datagram QP on every device it finds. */
static uint32_t qps_on(const struct watch *watch, const struct consumer *process,
                       const struct port *link)
{
	uint32_t count = 0;

	vec_each(rail, &process->rails) {
		const struct port *port = snapshot_port(watch->latest, rail->port_serial);

		if (port && !rail->unmeasured && (port == link || port_shares_link(port, link)))
			count += rail->qp_count;
	}
	return count;
}

static bool is_busy_on(const struct watch *watch, const struct consumer *process,
                       const struct port *link)
{
	const struct process_record *record = watch_process(watch, process);

	return record && !process->gone && record->busy_ns &&
	       record->moved_ns + HORIZON_NS > watch->latest->monotonic_ns &&
	       record->bytes_per_second * RANKS_TO_A_RAIL >= busy_floor(link) &&
	       qps_on(watch, process, link);
}

/* Without a scheduler, ranks may each have a wrapper of their own for a parent. */
static bool are_fellows(const struct identity *a, const struct identity *b)
{
	return same_job(a, b) || (!a->job[0] && !b->job[0] && !a->pod[0] && a->rank.known &&
	                          b->rank.known && text_equal(a->name, b->name));
}

static struct claim claim_of_job(const struct watch *watch, const struct identity *member,
                                 const struct port *rail, size_t rail_count)
{
	size_t ranks = 0;

	vec_each(process, &watch->latest->consumers) {
		if (process->gone || !watch_process(watch, process) ||
		    !are_fellows(member, &process->identity))
			continue;

		struct claim claim = { CLAIM_QPS, process->serial, process->identity.process.pid,
			               .qps = qps_on(watch, process, rail) };

		TEXT_COPY(claim.name, process->identity.name);
		if (claim.qps)
			return claim;
		ranks++;
	}
	if (!member->job[0] && !member->pod[0] && !member->rank.known)
		return (struct claim){ .kind = CLAIM_UNSEEN };
	return (struct claim){ .kind = ranks < rail_count ? CLAIM_NONE : CLAIM_RANKS };
}

struct claim claim_on(const struct watch *watch, const struct port *rail, const port_list *leaders,
                      size_t rail_count)
{
	VEC(const struct identity *) jobs = { 0 };
	struct claim strongest = { .kind = CLAIM_UNSEEN };
	bool sees_all = true;

	vec_each(leader, leaders) {
		bool is_seen = false;

		vec_each(process, &watch->latest->consumers) {
			if (!is_busy_on(watch, process, *leader))
				continue;
			is_seen = true;
			if (!vec_find(job, &jobs, are_fellows(*job, &process->identity)))
				*vec_push(&jobs) = &process->identity;
		}
		sees_all &= is_seen;
	}
	vec_each(job, &jobs) {
		const struct claim claim = claim_of_job(watch, *job, rail, rail_count);

		sees_all &= claim.kind != CLAIM_UNSEEN;
		if (claim.kind > strongest.kind)
			strongest = claim;
	}
	vec_free(&jobs);
	if (strongest.kind == CLAIM_NONE && !sees_all)
		strongest.kind = CLAIM_UNSEEN;
	return strongest;
}

bool claim_reaches(const struct watch *watch, const struct claim *claim, const struct port *rail)
{
	const struct consumer *claimant = snapshot_consumer(watch->latest, claim->serial);

	return vec_find(process, &watch->latest->consumers,
	                watch_process(watch, process) && qps_on(watch, process, rail) &&
	                        are_fellows(&claimant->identity, &process->identity));
}
