// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The steps of fleet_judge(). docs/reference/findings.md gives the rules. */

#include "diagnose/lag.h"
#include "model/fleet.h"

/* `rail` is NULL for a finding about the whole node. */
struct finding *node_add_finding(struct fleet_node *node, const char *id, enum severity severity,
                                 const struct fleet_rail *rail);
/* Whether the node has a warning or worse of that id on that rail, which has not ended. */
bool node_warns_of(const struct fleet_node *node, const char *id, const struct fleet_rail *rail);

/* Gives each rail of the nodes its place, and notes the cards that a node lacks. */
void fleet_find_places(struct fleet *fleet, struct fleet_group *group);
void fleet_check_traffic(const struct fleet *fleet, struct fleet_group *group);
/* Gives the verdict, if it finds what a job waits for. */
void fleet_check_sync(struct fleet *fleet);
void fleet_check_counters(const struct fleet_group *group);
void fleet_check_drift(struct fleet_group *group);
void fleet_reach_verdict(struct fleet *fleet);
const char *setting_name(enum setting setting);
