// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Many nodes' reports, cut down to what is compared. Equal text in a fleet has one address. */

#include "model/report.h"
#include "model/site.h"

/* What should be the same on every node of a job. */
enum setting {
	SETTING_BOARD, /* these two come first, since they explain others */
	SETTING_LINK_LAYER,
	SETTING_MTU,
	SETTING_FIRMWARE,
	SETTING_RATE,
	SETTING_PCIE_LINK,
	SETTING_GID_LAYOUT,
	SETTING_PKEY,
	SETTING_IOMMU,
	SETTING_SUBNET_MANAGER,
	SETTING_COUNT
};

/* Over a rail's reports. In the place of receives, which are never timed, stand its send rings. */
struct rail_sums {
	double latency_ns[OP_COUNT];
	double timed[OP_COUNT];
	double rises[HEALTH_CLASS_COUNT];
	uint32_t knows; /* a bit for each class */
};

struct fleet_rail {
	const char *device;
	const char *address; /* on the PCI bus, or NULL */
	const char *place;   /* the name that the card there has on most nodes */
	uint32_t port;
	uint32_t network; /* within the node, peers have the same */
	enum port_state state;
	bool may_be_spare; /* a virtual function whose parent is out of view */
	uint64_t link_rate;
	double floor;
	const char *settings[SETTING_COUNT]; /* NULL: unknown */
	uint32_t odd_settings;               /* a bit for each that differs from the other nodes' */
	double bytes[DIRECTION_COUNT];
	double seconds; /* that those cover; 0: its traffic is unknown */
	struct rail_sums sums;

	enum lag lag; /* only one that is worth a warning */
	size_t column;
	struct fleet_node *node; /* while the nodes are compared */
};

enum node_status {
	NODE_OK,
	NODE_INCOMPLETE, /* a report of its was cut short or damaged */
	NODE_FAILED
};

struct fleet_node {
	const char *name;
	const char *hostname; /* as its report says; NULL without one */
	const char *label;    /* of its lines, or NULL */
	const char *source;   /* the file */
	const char *job;      /* or NULL */
	enum node_status status;
	const char *problem; /* unless it is OK */
	uint32_t report_count;
	uint32_t adapter_count;
	const char *missing; /* the PCI address of a card that it lacks, or NULL */
	double seconds;
	VEC(struct fleet_rail) rails; /* in natural order */
	finding_list findings;
	struct site site; /* its last report, for the rules about synchronous jobs */

	enum lag lag;       /* of the whole node */
	unsigned int alarm; /* 0 without a finding, else one more than the worst severity */
};

/* One rail's place, across the nodes of a job. */
struct fleet_column {
	const char *device;
	uint32_t port;
	VEC(struct fleet_rail *) rails;
	size_t active;
	size_t busy;
	double usual;
};

/* The nodes of one job, or those without any. */
struct fleet_group {
	const char *job;
	struct fleet_node *nodes; /* a part of the fleet's, outliers first */
	size_t count;
	const struct fleet_node *model;   /* while they are compared: one whose cards others lack */
	VEC(struct fleet_column) columns; /* in natural order */
};

enum verdict_kind {
	VERDICT_UNKNOWN,
	VERDICT_ALIKE,
	VERDICT_RAIL,
	VERDICT_NODE,
	VERDICT_PLANE,
	VERDICT_SCATTERED,
	VERDICT_RANK,
	VERDICT_LINK
};

struct verdict {
	enum verdict_kind kind;
	const char *node;   /* or NULL */
	const char *device; /* or NULL */
	uint32_t port;
	struct figure rank;
	bool is_tentative; /* it rests on a remark, and gives way to any fault */
	char message[512];
};

/* A finding of one of the nodes. */
struct fleet_finding {
	const struct fleet_node *node;
	const struct finding *finding;
};

/* Start one as { .options = &options }. */
struct fleet {
	const struct report_options *options;
	struct fleet_text *texts;
	VEC(struct fleet_node) nodes;

	/* Set by fleet_judge(). */
	VEC(struct fleet_group) groups;
	VEC(struct fleet_finding) findings; /* worst first */
	struct verdict verdict;
};

/* The fleet's own copy; NULL for NULL and for the empty string. */
const char *fleet_text(struct fleet *fleet, const char *text);
void fleet_free(struct fleet *fleet);

/* Bytes per second in the busier direction; negative when unknown. */
double fleet_rail_rate(const struct fleet_rail *rail);
const char *node_status_name(enum node_status status);
const char *verdict_name(enum verdict_kind kind);
