// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model/fleet.h"
#include "view/text/style.h"

/* The verdict, the findings and a heat map for each job. A terminal gets long lists cut. */
void fleet_print_text(const struct fleet *fleet, const struct style *style, bool with_maps,
                      FILE *out);
/* One line. */
void fleet_print_json(const struct fleet *fleet, FILE *out);
