/* SPDX-License-Identifier: Apache-2.0 */
#pragma once

#include "model/report.h"

/* What a bond's member did in a report's window, or between its last two readings. */
struct member_change {
	struct figure bytes_per_second[DIRECTION_COUNT];
	uint64_t failures;
};

struct member_change member_change(const struct report *report, const struct port_report *row,
                                   const struct bond_member *member);
