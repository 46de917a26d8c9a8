// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * Loads fentry and fexit programs whose targets are known by id. To find one by name, libbpf 1.1
 * parses the types of every module and searches the kernel's anew for each: most of the start-up.
 */

#include <stddef.h>
#include <stdint.h>

struct bpf_object;
struct bpf_program;

struct kernel_function {
	const char *module; /* NULL for the kernel itself */
	uint32_t id;        /* in its types; 0 when none have the function */
};

struct fentry_target {
	const struct bpf_program *program;
	struct kernel_function function;
};

/* Before an object with such programs is opened, and before any other thread uses libbpf. */
void fentry_register_sections(void);
/* 0 or a negative errno. */
int fentry_load(struct bpf_object *object, const struct fentry_target *targets, size_t count);
