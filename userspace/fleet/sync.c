// SPDX-License-Identifier: Apache-2.0
/* The rank or the rail that a job waits for, across its nodes; and ports whose counters stand out.
 */

#include "base/text.h"
#include "diagnose/sync/judge.h"
#include "fleet/checks.h"

/* Against what the same port usually counts on the job's other nodes. */
#define STANDS_OUT 10.0

/* It is a warning from where `doctor` would remark on it. */
static const struct {
	enum health_class class;
	double least_per_second;
	double warning_per_page; /* of 4 KiB sent */
	const char *what;
} watched[] = {
	{ HEALTH_WAIT, 1e6, 10, "ticks of waiting for credit" },
	{ HEALTH_CONGESTION, 100, 0.01, "congestion notices" },
	{ HEALTH_LINK_ERROR, 0.5, 3e-8, "link errors" },
	{ HEALTH_DISCARD, 0.5, 1e-6, "discards" },
	{ HEALTH_RETRANSMIT, 1, 1e-5, "retransmissions" },
};

/* For each second; negative when unknown. */
static double rise_of(const struct fleet_rail *rail, enum health_class class)
{
	const struct site *site = &rail->node->site;
	const struct site_port *port =
		vec_find(each, &site->ports,
	                 each->number == rail->port && text_equal(each->device, rail->device));

	return port && port->knows[class] ? port->rises[class] / site->seconds : -1;
}

static void check_counter(const struct fleet_column *column, size_t kind, bool may_warn)
{
	VEC(double) rises = { 0 };

	vec_each(rail, &column->rails) {
		if ((*vec_push(&rises) = rise_of(*rail, watched[kind].class)) < 0)
			rises.count--;
	}

	const double usual = usual_rate(rises.items, rises.count);

	vec_each(rail, &column->rails) {
		const double rise = rise_of(*rail, watched[kind].class);

		if (rises.count < 3 || rise < watched[kind].least_per_second ||
		    rise < STANDS_OUT * usual)
			continue;

		const bool matters = rise >= watched[kind].warning_per_page *
		                                     fleet_rail_rate(*rail) / LARGEST_MTU;
		struct finding *finding = node_add_finding(
			(*rail)->node, "node-outlier",
			may_warn && matters ? SEVERITY_WARNING : SEVERITY_INFO, *rail);

		TEXT_FORMAT(finding->message,
		            "counts %.3g %s a second, where the same port of %zu nodes usually "
		            "counts %.3g",
		            rise, watched[kind].what, rises.count, usual);
		TEXT_COPY(finding->hint, "run `ibtrace doctor` there, and look at the switch port "
		                         "that it is cabled to");
	}
	vec_free(&rises);
}

static bool is_about_sync(const struct finding *finding)
{
	return text_equal(finding->id, "rank-stuck") || text_equal(finding->id, "rail-slow");
}

/* Nodes that may be strangers may be doing other work, and a culprit's neighbours suffer with it.
 */
void fleet_check_counters(const struct fleet_group *group)
{
	bool may_warn = group->job != NULL;

	for (size_t i = 0; i < group->count; i++)
		may_warn &= !vec_find(finding, &group->nodes[i].findings, is_about_sync(finding));
	vec_each(column, &group->columns) {
		for (size_t kind = 0; kind < ARRAY_SIZE(watched); kind++)
			check_counter(column, kind, may_warn);
	}
}

static void take_verdict(struct fleet *fleet, const struct fleet_node *node,
                         const struct blame *blame)
{
	static const enum verdict_kind kinds[] = { VERDICT_RANK, VERDICT_RAIL, VERDICT_LINK };
	static const char *const openings[] = { "one rank", "one rail on one node", "one path" };
	const struct finding *finding = &blame->finding;
	struct verdict *verdict = &fleet->verdict;

	*verdict = (struct verdict){ .kind = kinds[blame->kind] };
	if (blame->names_site)
		*verdict = (struct verdict){ verdict->kind, node->name,
			                     fleet_text(fleet, finding->device), finding->port,
			                     .rank = finding->rank };
	else if (blame->kind == BLAME_RANK)
		verdict->rank = finding->rank;
	verdict->is_tentative = finding->severity == SEVERITY_INFO;
	TEXT_FORMAT(verdict->message, "%s: %s", openings[blame->kind], finding->message);
}

/* What a node made of its own part of a job gives way to what all of them show. */
static void drop_superseded(struct fleet_node *node, const struct site *site,
                            const blame_list *blames)
{
	sync_excuse(site, &node->findings);
	vec_keep(finding, &node->findings,
	         !finding->is_folded &&
	                 !(is_about_sync(finding) &&
	                   vec_find(blame, blames, text_equal(blame->finding.job, finding->job))));
}

void fleet_check_sync(struct fleet *fleet)
{
	struct site *sites = must_calloc(fleet->nodes.count + 1, sizeof(*sites));
	const struct blame *worst = NULL;
	blame_list blames = { 0 };
	size_t warnings = 0;

	for (size_t i = 0; i < fleet->nodes.count; i++) {
		sites[i] = fleet->nodes.items[i].site;
		sites[i].name = fleet->nodes.items[i].name;
	}
	sync_judge(sites, fleet->nodes.count, &blames);
	vec_keep(blame, &blames, !finding_is_ignored(&fleet->options->findings, blame->finding.id));
	for (size_t i = 0; i < fleet->nodes.count; i++) {
		drop_superseded(&fleet->nodes.items[i], &sites[i], &blames);
		fleet->nodes.items[i].site = sites[i];
	}
	vec_each(blame, &blames) {
		*node_add_finding(&fleet->nodes.items[blame->site - sites], "", SEVERITY_INFO,
		                  NULL) = blame->finding;
		warnings += blame->finding.severity > SEVERITY_INFO;
		worst = !worst || blame->finding.severity > worst->finding.severity ? blame : worst;
	}
	/* Several slow rails have a shape, which the tally of faults finds. */
	if (worst && (warnings < 2 || worst->kind != BLAME_RAIL))
		take_verdict(fleet, &fleet->nodes.items[worst->site - sites], worst);
	vec_free(&blames);
	free(sites);
}
