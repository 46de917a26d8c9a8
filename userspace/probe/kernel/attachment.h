// SPDX-License-Identifier: Apache-2.0
#pragma once

/* One module's hooks, loaded and attached by one method. */

#include "probe/kernel/fentry.h"
#include "probe/kernel/hook_table.h"
#include "probe/kernel/maps.h"

/* What the module's types told, kept so that they can be freed before libbpf parses its own. */
struct attach_plan {
	struct hook_config config;
	bool has_types;
	bool wanted[HOOKS_PER_SET];
	struct kernel_function functions[HOOKS_PER_SET];
};

struct miss_counts {
	uint64_t all;
	uint64_t posts;
	uint64_t returns;
	uint64_t data_path; /* of posts and polls */
	bool uncountable;   /* this kernel does not count a kprobe's */
};

struct attached_program {
	struct bpf_program *program;
	struct bpf_link *link;
};

struct attachment {
	const struct hook_set *set;
	enum attach_method method;
	struct bpf_object *object; /* NULL when nothing is attached */
	struct attached_program entries[HOOKS_PER_SET];
	struct attached_program returns[HOOKS_PER_SET];
	struct bpf_link *iterator;   /* of the one set that has one */
	const char *failed_function; /* the one that stopped it, or one that events go without */
};

/* 0, or a negative errno with nothing left attached. */
int attachment_open(struct attachment *attachment, const struct hook_set *set,
                    const struct attach_plan *plan, enum attach_method method,
                    struct kernel_maps *maps);
void attachment_add_misses(const struct attachment *attachment, struct miss_counts *misses);
void attachment_close(struct attachment *attachment);
