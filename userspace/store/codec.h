// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * Turns structs into JSON and back, by a table with one row for each member. A value is written
 * as its changes from an earlier one, or from nothing. docs/internals/format.md has the rules.
 *
 * A member's name is its key in recordings, so renaming one needs CODEC_ROW with the old key.
 */

#include <stddef.h>

#include "base/json_writer.h"
#include "store/json_tape.h"

struct codec_schema;

enum codec_kind {
	CODEC_KIND_NUMBER, /* an integer of any width */
	CODEC_KIND_BOOL,
	CODEC_KIND_TEXT, /* a terminated char array, of any bytes */
	CODEC_KIND_FIGURE,
	CODEC_KIND_ENUM,
	CODEC_KIND_ENUM_FIGURE, /* a figure that holds an enumerator */
	CODEC_KIND_STRUCT,
	CODEC_KIND_ARRAY, /* of fixed length */
	CODEC_KIND_LIST,  /* a VEC */
	CODEC_KIND_SKIPPED,
};

/* Names the values below `count`. One may be named NULL, and unknown names are read as that. */
struct codec_names {
	const char *(*name)(unsigned int value);
	unsigned int count;
};

struct codec_field {
	const char *key;
	enum codec_kind kind;
	size_t offset;
	size_t size;
	const struct codec_schema *schema; /* of a struct or of the items; NULL: they are figures */
	const struct codec_names *names;   /* of an enum, or of an array's places; NULL: numbered */
	size_t limit;                      /* a longer list is not read */
};

struct codec_schema {
	const char *type; /* the struct's tag, by which a test finds members that have no row */
	size_t size;
	const struct codec_field *fields;
	size_t field_count;
	size_t key_rows; /* the first so many say which item of a list it is; 0: its place does */
	/* Optional. A recording is untrusted: check whatever is later used as an index. */
	bool (*is_valid)(const void *value);
};

/* The rows describe `struct CODEC_TYPE`, which is defined before each table. */
#define CODEC_ROW(name, member, how, ...)                                                          \
	{                                                                                          \
		.key = name, .kind = CODEC_KIND_##how,                                             \
		.offset = offsetof(struct CODEC_TYPE, member),                                     \
		.size = sizeof(((struct CODEC_TYPE *)0)->member), __VA_ARGS__                      \
	}
#define CODEC_NUMBER(member)          CODEC_ROW(#member, member, NUMBER, )
#define CODEC_BOOL(member)            CODEC_ROW(#member, member, BOOL, )
#define CODEC_TEXT(member)            CODEC_ROW(#member, member, TEXT, )
#define CODEC_FIGURE(member)          CODEC_ROW(#member, member, FIGURE, )
#define CODEC_SKIPPED(member)         CODEC_ROW(#member, member, SKIPPED, )
#define CODEC_ENUM(member, by)        CODEC_ROW(#member, member, ENUM, .names = by)
#define CODEC_ENUM_FIGURE(member, by) CODEC_ROW(#member, member, ENUM_FIGURE, .names = by)
#define CODEC_STRUCT(member, of)      CODEC_ROW(#member, member, STRUCT, .schema = of)
#define CODEC_ARRAY(member, of, by)   CODEC_ROW(#member, member, ARRAY, .schema = of, .names = by)
#define CODEC_LIST(member, of, how_many)                                                           \
	CODEC_ROW(#member, member, LIST, .schema = of, .limit = how_many)

#define CODEC_TOTAL(member, key, unit, part) CODEC_ROW(key, member, NUMBER, ),

/* Defines TAG_schema from its rows. `linkage` is static or empty; `options` are in brackets. */
#define CODEC_UNWRAP(...) __VA_ARGS__
#define CODEC_SCHEMA(tag, linkage, options, ...)                                                   \
	static const struct codec_field tag##_fields[] = { __VA_ARGS__ };                          \
	linkage const struct codec_schema tag##_schema = { #tag, sizeof(struct tag), tag##_fields, \
		                                           .field_count =                          \
		                                                   ARRAY_SIZE(tag##_fields),       \
		                                           CODEC_UNWRAP options }

/* Defines TAG_names from a function that names the values of `enum TAG` below `how_many`. */
#define CODEC_NAMES(tag, function, how_many)                                                       \
	static const char *tag##_name_of(unsigned int value)                                       \
	{                                                                                          \
		return function((enum tag)value);                                                  \
	}                                                                                          \
	static const struct codec_names tag##_names = { tag##_name_of, how_many }

/* Any VEC, seen without its type. */
typedef VEC(char) __attribute__((may_alias)) codec_list;

/* The size of one item of an array or list. */
size_t codec_item_size(const struct codec_field *field);

/* Adds to the open object the members that differ from `before` (NULL: from nothing), if any. */
bool codec_write(struct json_writer *json, const struct codec_schema *schema, const void *value,
                 const void *before);

/*
 * Fills a zeroed `value` from `before` (or NULL) and `changes` (or NULL), taking the memory for
 * lists out of `budget`. After a failure too, the lists in `value` are the caller's to free.
 */
bool codec_read(const struct codec_schema *schema, void *value, const void *before,
                const struct tape_value *changes, size_t *budget);
