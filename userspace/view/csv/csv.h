// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Rows as RFC 4180 has them. Figures are plain numbers, and what is unknown is an empty cell. */

#include <stdio.h>

#include "model/job_summary.h"

/* Start one as { .out = out }. */
struct csv {
	FILE *out;
	bool has_titles;
	bool is_in_row;
};

/* Prints the first row, once. */
void csv_titles(struct csv *csv, const char *titles);
/* Text that a spreadsheet would take for a formula gets a ' before it. NULL is empty. */
void csv_text(struct csv *csv, const char *text);
void csv_figure(struct csv *csv, struct figure figure);
void csv_nonzero(struct csv *csv, uint64_t value);
void csv_real(struct csv *csv, double value);
void csv_time(struct csv *csv, uint64_t wall_ns);
/* The cells that CSV_PAYLOAD names. */
void csv_payload(struct csv *csv, const struct rail *rails, size_t count);
#define CSV_PAYLOAD                                                                                \
	"tx_bytes,tx_estimated_bytes,tx_bytes_min,tx_bytes_max,"                                   \
	"rx_bytes,rx_estimated_bytes,rx_bytes_min,rx_bytes_max"
void csv_end_row(struct csv *csv);
