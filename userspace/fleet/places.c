// SPDX-License-Identifier: Apache-2.0
/* Devices are numbered as they are found, so a missing card shifts the names of those after it. */

#include "base/numbers.h"
#include "base/text.h"
#include "fleet/checks.h"

struct layout {
	const char *text; /* the fleet's */
	const struct fleet_node *node;
};

DEFINE_ORDER(fullest_first, struct layout,
             compare_u64(b->node->rails.count, a->node->rails.count) ?: strcmp(a->text, b->text))

/* One with the commonest names and addresses; of equals, with the most rails. */
static const struct fleet_node *find_model(struct fleet *fleet, const struct fleet_group *group)
{
	VEC(struct layout) layouts = { 0 };
	const struct fleet_node *model = NULL;
	size_t run = 0, longest = 0;

	for (const struct fleet_node *node = group->nodes; node < group->nodes + group->count;
	     node++) {
		char text[1024] = "";

		vec_each(rail, &node->rails)
			TEXT_APPEND(text, "%s %s ", rail->device,
			            rail->address ? rail->address : "");
		if (text[0])
			*vec_push(&layouts) = (struct layout){ fleet_text(fleet, text), node };
	}
	vec_sort(&layouts, fullest_first);
	vec_each(layout, &layouts) {
		run = run && layout->text == layout[-1].text ? run + 1 : 1;
		if (run > longest) {
			longest = run;
			model = layout->node;
		}
	}
	vec_free(&layouts);
	return model;
}

static const struct fleet_rail *counterpart(const struct fleet_node *node,
                                            const struct fleet_rail *rail)
{
	const struct fleet_rail *found = NULL;

	vec_each(other, &node->rails) {
		if (rail->address && other->address == rail->address && other->port == rail->port &&
		    (!found || other->device == rail->device))
			found = other;
	}
	return found;
}

/* Nodes whose buses are numbered differently can only be compared by name. */
static bool shares_bus(const struct fleet_node *node, const struct fleet_node *model)
{
	size_t shared = 0;

	vec_each(rail, &node->rails) {
		const struct fleet_rail *other = counterpart(model, rail);

		shared += other && other->settings[SETTING_BOARD] == rail->settings[SETTING_BOARD];
	}
	return 2 * shared > min_u64(node->rails.count, model->rails.count);
}

void fleet_find_places(struct fleet *fleet, struct fleet_group *group)
{
	const struct fleet_node *model = find_model(fleet, group);

	for (struct fleet_node *node = group->nodes; model && node < group->nodes + group->count;
	     node++) {
		const bool by_address = shares_bus(node, model);

		vec_each(rail, &node->rails) {
			const struct fleet_rail *other =
				by_address ? counterpart(model, rail) : rail;
			const bool name_is_taken =
				!other && rail->address &&
				vec_find(namesake, &model->rails, namesake->device == rail->device);

			rail->place = other           ? other->device
			              : name_is_taken ? rail->address
			                              : rail->device;
		}
		vec_each(rail, &model->rails) {
			if (by_address && !node->missing && !counterpart(node, rail))
				node->missing = rail->address;
		}
		if (node->missing)
			group->model = model;
	}
}
