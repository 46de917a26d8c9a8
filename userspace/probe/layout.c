// SPDX-License-Identifier: Apache-2.0
#include "probe/layout.h"

#include <fcntl.h>
#include <string.h>

#include <bpf/btf.h>

#include "base/file.h"
#include "base/text.h"
#include "probe/force.h"

enum {
	FORCED_SHIFT = 8,
	MAX_NESTING = 16,
};

#define FIELD_ROW(id, type, path) { #type, #path, #type "." #path },
static const struct {
	const char *type;
	const char *path;
	const char *name;
} fields[FIELD_COUNT] = { KERNEL_FIELDS(FIELD_ROW) MODULE_FIELDS(FIELD_ROW) };

/* libbpf searches the base too, and first: that is the very copy which may differ. */
static int find_own(const struct btf *btf, const char *name, int kind)
{
	const struct btf *base = btf__base_btf(btf);
	const uint32_t end = btf__type_cnt(btf);

	for (uint32_t id = base ? btf__type_cnt(base) : 1; id < end; id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_kind(type) == kind &&
		    text_equal(btf__name_by_offset(btf, type->name_off), name))
			return (int)id;
	}
	return -1;
}

/* Looks inside anonymous members too. Replaces `*type_id` with the member's type. */
static int32_t member_offset(const struct btf *btf, int *type_id, const char *name, int depth)
{
	const int id = *type_id > 0 ? btf__resolve_type(btf, (uint32_t)*type_id) : -1;
	const struct btf_type *type = id > 0 ? btf__type_by_id(btf, (uint32_t)id) : NULL;

	if (!type || !btf_is_composite(type) || depth > MAX_NESTING)
		return -1;
	for (uint32_t i = 0; i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		const char *own_name = btf__name_by_offset(btf, member->name_off);
		int inner = (int)member->type;
		int32_t within = text_equal(own_name, name) ? 0 : -1;

		if (!own_name[0])
			within = member_offset(btf, &inner, name, depth + 1);
		if (within >= 0 && !btf_member_bitfield_size(type, i)) {
			*type_id = inner;
			return (int32_t)(btf_member_bit_offset(type, i) / 8) + within;
		}
	}
	return -1;
}

int32_t layout_offset(const struct btf *btf, int struct_id, const char *path)
{
	int32_t offset = 0;

	while (*path) {
		const size_t length = strcspn(path, ".");
		char name[64];

		TEXT_FORMAT(name, "%.*s", (int)length, path);

		const int32_t step = member_offset(btf, &struct_id, name, 0);

		if (step < 0)
			return NOT_OVERRIDDEN;
		offset += step;
		path += length + (path[length] == '.');
	}
	return offset;
}

void layout_clear(struct layout *layout)
{
	for (size_t field = 0; field < FIELD_COUNT; field++)
		layout->offsets[field] = NOT_OVERRIDDEN;
	layout->completion_size = NOT_OVERRIDDEN;
}

void layout_override(struct layout *layout, const struct btf *btf)
{
	const int completion = find_own(btf, "ib_wc", BTF_KIND_STRUCT);
	int id = -1;

	for (size_t field = 0; field < FIELD_COUNT; field++) {
		if (!field || !text_equal(fields[field].type, fields[field - 1].type))
			id = find_own(btf, fields[field].type, BTF_KIND_STRUCT);
		if (id > 0)
			layout->offsets[field] = layout_offset(btf, id, fields[field].path);
	}
	if (completion > 0)
		layout->completion_size = (int)btf__type_by_id(btf, (uint32_t)completion)->size;
}

bool layout_has_objects(const struct layout *layout)
{
#define IS_KNOWN(id, type, path) &&layout->offsets[FIELD_##id] != NOT_OVERRIDDEN
	return true OBJECT_FIELDS(IS_KNOWN);
}

const char *layout_field_name(enum field field)
{
	return fields[field].name;
}

bool layout_needs_survey(void)
{
	return (is_forced("no-module-btf") || !file_exists(AT_FDCWD, BTF_DIRECTORY "/ib_core")) &&
	       file_exists(AT_FDCWD, "/sys/module/ib_core/initstate") &&
	       file_exists(AT_FDCWD, BTF_DIRECTORY "/vmlinux") && !is_forced("no-survey");
}

int layout_forced_shift(enum field field)
{
	char fallback[96];

	TEXT_FORMAT(fallback, "wrong=%s", fields[field].name);
	return is_forced(fallback) ? FORCED_SHIFT : 0;
}

void layout_force_wrong(struct layout *layout, const struct btf *vmlinux)
{
	for (enum field field = 0; field < FIELD_COUNT; field++) {
		int *offset = &layout->offsets[field];

		if (!layout_forced_shift(field))
			continue;
		if (*offset == NOT_OVERRIDDEN)
			*offset = layout_offset(
				vmlinux, find_own(vmlinux, fields[field].type, BTF_KIND_STRUCT),
				fields[field].path);
		if (*offset != NOT_OVERRIDDEN)
			*offset += FORCED_SHIFT;
	}
}

int layout_function(const struct btf *btf, const char *name)
{
	return find_own(btf, name, BTF_KIND_FUNC);
}

int layout_argument_count(const struct btf *btf, int function_id)
{
	return btf_vlen(btf__type_by_id(btf, btf__type_by_id(btf, (uint32_t)function_id)->type));
}
