// SPDX-License-Identifier: Apache-2.0
#pragma once

/* QPs that are connected within one port, whose packets its counters may never see. */

#include "account/port_account.h"

enum loopback {
	LOOPBACK_UNCOUNTED, /* the port's packets leave no room for it */
	LOOPBACK_COUNTED,
	LOOPBACK_UNCLEAR, /* beside unlisted traffic it may as well be traffic with a twin node */
};

/* Marks the measured QPs that loop back, and says whether the port has counted their packets. */
enum loopback loopback_judge(struct port_account *port);
