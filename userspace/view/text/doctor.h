// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model/report.h"
#include "view/text/style.h"

/* What could not be checked; then each adapter and port as ibstat describes them, with traffic. */
void doctor_print_ports(const struct report *report, const struct style *style, FILE *out);
/* A line that sums the findings up, and then each. */
void doctor_print_findings(const struct report *report, const struct style *style, FILE *out);

/* A heading, the evidence and the next step. `hostname` may be NULL. `start_ns` is the start of the
 * report on the wall clock, or 0. */
void doctor_print_finding(const struct finding *finding, const char *hostname, uint64_t start_ns,
                          const struct style *style, FILE *out);
/* Each that is not folded into another, after an empty line. */
void doctor_print_list(const finding_list *findings, uint64_t start_ns, const struct style *style,
                       FILE *out);
