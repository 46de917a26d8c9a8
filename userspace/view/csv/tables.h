// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The views' tables. Columns have the names of their JSON fields, and are only ever added last. */

#include "view/csv/csv.h"

typedef void csv_table(struct csv *csv, const struct report *report);
csv_table csv_ports, csv_procs, csv_latency, csv_ledger;
