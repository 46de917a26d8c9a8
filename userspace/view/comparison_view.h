// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model/comparison.h"
#include "view/text/style.h"

void comparison_print_text(const struct comparison *comparison, const struct style *style,
                           FILE *out);
void comparison_print_json(const struct comparison *comparison, FILE *out);
void comparison_print_csv(const struct comparison *comparison, FILE *out);
