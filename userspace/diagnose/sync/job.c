// SPDX-License-Identifier: Apache-2.0
#include "diagnose/sync/job.h"

#include <inttypes.h>

#include "base/text.h"

struct site_port *port_of_rail(const struct site *site, const struct rail *rail)
{
	return vec_find(port, &site->ports,
	                port->number == rail->port && text_equal(port->device, rail->device));
}

static int compare_address(const void *address, const void *end)
{
	return strcmp(address, ((const struct end *)end)->port->address);
}

/* A LID repeats in each subnet. Where rails are subnets, like-named devices share one. */
const struct end *far_end(const struct sync_job *job, const struct rail *rail,
                          const struct route *route)
{
	const struct end *first =
		route->peer[0] ? vec_search(job->ends, route->peer, compare_address) : NULL;
	const struct end *last = first, *like = NULL;
	size_t likes = 0;

	if (!first)
		return NULL;
	while (first > job->ends->items && !compare_address(route->peer, first - 1))
		first--;
	while (last + 1 < job->ends->items + job->ends->count &&
	       !compare_address(route->peer, last + 1))
		last++;
	for (const struct end *end = first; end <= last; end++) {
		if (first == last || text_equal(end->port->device, rail->device)) {
			like = end;
			likes++;
		}
	}
	return likes == 1 ? like : NULL;
}

bool rank_is_gone(const struct rank *rank)
{
	return rank->process->gone || rank->process->activity.state == PROCESS_EXITED;
}

bool route_is_stuck(const struct route *route, const struct site_port *port)
{
	return route->oldest_ns >= ABOUT_SECONDS(3) ||
	       (route->is_unacked && port->rises[HEALTH_TIMEOUT] > 0);
}

void append_rank(struct finding *finding, const struct rank *rank)
{
	const struct identity *identity = &rank->process->identity;

	if (identity->rank.known)
		TEXT_APPEND(finding->message, "rank %" PRIu64 " (%.20s, ", identity->rank.value,
		            identity->name);
	else
		TEXT_APPEND(finding->message, "%.20s (", identity->name);
	TEXT_APPEND(finding->message, "pid %u%s%.40s)", identity->process.pid,
	            rank->site->name ? ", on " : "", rank->site->name ? rank->site->name : "");
}

void append_end(struct finding *finding, const struct end *end)
{
	TEXT_APPEND(finding->message, "%s/%u%s%.40s", end->port->device, end->port->number,
	            end->site->name ? " on " : "", end->site->name ? end->site->name : "");
}

struct blame *add_blame(const struct sync_job *job, const char *id, bool warns,
                        const struct rank *witness)
{
	struct blame *blame = vec_push(job->blames);

	*blame = (struct blame){
		.site = witness->site,
		.finding = { .id = id, .severity = warns ? SEVERITY_WARNING : SEVERITY_INFO }
	};
	TEXT_COPY(blame->finding.job, witness->process->identity.job);
	return blame;
}

void excuse_job(const struct sync_job *job)
{
	each_rank(rank, job)
	{
		*vec_push(&rank->site->waiting) = rank->process->identity.process.pid;
		vec_each(rail, &rank->process->rails) {
			struct site_port *port = port_of_rail(rank->site, rail);

			if (port)
				port->is_excused = true;
		}
	}
}
