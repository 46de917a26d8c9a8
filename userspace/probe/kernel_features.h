// SPDX-License-Identifier: Apache-2.0
#pragma once

/* What this kernel can do, found from its types and never from its version. */

#include <stdbool.h>
#include <stdint.h>

struct btf;

struct kernel_features {
	/* Tracing programs may allocate map entries: "bpf: Add bpf_mem_alloc", Linux 6.1. */
	bool verifier_is_old; /* global functions take no pointers */
	bool maps_grow;
	/* Where a link's info counts a kprobe's misses; 0 before they were counted, Linux 6.7. */
	uint32_t kprobe_misses_offset;
};

/* Spares kernel_features() the parsing of the kernel's types, for a caller that has them. */
void kernel_features_learn(const struct btf *vmlinux);
const struct kernel_features *kernel_features(void);
