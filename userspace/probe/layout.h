// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Finds offsets and functions in BTF. */

#include <stdbool.h>
#include <stdint.h>

#include "fields.h"

#define BTF_DIRECTORY "/sys/kernel/btf"

struct btf;

struct surveyed_layout {
	uint32_t edition; /* 0 until there has been a survey */
	struct layout layout;
	char gap[128]; /* why mlx5's objects cannot be walked by it */
};

/* Of a path such as "res.task" in a struct; negative when there is no such struct or field. */
int32_t layout_offset(const struct btf *btf, int struct_id, const char *path);

void layout_clear(struct layout *layout);
/* Overrides the fields of each struct that these types define themselves, not their base. */
void layout_override(struct layout *layout, const struct btf *btf);
bool layout_has_objects(const struct layout *layout);
const char *layout_field_name(enum field field);
/* Whether ib_core is a module without BTF, on a kernel that has its own. */
bool layout_needs_survey(void);
/* How far IBTRACE_FORCE moves a field: 0 unless it calls it wrong. */
int layout_forced_shift(enum field field);
/* Moves each field that IBTRACE_FORCE calls wrong, as a differently built module would. */
void layout_force_wrong(struct layout *layout, const struct btf *vmlinux);

/* The id of a function among these types' own; negative when there is none. */
int layout_function(const struct btf *btf, const char *name);
int layout_argument_count(const struct btf *btf, int function_id);
