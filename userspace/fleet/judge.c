// SPDX-License-Identifier: Apache-2.0
#include "fleet/judge.h"
#include "base/numbers.h"
#include "base/text.h"
#include "fleet/checks.h"

/* Jobs in natural order, then the nodes without one; in each, the outliers first. */
static int nodes_in_order(const void *left, const void *right)
{
	const struct fleet_node *a = left;
	const struct fleet_node *b = right;

	if (a->job != b->job)
		return a->job && b->job ? strverscmp(a->job, b->job) : a->job ? -1 : 1;
	return a->alarm != b->alarm ? compare_u64(b->alarm, a->alarm)
	                            : strverscmp(a->name, b->name);
}

static int rails_in_order(const void *left, const void *right)
{
	const struct fleet_rail *a = *(const struct fleet_rail *const *)left;
	const struct fleet_rail *b = *(const struct fleet_rail *const *)right;

	return a->place == b->place ? compare_u64(a->port, b->port)
	                            : strverscmp(a->place, b->place);
}

static void find_columns(struct fleet_group *group)
{
	VEC(struct fleet_rail *) rails = { 0 };
	struct fleet_column *column = NULL;

	for (size_t i = 0; i < group->count; i++) {
		vec_each(rail, &group->nodes[i].rails) {
			rail->node = &group->nodes[i];
			*vec_push(&rails) = rail;
		}
	}
	vec_sort(&rails, rails_in_order);
	vec_each(entry, &rails) {
		struct fleet_rail *rail = *entry;

		if (!column || column->device != rail->place || column->port != rail->port) {
			column = vec_push(&group->columns);
			column->device = rail->place;
			column->port = rail->port;
		}
		rail->column = group->columns.count - 1;
		column->active += rail->state == PORT_ACTIVE;
		*vec_push(&column->rails) = rail;
	}
	vec_free(&rails);
}

static void find_groups(struct fleet *fleet)
{
	struct fleet_group *group = NULL;

	vec_sort(&fleet->nodes, nodes_in_order);
	vec_each(node, &fleet->nodes) {
		if (!group || group->job != node->job) {
			group = vec_push(&fleet->groups);
			group->job = node->job;
			group->nodes = node;
		}
		group->count++;
	}
	vec_each(each, &fleet->groups) {
		fleet_find_places(fleet, each);
		find_columns(each);
	}
}

/* Under --job, a node that failed stays: it may be one of the job's. */
static void drop_other_jobs(struct fleet *fleet)
{
	for (size_t i = fleet->nodes.count; fleet->options->selection.jobs.count && i-- > 0;) {
		struct fleet_node *node = &fleet->nodes.items[i];
		struct identity member = { 0 };

		TEXT_COPY(member.job, node->job ? node->job : "");
		if (!node->report_count || selection_takes(&fleet->options->selection, &member))
			continue;
		vec_free(&node->rails);
		vec_free(&node->findings);
		site_free(&node->site);
		vec_remove(&fleet->nodes, i);
	}
}

static void add_failure(struct fleet_node *node)
{
	struct finding *finding = node_add_finding(node, "node-failed", SEVERITY_WARNING, NULL);

	TEXT_FORMAT(finding->message, "%s: %s",
	            node->status == NODE_FAILED ? "no report came" : "a report is incomplete",
	            node->problem);
	TEXT_COPY(finding->hint,
	          "run `ibtrace --json` on the node itself; one that does not answer "
	          "may be what the job is waiting for");
}

static void settle_node(struct fleet_node *node, const struct finding_options *options)
{
	if (node->status != NODE_OK)
		add_failure(node);
	for (size_t i = node->findings.count; i-- > 0;) {
		const struct finding *finding = &node->findings.items[i];

		if (finding_is_ignored(options, finding->id))
			vec_remove(&node->findings, i);
		else if (finding->severity >= node->alarm)
			node->alarm = finding->severity + 1;
	}
	if (finding_is_ignored(options, "node-outlier"))
		node->lag = LAG_NONE;
	vec_each(rail, &node->rails) {
		for (enum lag lag = LAG_SKEW; lag <= LAG_IDLE; lag++) {
			if (node_warns_of(node, lag_finding_id(lag), rail))
				rail->lag = lag;
		}
		if (!rail->lag && node_warns_of(node, "rail-slow", rail))
			rail->lag = LAG_SKEW;
	}
}

static int worst_first(const void *left, const void *right)
{
	const struct fleet_finding *a = left;
	const struct fleet_finding *b = right;

	if (a->finding->severity == b->finding->severity && a->node != b->node)
		return a->node < b->node ? -1 : 1;
	if (a->finding->severity == b->finding->severity &&
	    (a->finding->until_ns || b->finding->until_ns))
		return compare_u64(!a->finding->until_ns, !b->finding->until_ns) ?: compare_u64(a->finding->since_ns, b->finding->since_ns) ?: finding_order(a->finding, b->finding);
	return finding_order(a->finding, b->finding);
}

void fleet_judge(struct fleet *fleet)
{
	drop_other_jobs(fleet);
	find_groups(fleet);
	fleet_check_sync(fleet);
	vec_each(group, &fleet->groups) {
		/* The rates of a job that hangs compare nothing. */
		if (!group->nodes->site.waiting.count)
			fleet_check_traffic(fleet, group);
		fleet_check_counters(group);
		fleet_check_drift(group);
	}
	vec_each(node, &fleet->nodes)
		settle_node(node, &fleet->options->findings);
	/* This moves nodes only within their groups, and rails not at all. */
	vec_sort(&fleet->nodes, nodes_in_order);
	vec_each(node, &fleet->nodes) {
		vec_each(finding, &node->findings)
			*vec_push(&fleet->findings) = (struct fleet_finding){ node, finding };
	}
	vec_sort(&fleet->findings, worst_first);
	fleet_reach_verdict(fleet);
}
