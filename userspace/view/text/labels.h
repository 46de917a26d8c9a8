// SPDX-License-Identifier: Apache-2.0
#pragma once

/* How the views name things, and how they print an amount of traffic. */

#include "model/format.h"
#include "model/report.h"
#include "view/text/page.h"

const char *direction_label(enum direction direction);
enum tone direction_tone(enum direction direction);

/* "mlx5_0"; "mlx4_0/2" on a device with more ports; "mlx5_0@POD" for one inside a pod. */
struct label port_label(const char *device, uint32_t number, const char *pod);
struct label rail_label(const struct report *report, const struct rail *rail);
struct label row_label(const struct report *report, const struct port_report *row);
/* "python3[4242]", "nvme_rdma", "job 81234". */
struct label consumer_label(const struct consumer *consumer);
/* "alice job 81234 rank 3", "kernel", "8 processes". */
struct label consumer_details(const struct consumer *consumer);
/* Adds "python3[4242], ucx[4250]": at most a few, and how many more there are. */
void line_add_holders(struct line *line, const holder_list *holders);

/* How the bytes of a window are shown. */
struct scale {
	double seconds; /* 0: as sizes, not as rates */
	bool bits;
	bool terse; /* "14.1G", with the unit left to a heading */
};

struct label scale_amount(const struct scale *scale, double bytes);
struct label scale_rate(const struct scale *scale, double bytes_per_second);
/* "B/s", "b/s" or "B". */
const char *scale_unit(const struct scale *scale);
/* With "~" before an estimate, and "<" before an upper bound. */
struct label scale_flow(const struct scale *scale, const struct flow *flow);
enum flow_mark {
	MARK_NONE,
	MARK_ESTIMATE,
	MARK_WIDE, /* its bounds are more than a quarter of it apart */
	MARK_AT_MOST,
	MARK_COUNT
};

enum flow_mark flow_mark_of(const struct flow *flow);
const char *flow_mark_text(enum flow_mark mark);
/* The figure that goes with its mark. */
uint64_t flow_shown_bytes(const struct flow *flow);
/* The age of the oldest outstanding request. */
struct label label_oldest(struct figure age_ns);
