// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stdio.h>

#include "model/report.h"
#include "view/json/parts.h"

/* One line. */
void json_report_print(const struct report *report, FILE *out);
