// SPDX-License-Identifier: Apache-2.0
#include "fleet/checks.h"

#include "base/text.h"

struct finding *node_add_finding(struct fleet_node *node, const char *id, enum severity severity,
                                 const struct fleet_rail *rail)
{
	finding_list *findings = &node->findings;

	/* Most nodes have one or none; room to grow would cost more than all their rails. */
	findings->capacity = findings->count + 1;
	findings->items = must_resize(findings->items, findings->capacity, sizeof(struct finding));

	struct finding *finding = finding_add(findings, id, severity, NULL);

	if (rail) {
		TEXT_COPY(finding->device, rail->device);
		finding->port = rail->port;
	}
	return finding;
}

bool node_warns_of(const struct fleet_node *node, const char *id, const struct fleet_rail *rail)
{
	return vec_find(finding, &node->findings,
	                finding->severity > SEVERITY_INFO && !finding->until_ns &&
	                        finding->port == rail->port && text_equal(finding->id, id) &&
	                        text_equal(finding->device, rail->device));
}
