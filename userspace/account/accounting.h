// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Folds observations into totals: unwraps PSNs, estimates, and remembers what has gone. */

#include "model/snapshot.h"

struct accounting_options {
	bool lists_qps;
	bool watches_every_port;
};

struct accounting;

struct accounting *accounting_new(const struct accounting_options *options);
/* May reorder the observation's lists. The caller releases the snapshot. */
struct snapshot *accounting_fold(struct accounting *accounting, struct observation *observation);
void accounting_free(struct accounting *accounting);
