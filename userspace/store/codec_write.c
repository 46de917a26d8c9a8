// SPDX-License-Identifier: Apache-2.0
#include "base/text.h"
#include "model/figure.h"
#include "store/codec.h"

/* Below this, two equal changes are likely to be chance, and the digits are as short. */
#define SMALLEST_SHARED_CHANGE 1000

/* The number written last in an object. The next often changes by as much, and can say so. */
struct last_number {
	const char *key;
	uint64_t change;
};

/* What is written can be taken back, which saves comparing values before writing them. */
struct mark {
	size_t length;
	bool needs_comma;
};

static struct mark mark_of(const struct json_writer *json)
{
	return (struct mark){ json->length, json->needs_comma };
}

static bool keep_if(bool changed, struct json_writer *json, struct mark mark)
{
	if (!changed) {
		json->length = mark.length;
		json->needs_comma = mark.needs_comma;
	}
	return changed;
}

size_t codec_item_size(const struct codec_field *field)
{
	return field->schema ? field->schema->size : sizeof(struct figure);
}

static void put_change(struct json_writer *json, const char *key, uint64_t value, uint64_t before)
{
	if (value >= before)
		json_put_u64(json, key, value - before);
	else
		json_put_i64(json, key, (int64_t)(value - before));
}

static bool write_number(struct json_writer *json, const char *key, uint64_t value, uint64_t before,
                         struct last_number *last)
{
	const uint64_t change = value - before;

	if (!change)
		return false;
	if (before && change == last->change && change >= SMALLEST_SHARED_CHANGE) {
		json_put_string(json, key, last->key);
	} else {
		put_change(json, key, value, before);
		*last = (struct last_number){ key, change };
	}
	return true;
}

static bool is_utf8(const char *text)
{
	uint32_t code_point;

	for (size_t length; (length = utf8_decode(text, &code_point));)
		text += length;
	return !*text;
}

static bool write_text(struct json_writer *json, const char *key, const char *text,
                       const char *before)
{
	if (text_equal(text, before ? before : ""))
		return false;
	if (is_utf8(text)) {
		json_put_string(json, key, text);
		return true;
	}
	json_begin_array(json, key);
	for (; *text; text++)
		json_put_u64(json, NULL, (unsigned char)*text);
	json_end_array(json);
	return true;
}

static bool write_figure(struct json_writer *json, const char *key, const struct codec_names *names,
                         const struct figure *figure, const struct figure *before)
{
	const struct figure old = before && before->known ? *before : FIGURE_UNKNOWN;

	if (figure->known == old.known && (!figure->known || figure->value == old.value))
		return false;
	if (!figure->known || (names && figure->value >= names->count))
		json_put_null(json, key);
	else if (names)
		json_put_text(json, key, names->name((unsigned int)figure->value));
	else
		put_change(json, key, figure->value, old.value);
	return true;
}

static bool write_object(struct json_writer *json, const char *key,
                         const struct codec_schema *schema, const void *value, const void *before)
{
	json_begin_object(json, key);

	const bool changed = codec_write(json, schema, value, before);

	json_end_object(json);
	return changed;
}

static bool write_item(struct json_writer *json, const char *key, const struct codec_field *field,
                       const void *value, const void *before)
{
	const struct mark mark = mark_of(json);

	if (!field->schema)
		return write_figure(json, key, NULL, value, before);
	return keep_if(write_object(json, key, field->schema, value, before), json, mark);
}

static bool is_zeroed(const char *bytes, size_t size)
{
	return !bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static bool write_array(struct json_writer *json, const struct codec_field *field,
                        const char *items, const char *before)
{
	const size_t size = codec_item_size(field);
	const struct mark mark = mark_of(json);
	bool changed = false;

	json_begin_object(json, field->key);
	for (unsigned int place = 0; place < field->size / size; place++) {
		const char *item = items + place * size;
		char number[12];

		if (is_zeroed(item, size) && (!before || is_zeroed(before + place * size, size)))
			continue;
		if (!field->names)
			TEXT_FORMAT(number, "%u", place);
		changed |= write_item(json, field->names ? field->names->name(place) : number,
		                      field, item, before ? before + place * size : NULL);
	}
	json_end_object(json);
	return keep_if(changed, json, mark);
}

static bool is_same(const struct codec_schema *schema, const char *a, const char *b)
{
	for (const struct codec_field *key = schema->fields;
	     key < schema->fields + schema->key_rows; key++) {
		if (key->kind == CODEC_KIND_TEXT
		            ? !text_equal(a + key->offset, b + key->offset)
		            : memcmp(a + key->offset, b + key->offset, key->size) != 0)
			return false;
	}
	return true;
}

/* The place in `before` of the item's earlier self, or its length. Order mostly holds. */
static size_t find_earlier(const struct codec_schema *schema, const void *item,
                           const codec_list *before, size_t expected)
{
	if (!schema->key_rows)
		return expected < before->count ? expected : before->count;
	for (size_t i = 0; i < before->count; i++) {
		const size_t place = (expected + i) % before->count;

		if (is_same(schema, item, before->items + place * schema->size))
			return place;
	}
	return before->count;
}

static bool write_list(struct json_writer *json, const struct codec_field *field,
                       const codec_list *list, const codec_list *earlier)
{
	const codec_list before = earlier ? *earlier : (codec_list){ 0 };
	const struct codec_schema *schema = field->schema;
	const struct mark mark = mark_of(json);
	bool changed = list->count != before.count;
	size_t expected = 0;

	json_begin_array(json, field->key);
	for (size_t i = 0; i < list->count; i++) {
		const char *item = list->items + i * schema->size;
		const size_t place = find_earlier(schema, item, &before, expected);
		const bool is_new = place == before.count;

		json_begin_object(json, NULL);
		if (is_new && expected < before.count)
			json_put_null(json, "@");
		else if (!is_new && place != expected)
			json_put_u64(json, "@", place);
		changed |= is_new || place != expected;
		changed |= codec_write(json, schema, item,
		                       is_new ? NULL : before.items + place * schema->size);
		json_end_object(json);
		if (!is_new)
			expected = place + 1;
	}
	json_end_array(json);
	return keep_if(changed, json, mark);
}

static uint64_t load(const void *integer, size_t size)
{
	if (!integer)
		return 0;
	switch (size) {
	case sizeof(uint8_t):
		return *(const uint8_t *)integer;
	case sizeof(uint16_t):
		return *(const uint16_t *)integer;
	case sizeof(uint32_t):
		return *(const uint32_t *)integer;
	default:
		return *(const uint64_t *)integer;
	}
}

static bool write_field(struct json_writer *json, const struct codec_field *field,
                        const void *value, const void *before, struct last_number *last)
{
	const size_t size = field->size;

	switch (field->kind) {
	case CODEC_KIND_NUMBER:
		return write_number(json, field->key, load(value, size), load(before, size), last);
	case CODEC_KIND_BOOL:
		if (load(value, size) == load(before, size))
			return false;
		json_put_bool(json, field->key, load(value, size));
		return true;
	case CODEC_KIND_TEXT:
		return write_text(json, field->key, value, before);
	case CODEC_KIND_FIGURE:
	case CODEC_KIND_ENUM_FIGURE:
		return write_figure(json, field->key, field->names, value, before);
	case CODEC_KIND_ENUM:
		if (before && load(value, size) == load(before, size))
			return false;
		json_put_text(json, field->key,
		              field->names->name((unsigned int)load(value, size)));
		return true;
	case CODEC_KIND_STRUCT:
		return write_item(json, field->key, field, value, before);
	case CODEC_KIND_ARRAY:
		return write_array(json, field, value, before);
	case CODEC_KIND_LIST:
		return write_list(json, field, value, before);
	case CODEC_KIND_SKIPPED:
		break;
	}
	return false;
}

bool codec_write(struct json_writer *json, const struct codec_schema *schema, const void *value,
                 const void *before)
{
	struct last_number last = { 0 };
	bool changed = false;

	for (size_t i = 0; i < schema->field_count; i++) {
		const struct codec_field *field = &schema->fields[i];

		changed |= write_field(json, field, (const char *)value + field->offset,
		                       before ? (const char *)before + field->offset : NULL, &last);
	}
	return changed;
}
