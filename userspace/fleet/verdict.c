// SPDX-License-Identifier: Apache-2.0
/* The shape of what is wrong: one rail, one node, one plane, or none of those. */

#include "base/numbers.h"
#include "base/text.h"
#include "fleet/checks.h"

enum {
	NODES_IN_A_PLANE = 3
};

/* A rail that lags or is down, or with no rail a whole node. */
struct fault {
	const struct fleet_node *node;
	const struct fleet_rail *rail;
};

struct tally {
	VEC(struct fault) faults;
	size_t faulty_nodes;
	size_t measured;
	size_t busy;
	size_t failed;
	size_t other_warnings; /* on nodes without a fault */
};

static bool is_dead(const struct fleet_node *node, const struct fleet_rail *rail)
{
	return node_warns_of(node, "link-down", rail) ||
	       node_warns_of(node, "no-subnet-manager", rail);
}

static void tally_node(struct tally *tally, const struct fleet_node *node)
{
	const size_t before = tally->faults.count;
	bool measured = false;
	bool busy = false;

	if (node->lag)
		*vec_push(&tally->faults) = (struct fault){ node, NULL };
	vec_each(rail, &node->rails) {
		measured |= fleet_rail_rate(rail) >= 0;
		busy |= fleet_rail_rate(rail) >= rail->floor;
		if (!node->lag && (rail->lag || is_dead(node, rail)))
			*vec_push(&tally->faults) = (struct fault){ node, rail };
	}
	tally->measured += measured;
	tally->busy += busy;
	tally->failed += node->status != NODE_OK;
	if (tally->faults.count > before)
		tally->faulty_nodes++;
	else if (node->status == NODE_OK)
		tally->other_warnings += node->alarm > SEVERITY_WARNING;
}

static int by_rail(const void *left, const void *right)
{
	const struct fleet_rail *a = ((const struct fault *)left)->rail;
	const struct fleet_rail *b = ((const struct fault *)right)->rail;

	if (!a || !b)
		return compare_u64(!a, !b);
	return port_order(a->place, a->port, b->place, b->port);
}

/* The rail that is at fault on the most nodes, and on how many. */
static size_t commonest_rail(struct tally *tally, const struct fleet_rail **rail)
{
	size_t most = 0;
	size_t run = 0;

	vec_sort(&tally->faults, by_rail);
	vec_each(fault, &tally->faults) {
		run = run && !by_rail(fault, fault - 1) ? run + 1 : 1;
		if (fault->rail && run > most) {
			most = run;
			*rail = fault->rail;
		}
	}
	return most;
}

static void name_rail(struct verdict *verdict, const struct fleet_rail *rail)
{
	verdict->device = rail->device;
	verdict->port = rail->port;
}

static void blame_one_node(struct verdict *verdict, const struct tally *tally)
{
	const struct fault *fault = &tally->faults.items[0];

	verdict->node = fault->node->name;
	if (fault->rail && tally->faults.count == 1) {
		verdict->kind = VERDICT_RAIL;
		name_rail(verdict, fault->rail);
		TEXT_FORMAT(verdict->message, "one rail on one node: %s/%u on %s is %s",
		            verdict->device, verdict->port, verdict->node,
		            !fault->rail->lag              ? "down"
		            : fault->rail->lag == LAG_IDLE ? "idle"
		                                           : "slow");
		return;
	}
	verdict->kind = VERDICT_NODE;
	if (fault->rail)
		TEXT_FORMAT(verdict->message, "one node: %zu rails of %s are idle, slow or down",
		            tally->faults.count, verdict->node);
	else
		TEXT_FORMAT(verdict->message, "one whole node: %s is %s", verdict->node,
		            fault->node->lag == LAG_IDLE ? "idle" : "slow");
}

static void blame_many_nodes(struct verdict *verdict, struct tally *tally, size_t all)
{
	const struct fleet_rail *rail = NULL;
	const size_t nodes = commonest_rail(tally, &rail);
	const bool many = nodes >= NODES_IN_A_PLANE || (nodes > 1 && 2 * nodes >= all);

	if (!rail || !many || 2 * nodes <= tally->faulty_nodes) {
		verdict->kind = VERDICT_SCATTERED;
		TEXT_FORMAT(
			verdict->message,
			"%zu of %zu nodes lag or have a rail at fault, with no one rail in common",
			tally->faulty_nodes, all);
		return;
	}
	verdict->kind = VERDICT_PLANE;
	name_rail(verdict, rail);
	TEXT_FORMAT(verdict->message,
	            "the same rail on many nodes: %s/%u is at fault on %zu of %zu, so suspect its "
	            "switch or plane, or a setting of the job",
	            rail->device, rail->port, nodes, all);
	if (tally->faults.count > nodes)
		TEXT_APPEND(verdict->message, "; other faults: %zu", tally->faults.count - nodes);
}

static void blame_nobody(struct verdict *verdict, const struct tally *tally)
{
	const char *opening = tally->other_warnings || tally->failed ? "" : "all alike: ";

	verdict->kind = tally->measured ? VERDICT_ALIKE : VERDICT_UNKNOWN;
	if (!tally->measured)
		TEXT_COPY(verdict->message, "no node gave its traffic");
	else if (!tally->busy)
		TEXT_FORMAT(verdict->message, "%sno rail is busy", opening);
	else
		TEXT_FORMAT(verdict->message,
		            "%sno rail or node lags, and %zu of %zu nodes are busy", opening,
		            tally->busy, tally->measured);
}

void fleet_reach_verdict(struct fleet *fleet)
{
	struct verdict *verdict = &fleet->verdict;
	struct tally tally = { 0 };

	vec_each(node, &fleet->nodes)
		tally_node(&tally, node);
	if (verdict->is_tentative && tally.faults.count)
		*verdict = (struct verdict){ 0 };
	if (verdict->kind != VERDICT_UNKNOWN)
		tally.other_warnings -= verdict->kind == VERDICT_RANK && !verdict->is_tentative &&
		                        tally.other_warnings;
	else if (!tally.faults.count)
		blame_nobody(verdict, &tally);
	else if (tally.faulty_nodes == 1)
		blame_one_node(verdict, &tally);
	else
		blame_many_nodes(verdict, &tally, fleet->nodes.count);
	if (tally.other_warnings)
		TEXT_APPEND(verdict->message, "; nodes with other warnings: %zu",
		            tally.other_warnings);
	if (tally.failed)
		TEXT_APPEND(verdict->message, "; nodes without a whole report: %zu", tally.failed);
	vec_free(&tally.faults);
}
