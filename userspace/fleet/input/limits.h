// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Input past any of these is refused. docs/reference/fleet.md states them. */
enum {
	FLEET_MOST_INPUT_MIB = 2048, /* of one file */
	FLEET_MOST_REPORT_MIB = 16,  /* and of a line */
	FLEET_MOST_KEPT_KIB = 1024,  /* the part of a report that fleet reads */
	FLEET_MOST_ITEMS = 32768,    /* objects and lists in that part */
	FLEET_MOST_DEPTH = 32,
	FLEET_MOST_PORTS = 1024,
	FLEET_MOST_NODES = 65536,
};
