// SPDX-License-Identifier: Apache-2.0
#include "base/text.h"
#include "model/figure.h"
#include "store/codec.h"

enum {
	MAX_PLACES = 256 /* rows of a table, or items of an array */
};

/* A change is NULL where nothing has changed. */
typedef const struct tape_value *change;

static void add(void *integer, size_t size, uint64_t rise)
{
	switch (size) {
	case sizeof(uint8_t):
		*(uint8_t *)integer += (uint8_t)rise;
		break;
	case sizeof(uint16_t):
		*(uint16_t *)integer += (uint16_t)rise;
		break;
	case sizeof(uint32_t):
		*(uint32_t *)integer += (uint32_t)rise;
		break;
	default:
		*(uint64_t *)integer += rise;
	}
}

static bool read_number(void *integer, size_t size, change number, change siblings)
{
	if (tape_is(number, TAPE_STRING))
		number = tape_member(siblings, number->string);
	if (!tape_is(number, TAPE_INTEGER))
		return false;
	add(integer, size, number->integer);
	return true;
}

/* Text that a later version has more room for is cut short. */
static bool read_text(char *text, size_t size, change source)
{
	size_t length = 0;

	memset(text, 0, size);
	if (source->kind == TAPE_STRING)
		text_copy(text, size, source->string);
	if (source->kind != TAPE_ARRAY)
		return source->kind == TAPE_STRING;
	tape_each(byte, source) {
		if (byte->kind != TAPE_INTEGER || byte->integer > UINT8_MAX)
			return false;
		if (length < size - 1)
			text[length++] = (char)byte->integer;
	}
	return true;
}

/* From the top, since several low values may share the name of the last. */
static struct figure value_named(const struct codec_names *names, change source)
{
	struct figure nameless = FIGURE_UNKNOWN;

	for (unsigned int value = names->count; value--;) {
		const char *name = names->name(value);

		if (!name)
			nameless = figure_of(value);
		else if (source->kind == TAPE_STRING && text_equal(name, source->string))
			return figure_of(value);
	}
	return nameless;
}

static bool read_figure(struct figure *figure, change source)
{
	if (source->kind == TAPE_NULL) {
		*figure = FIGURE_UNKNOWN;
		return true;
	}
	figure->known = true;
	return read_number(&figure->value, sizeof(figure->value), source, NULL);
}

static bool read_scalar(const struct codec_field *field, void *value, change source,
                        change siblings)
{
	const bool is_name = source->kind == TAPE_NULL || source->kind == TAPE_STRING;

	switch (field->kind) {
	case CODEC_KIND_NUMBER:
		return read_number(value, field->size, source, siblings);
	case CODEC_KIND_BOOL:
		*(bool *)value = source->integer != 0;
		return source->kind == TAPE_BOOL;
	case CODEC_KIND_TEXT:
		return read_text(value, field->size, source);
	case CODEC_KIND_ENUM:
		memset(value, 0, field->size);
		add(value, field->size, value_named(field->names, source).value);
		return is_name;
	case CODEC_KIND_ENUM_FIGURE:
		*(struct figure *)value = value_named(field->names, source);
		return is_name;
	default:
		return read_figure(value, source);
	}
}

/* Most keys differ within a few letters, which is sooner than a call returns. */
static bool is_key(change member, const char *key)
{
	const char *own = member->key;

	for (; *own && *own == *key; own++)
		key++;
	return *own == *key;
}

static const char *key_at(const struct codec_schema *schema, const struct codec_names *names,
                          size_t place)
{
	return schema ? schema->fields[place].key : names->name((unsigned int)place);
}

/*
 * Gives each of `count` places its change, by the keys of `schema`, or of `names`, or else by
 * number. Keys are written in order, so each search starts where the last one ended.
 */
static bool sort_out(change given[static MAX_PLACES], size_t count, change changes,
                     const struct codec_schema *schema, const struct codec_names *names)
{
	size_t place = 0;

	if (count > MAX_PLACES || (changes && changes->kind != TAPE_OBJECT))
		return false;
	memset(given, 0, count * sizeof(change));
	if (!changes)
		return true;
	tape_each(member, changes) {
		uint64_t number;

		if (!schema && !names && text_to_u64(member->key, &number) && number < count)
			given[number] = member;
		for (size_t left = schema || names ? count : 0; left--; place++) {
			const char *key = key_at(schema, names, place = place < count ? place : 0);

			if (is_key(member, key)) {
				given[place++] = member;
				break;
			}
		}
	}
	return true;
}

/* Whether a copy of its bytes is a copy of it. NULL stands for a figure. */
static bool is_flat(const struct codec_schema *schema)
{
	for (size_t i = 0; schema && i < schema->field_count; i++) {
		const struct codec_field *field = &schema->fields[i];

		if (field->kind == CODEC_KIND_LIST || field->kind == CODEC_KIND_SKIPPED ||
		    (field->schema && !is_flat(field->schema)))
			return false;
	}
	return true;
}

static bool read_array(const struct codec_field *field, char *items, const char *before,
                       change changes, size_t *budget)
{
	const size_t size = codec_item_size(field), count = field->size / size;
	const bool is_copied = before == items || is_flat(field->schema);
	change given[MAX_PLACES];

	if (is_copied && before && before != items)
		before = memcpy(items, before, field->size);
	if (is_copied && !changes)
		return true;
	if (!sort_out(given, count, changes, NULL, field->names))
		return false;
	for (size_t place = 0; place < count; place++) {
		void *item = items + place * size;

		if (is_copied && !given[place])
			continue;
		if (field->schema ? !codec_read(field->schema, item,
		                                before ? before + place * size : NULL, given[place],
		                                budget)
		                  : !read_figure(item, given[place]))
			return false;
	}
	return true;
}

/* Sets `place` to that of the item's earlier self, or to `count` for a new item. */
static bool read_place(change changes, size_t expected, size_t count, uint64_t *place)
{
	change given = tape_member(changes, "@");

	*place = !given ? expected : given->kind == TAPE_INTEGER ? given->integer : count;
	return !given || given->kind == TAPE_NULL || *place < count;
}

static bool read_list(const struct codec_field *field, codec_list *list, const codec_list *earlier,
                      change changes, size_t *budget)
{
	const codec_list before = earlier ? *earlier : (codec_list){ 0 };
	const size_t size = field->schema->size;
	size_t expected = 0;

	if (changes && changes->kind != TAPE_ARRAY)
		return false;

	const size_t count = changes ? changes->count : before.count;
	change item = changes ? changes + 1 : NULL;

	if (count > field->limit || count * size > *budget)
		return false;
	*budget -= count * size;
	*list = (codec_list){ count ? must_calloc(count, size) : NULL, count, count };
	for (size_t i = 0; i < count; i++, item = item ? item + item->span : NULL) {
		uint64_t place;

		if (!read_place(item, expected, before.count, &place) ||
		    !codec_read(field->schema, list->items + i * size,
		                place < before.count ? before.items + place * size : NULL, item,
		                budget))
			return false;
		if (place < before.count)
			expected = place + 1;
	}
	return true;
}

static bool read_field(const struct codec_field *field, void *value, const void *before,
                       change given, change siblings, size_t *budget)
{
	switch (field->kind) {
	case CODEC_KIND_SKIPPED:
		return true;
	case CODEC_KIND_STRUCT:
		return codec_read(field->schema, value, before, given, budget);
	case CODEC_KIND_ARRAY:
		return read_array(field, value, before, given, budget);
	case CODEC_KIND_LIST:
		return read_list(field, value, before, given, budget);
	default:
		if (before && before != value)
			memcpy(value, before, field->size);
		return !given || read_scalar(field, value, given, siblings);
	}
}

bool codec_read(const struct codec_schema *schema, void *value, const void *before,
                const struct tape_value *changes, size_t *budget)
{
	/* One that is its own `before` is flat, and has been copied. */
	const bool is_copied = before && (before == value || is_flat(schema));
	change given[MAX_PLACES];

	if (is_copied && before != value)
		memcpy(value, before, schema->size);
	if (is_copied && !changes)
		return true;
	if (!sort_out(given, schema->field_count, changes, schema, NULL))
		return false;
	for (size_t i = 0; i < schema->field_count; i++) {
		const struct codec_field *field = &schema->fields[i];
		const char *earlier = is_copied ? value : before;

		if ((given[i] || !is_copied) &&
		    !read_field(field, (char *)value + field->offset,
		                earlier ? earlier + field->offset : NULL, given[i], changes,
		                budget))
			return false;
	}
	return !schema->is_valid || schema->is_valid(value);
}
