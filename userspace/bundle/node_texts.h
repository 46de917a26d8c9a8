// SPDX-License-Identifier: Apache-2.0
#pragma once

/* What a vendor asks for first, as plain text. */

#include <stdio.h>

#include "model/snapshot.h"

/* Of the kernel and the libraries here, and of the snapshot's adapters. */
void print_versions(const struct snapshot *snapshot, FILE *out);
/* The lines of this kernel's log that are about RDMA. */
void print_kernel_log(FILE *out);
/* The PCI tree down to each adapter and GPU. */
void print_topology(const struct snapshot *snapshot, FILE *out);
