// SPDX-License-Identifier: Apache-2.0
/* node-outlier, and the rails that lag as seen across a job's nodes. */

#include "base/text.h"
#include "diagnose/peers.h"
#include "fleet/checks.h"

/* Those that are busy among some rails or nodes. */
struct crowd {
	VEC(double) rates;
	double usual;
	size_t leaders; /* how many keep the usual pace */
};

/* A crowd that holds the one to be judged is judged as if without its slowest. */
static void crowd_settle(struct crowd *crowd, bool holds_subject)
{
	crowd->usual = usual_rate(crowd->rates.items, crowd->rates.count);
	if (holds_subject && crowd->rates.count)
		crowd->usual = crowd->rates.items[crowd->rates.count / 2];
	vec_each(rate, &crowd->rates)
		crowd->leaders += !lag_of(*rate, crowd->usual, LAG_NONE);
	vec_free(&crowd->rates);
}

static void crowd_add_rail(struct crowd *crowd, const struct fleet_rail *rail)
{
	if (fleet_rail_rate(rail) >= rail->floor)
		*vec_push(&crowd->rates) = fleet_rail_rate(rail);
}

struct node_load {
	bool known;
	double total;
	struct crowd rails;
};

static struct node_load load_of(const struct fleet_node *node)
{
	struct node_load load = { 0 };

	vec_each(rail, &node->rails) {
		if (fleet_rail_rate(rail) < 0)
			continue;
		load.known = true;
		load.total += fleet_rail_rate(rail);
		crowd_add_rail(&load.rails, rail);
	}
	crowd_settle(&load.rails, true);
	return load;
}

/* What the nodes of a group usually do. */
struct norm {
	const struct finding_options *options;
	const struct fleet_group *group;
	size_t measured;
	size_t at_half; /* nodes that may be the ends of a pipeline */
	struct crowd totals;
	struct crowd paces;      /* the usual rate of each node's busy rails */
	struct crowd busy_rails; /* how many of those each has */
};

static void find_norm(struct norm *norm, struct fleet_group *group)
{
	for (size_t i = 0; i < group->count; i++) {
		const struct node_load load = load_of(&group->nodes[i]);

		norm->measured += load.known;
		if (!load.rails.leaders)
			continue;
		*vec_push(&norm->totals.rates) = load.total;
		*vec_push(&norm->paces.rates) = load.rails.usual;
		*vec_push(&norm->busy_rails.rates) = (double)load.rails.leaders;
	}
	crowd_settle(&norm->totals, true);
	for (size_t i = 0; i < group->count; i++)
		norm->at_half +=
			may_end_pipeline(load_of(&group->nodes[i]).total, norm->totals.usual);
	crowd_settle(&norm->paces, true);
	crowd_settle(&norm->busy_rails, true);
	vec_each(column, &group->columns) {
		struct crowd crowd = { 0 };

		vec_each(rail, &column->rails)
			crowd_add_rail(&crowd, *rail);
		crowd_settle(&crowd, true);
		column->usual = crowd.usual;
		column->busy = crowd.leaders;
	}
}

/* In a job, half of its nodes outweigh one; nodes that may be strangers need a majority. */
static bool outweigh(const struct norm *norm, size_t leaders, size_t all)
{
	return 2 * leaders + (norm->group->job != NULL) > all;
}

/* A node with one dead rail of two has a rail's fault, not a node's. */
static bool check_node(const struct norm *norm, struct fleet_node *node,
                       const struct node_load *load)
{
	const enum lag lag = lag_of(load->total, norm->totals.usual, LAG_NONE);
	const bool lags_all_over = lag_of(load->rails.usual, norm->paces.usual, LAG_NONE) ||
	                           2 * (double)load->rails.leaders < norm->busy_rails.usual;

	if (!lag || !lags_all_over)
		return false;

	const bool matters =
		outweigh(norm, norm->totals.leaders, norm->measured) &&
		!(norm->at_half > 1 && may_end_pipeline(load->total, norm->totals.usual));
	struct finding *finding = node_add_finding(
		node, "node-outlier", matters ? SEVERITY_WARNING : SEVERITY_INFO, NULL);

	node->lag = matters ? lag : LAG_NONE;
	TEXT_FORMAT(finding->message,
	            "its rails carried %s in all, %zu of them busy, while %zu of %zu nodes carried "
	            "%s on %.0f",
	            finding_rate(norm->options, load->total).text, load->rails.leaders,
	            norm->totals.leaders, norm->measured,
	            finding_rate(norm->options, norm->totals.usual).text, norm->busy_rails.usual);
	TEXT_COPY(finding->hint,
	          matters ? "run `ibtrace doctor` there as root: it checks the job's "
	                    "processes, the PCIe links and a fallback to TCP"
	                  : "nothing, if it is no part of the job, or an end of its pipeline");
	return matters;
}

static bool are_compared(const struct norm *norm, const struct fleet_rail *rail,
                         const struct fleet_rail *peer)
{
	return peer != rail && peer->network == rail->network && fleet_rail_rate(peer) >= 0 &&
	       (norm->options->rails.count || peer->link_rate == rail->link_rate);
}

static struct crowd peers_of(const struct norm *norm, const struct fleet_node *node,
                             const struct fleet_rail *rail, size_t *rail_count)
{
	struct crowd peers = { 0 };

	*rail_count = 1;
	vec_each(peer, &node->rails) {
		if (!are_compared(norm, rail, peer))
			continue;
		++*rail_count;
		crowd_add_rail(&peers, peer);
	}
	crowd_settle(&peers, false);
	return peers;
}

static void check_rail(const struct norm *norm, struct fleet_node *node,
                       const struct node_load *load, const struct fleet_rail *rail)
{
	const struct fleet_column *column = &norm->group->columns.items[rail->column];
	const double rate = fleet_rail_rate(rail);
	size_t rail_count = 0;
	const struct crowd peers = peers_of(norm, node, rail, &rail_count);
	const enum lag lag = lag_of(rate, peers.usual, LAG_NONE);
	/* A small job may get other rails on each node, but as many. */
	const bool busy_elsewhere = lag_of(rate, column->usual, LAG_NONE) &&
	                            outweigh(norm, column->busy, column->active) &&
	                            (double)load->rails.leaders < norm->busy_rails.usual;
	const bool is_alone =
		!vec_find(peer, &node->rails,
	                  are_compared(norm, rail, peer) &&
	                          lag_of(fleet_rail_rate(peer), peers.usual, lag) == lag);
	const bool most_peers_busy = !rail->may_be_spare &&
	                             (is_alone || norm->options->rails.count) &&
	                             most_rails(peers.leaders, rail_count, norm->options);

	if (!lag || !(busy_elsewhere || most_peers_busy) ||
	    node_warns_of(node, "rail-idle", rail) || node_warns_of(node, "rail-skew", rail))
		return;

	struct finding *finding =
		node_add_finding(node, lag_finding_id(lag), SEVERITY_WARNING, rail);

	TEXT_FORMAT(finding->message,
	            "carried %s over %.0f s while %zu of its node's %zu rails carried %s",
	            finding_rate(norm->options, rate).text, rail->seconds, peers.leaders,
	            rail_count, finding_rate(norm->options, peers.usual).text);
	if (busy_elsewhere)
		TEXT_APPEND(finding->message, ", and the same rail %s on %zu of %zu nodes",
		            finding_rate(norm->options, column->usual).text, column->busy,
		            column->active);
	TEXT_COPY(finding->hint, "run `ibtrace doctor` on the node: it tells a rail that the job "
	                         "does not use from one whose QPs are stuck");
}

/* A node that has lost all its QPs shows no job, so it lands among the strangers. */
static void check_strangers(const struct fleet *fleet, struct fleet_group *group)
{
	const struct fleet_group *job = &fleet->groups.items[0];
	bool job_is_busy = false;

	if (group->job || fleet->groups.count != 2 || job->count <= group->count)
		return;
	vec_each(column, &job->columns)
		job_is_busy |= column->busy > 0;
	for (size_t i = 0; job_is_busy && i < group->count; i++) {
		const struct node_load load = load_of(&group->nodes[i]);

		if (!load.known || load.rails.leaders)
			continue;

		struct finding *finding =
			node_add_finding(&group->nodes[i], "node-outlier", SEVERITY_INFO, NULL);

		TEXT_FORMAT(finding->message,
		            "it is idle and shows no job, while job %s is busy on %zu nodes",
		            job->job, job->count);
		TEXT_COPY(finding->hint, "if it is one of that job's nodes, its ranks use no RDMA: "
		                         "run `ibtrace doctor` there as root");
	}
}

void fleet_check_traffic(const struct fleet *fleet, struct fleet_group *group)
{
	struct norm norm = { .options = &fleet->options->findings, .group = group };

	find_norm(&norm, group);
	for (size_t i = 0; i < group->count; i++) {
		struct fleet_node *node = &group->nodes[i];
		const struct node_load load = load_of(node);

		if (!load.known || check_node(&norm, node, &load))
			continue;
		vec_each(rail, &node->rails) {
			if (fleet_rail_rate(rail) >= 0)
				check_rail(&norm, node, &load, rail);
		}
	}
	if (!norm.totals.leaders)
		check_strangers(fleet, group);
}
