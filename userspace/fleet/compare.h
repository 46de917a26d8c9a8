// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model/comparison.h"

/* Fills in the differences of its two nodes, for the caller to free. They borrow the nodes' text.
 */
void compare_nodes(struct comparison *comparison, const struct finding_options *options);
