// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model/report.h"
#include "view/text/style.h"

/* Each adapter and port, as ibstat describes them, with their traffic in the window. */
void doctor_print_ports(const struct report *report, const struct style *style, FILE *out);
/* The findings, what could not be checked, and a last line that sums them up. */
void doctor_print_findings(const struct report *report, const struct style *style, FILE *out);

/* A heading, the evidence and the next step. `hostname` may be NULL. */
void doctor_print_finding(const struct finding *finding, const char *hostname,
                          const struct style *style, FILE *out);
