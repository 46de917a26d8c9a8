// SPDX-License-Identifier: Apache-2.0
/* config-drift, and links that are down only on some nodes. */

#include "base/numbers.h"
#include "base/text.h"
#include "fleet/checks.h"

#define BIT(setting) (1U << SETTING_##setting)

enum weight {
	BY_MAJORITY,
	LESS_IS_WRONG, /* so even two nodes show which one it is */
	REMARK,
};

static const struct {
	const char *name;
	const char *hint;
	enum weight weight;
	uint32_t explained_by; /* where one of these differs, this says nothing more */
} settings[SETTING_COUNT] = {
	[SETTING_BOARD] = { "board", "nothing, if the nodes are meant to have different cards",
	                    REMARK, 0 },
	[SETTING_LINK_LAYER] = { "link layer",
	                         "InfiniBand and Ethernet ports cannot talk to each other: set "
	                         "LINK_TYPE with `mlxconfig`, or leave the port out of the job",
	                         LESS_IS_WRONG, 0 },
	[SETTING_PKEY] = { "first partition key",
	                   "compare the subnet manager's partitions with this port's GUID",
	                   BY_MAJORITY, BIT(LINK_LAYER) },
	[SETTING_IOMMU] = { "IOMMU mode",
	                    "compare the kernels' command lines: iommu=pt gives \"identity\"",
	                    REMARK, 0 },
	[SETTING_SUBNET_MANAGER] = { "subnet manager",
	                             "ports of different subnets cannot talk to each other: check "
	                             "which switch its cable leads to",
	                             REMARK, BIT(LINK_LAYER) },
	[SETTING_MTU] = { "MTU",
	                  "a connection uses the smaller MTU of its ends: compare the "
	                  "interface's MTU and the subnet manager's settings",
	                  LESS_IS_WRONG, BIT(LINK_LAYER) },
	[SETTING_FIRMWARE] = { "firmware",
	                       "bring it to the others' version, with `mlxfwmanager` "
	                       "on NVIDIA adapters",
	                       BY_MAJORITY, BIT(BOARD) },
	[SETTING_RATE] = { "rate",
	                   "reseat or replace the cable, and compare the switch port's "
	                   "settings",
	                   LESS_IS_WRONG, BIT(LINK_LAYER) },
	[SETTING_PCIE_LINK] = { "PCIe link",
	                        "run `ibtrace doctor` there; reseat the adapter and "
	                        "compare the slot's BIOS settings",
	                        LESS_IS_WRONG, BIT(BOARD) },
	[SETTING_GID_LAYOUT] = { "GID layout",
	                         "one NCCL_IB_GID_INDEX means different things on these nodes: "
	                         "compare the interface's addresses",
	                         BY_MAJORITY, BIT(LINK_LAYER) },
};

const char *setting_name(enum setting setting)
{
	return settings[setting].name;
}

/* The commonest of some known values. */
struct consensus {
	const char *text;
	uint32_t number;
	size_t votes;
	size_t voters;
};

struct vote {
	const char *text;
	uint32_t number;
};

typedef VEC(struct vote) vote_list;

DEFINE_ORDER(greatest_first, struct vote,
             a->text == b->text ? compare_u64(b->number, a->number) : strverscmp(b->text, a->text))

/* A tie goes to the greater value, which for all of these is the likelier to be right. */
static struct consensus count_votes(vote_list *votes)
{
	struct consensus best = { .voters = votes->count };
	size_t run = 0;

	vec_sort(votes, greatest_first);
	vec_each(vote, votes) {
		run = run && !greatest_first(vote, vote - 1) ? run + 1 : 1;
		if (run > best.votes)
			best = (struct consensus){ vote->text, vote->number, run, votes->count };
	}
	vec_free(votes);
	return best;
}

static struct finding *add_drift(struct fleet_node *node, const struct fleet_rail *rail,
                                 const struct consensus *rest, enum weight weight)
{
	/* Without a majority, nodes with other cards may simply be another kind of node. */
	const bool is_outvoted = 2 * rest->votes + (weight == LESS_IS_WRONG &&
	                                            !(rail && rail->odd_settings & BIT(BOARD))) >
	                         rest->voters;

	return node_add_finding(node, "config-drift",
	                        is_outvoted && weight != REMARK ? SEVERITY_WARNING : SEVERITY_INFO,
	                        rail);
}

/* One finding for a node: what is wrong with one of its ports is often wrong with all. */
static void compare_setting(struct fleet_node *node, enum setting setting,
                            const struct consensus *columns)
{
	struct finding *finding = NULL;
	size_t others = 0;

	vec_each(rail, &node->rails) {
		const struct consensus *rest = &columns[rail->column];

		if (!rail->settings[setting] || rail->settings[setting] == rest->text ||
		    rail->odd_settings & settings[setting].explained_by)
			continue;
		rail->odd_settings |= 1U << setting;
		if (finding) {
			others++;
			continue;
		}
		finding = add_drift(node, rail, rest, settings[setting].weight);
		TEXT_FORMAT(finding->message,
		            "its %s is \"%.140s\" where %zu of %zu nodes have \"%.140s\"",
		            settings[setting].name, rail->settings[setting], rest->votes,
		            rest->voters, rest->text);
		TEXT_COPY(finding->hint, settings[setting].hint);
	}
	if (others)
		TEXT_APPEND(finding->message, "; %zu more of its ports differ", others);
}

static void check_setting(struct fleet_group *group, enum setting setting)
{
	struct consensus *columns = must_calloc(group->columns.count + 1, sizeof(*columns));

	for (size_t i = 0; i < group->columns.count; i++) {
		vote_list votes = { 0 };

		vec_each(rail, &group->columns.items[i].rails) {
			if ((*rail)->settings[setting])
				vec_push(&votes)->text = (*rail)->settings[setting];
		}
		columns[i] = count_votes(&votes);
	}
	for (size_t i = 0; i < group->count; i++)
		compare_setting(&group->nodes[i], setting, columns);
	free(columns);
}

static void check_adapter_count(struct fleet_group *group)
{
	vote_list votes = { 0 };

	for (size_t i = 0; i < group->count; i++) {
		if (group->nodes[i].report_count)
			vec_push(&votes)->number = group->nodes[i].adapter_count;
	}

	struct consensus rest = count_votes(&votes);

	/* Nodes that each lack another card agree on a count, and yet the fullest is right. */
	if (group->model && group->model->adapter_count > rest.number) {
		rest = (struct consensus){ .number = group->model->adapter_count,
			                   .voters = rest.voters };
		for (size_t i = 0; i < group->count; i++)
			rest.votes += group->nodes[i].adapter_count == rest.number;
	}
	for (size_t i = 0; i < group->count; i++) {
		struct fleet_node *node = &group->nodes[i];

		if (!node->report_count || node->adapter_count == rest.number)
			continue;

		struct finding *finding = add_drift(node, NULL, &rest, BY_MAJORITY);

		TEXT_FORMAT(finding->message,
		            "its adapter count is %u where %zu of %zu nodes have %u",
		            node->adapter_count, rest.votes, rest.voters, rest.number);
		if (node->missing) {
			finding->severity = SEVERITY_WARNING;
			TEXT_APPEND(finding->message, ": it lacks the one at %s", node->missing);
		}
		TEXT_COPY(finding->hint, "look for a missing adapter with `lspci` and in `dmesg`; "
		                         "the names of the others may have shifted");
	}
}

/* A node cannot tell a port that was never cabled from one that should be; the others can. */
static void check_links(const struct fleet_group *group, struct fleet_node *node)
{
	vec_each(rail, &node->rails) {
		const struct fleet_column *column = &group->columns.items[rail->column];

		if (rail->state == PORT_ACTIVE || rail->state == PORT_UNKNOWN ||
		    2 * column->active < column->rails.count || rail->odd_settings & BIT(BOARD) ||
		    node_warns_of(node, "link-down", rail) ||
		    node_warns_of(node, "no-subnet-manager", rail))
			continue;

		struct finding *finding =
			node_add_finding(node, "link-down", SEVERITY_WARNING, rail);

		TEXT_FORMAT(finding->message, "the port is %s here and Active on %zu of %zu nodes",
		            port_state_name(rail->state), column->active, column->rails.count);
		TEXT_COPY(finding->hint, "check the cable and the switch's port");
	}
}

void fleet_check_drift(struct fleet_group *group)
{
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		check_setting(group, setting);
	check_adapter_count(group);
	for (size_t i = 0; i < group->count; i++)
		check_links(group, &group->nodes[i]);
}
