// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model/fleet.h"
#include "view/text/style.h"

/* A heat map for each job, the findings and the verdict. A terminal gets long lists cut. */
void fleet_print_text(const struct fleet *fleet, const struct style *style, FILE *out);
/* One line. */
void fleet_print_json(const struct fleet *fleet, FILE *out);
