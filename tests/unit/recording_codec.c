// SPDX-License-Identifier: Apache-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "model/host.h"
#include "store/line.h"
#include "store/schemas.h"
#include "store/snapshot_codec.h"
#include "support/recordings.h"

static Dwarf_Die find_struct(Dwarf *program, const char *tag)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	while (dwarf_get_units(program, unit, &unit, NULL, NULL, &die, NULL) == 0) {
		for (int end = dwarf_child(&die, &die); !end; end = dwarf_siblingof(&die, &die)) {
			if (dwarf_tag(&die) == DW_TAG_structure_type && dwarf_haschildren(&die) &&
			    dwarf_diename(&die) && text_equal(dwarf_diename(&die), tag))
				return die;
		}
	}
	fail_msg("this program has no debug information on struct %s", tag);
	return die;
}

static bool has_row(const struct codec_schema *schema, Dwarf_Die *member)
{
	Dwarf_Attribute location;
	Dwarf_Word offset = SIZE_MAX;

	dwarf_formudata(dwarf_attr(member, DW_AT_data_member_location, &location), &offset);
	for (size_t i = 0; i < schema->field_count; i++) {
		if (schema->fields[i].offset == offset)
			return true;
	}
	return false;
}

static void assert_rows_cover_struct(Dwarf *program, const struct codec_schema *schema)
{
	Dwarf_Die die = find_struct(program, schema->type);

	for (int end = dwarf_child(&die, &die); !end; end = dwarf_siblingof(&die, &die)) {
		if (dwarf_tag(&die) == DW_TAG_member && !has_row(schema, &die))
			fail_msg("recordings would lose %s.%s: add its row to %s_fields in "
			         "userspace/store/",
			         schema->type, dwarf_diename(&die), schema->type);
	}
	for (size_t i = 0; i < schema->field_count; i++) {
		if (schema->fields[i].schema)
			assert_rows_cover_struct(program, schema->fields[i].schema);
	}
}

/* The compiler's own list of members, since sizes would miss one that fits in padding. */
static void every_member_has_a_row(void **state)
{
	const int file = open("/proc/self/exe", O_RDONLY);
	Dwarf *program = dwarf_begin(file, DWARF_C_READ);

	(void)state;
	assert_non_null(program);
	assert_rows_cover_struct(program, &snapshot_schema);
	assert_rows_cover_struct(program, &event_schema);
	assert_rows_cover_struct(program, &host_facts_schema);
	assert_rows_cover_struct(program, &recording_header_schema);
	dwarf_end(program);
	close(file);
}

static bool size_suits_kind(const struct codec_field *field)
{
	switch (field->kind) {
	case CODEC_KIND_NUMBER:
	case CODEC_KIND_ENUM:
		return field->size <= sizeof(uint64_t) && !(field->size & (field->size - 1));
	case CODEC_KIND_BOOL:
		return field->size == sizeof(bool);
	case CODEC_KIND_FIGURE:
	case CODEC_KIND_ENUM_FIGURE:
		return field->size == sizeof(struct figure);
	case CODEC_KIND_STRUCT:
		return field->size == field->schema->size;
	case CODEC_KIND_ARRAY:
		return field->names ? field->size == field->names->count * codec_item_size(field)
		                    : field->size % codec_item_size(field) == 0;
	case CODEC_KIND_LIST:
		return field->size == sizeof(codec_list) && field->limit;
	default:
		return true;
	}
}

static void assert_rows_suit_members(const struct codec_schema *schema)
{
	for (size_t i = 0; i < schema->field_count; i++) {
		const struct codec_field *field = &schema->fields[i];

		if (!size_suits_kind(field))
			fail_msg("the row of %s.%s is of the wrong kind", schema->type, field->key);
		if (field->schema)
			assert_rows_suit_members(field->schema);
	}
}

static void every_row_suits_its_member(void **state)
{
	(void)state;
	assert_rows_suit_members(&snapshot_schema);
	assert_rows_suit_members(&event_schema);
	assert_rows_suit_members(&host_facts_schema);
}

static struct json_tape tape;

static const struct tape_value *written(const struct snapshot *snapshot,
                                        const struct snapshot *before)
{
	struct json_writer json = { 0 };

	json_begin_object(&json, NULL);
	snapshot_write(&json, snapshot, before);
	json_end_object(&json);
	json_end_line(&json);
	json.text[json.length - 1] = '\0';

	const struct tape_value *parsed = tape_parse(&tape, json.text, strlen(json.text));

	assert_non_null(parsed);
	json_writer_free(&json);
	return parsed;
}

static void assert_round_trip(const struct snapshot *snapshot, const struct snapshot *before)
{
	const struct tape_value *changes = written(snapshot, before);
	struct snapshot *read = snapshot_read(before, changes);

	assert_non_null(read);
	assert_snapshots_equal(read, snapshot);
	snapshot_release(read);
}

static void fill(const struct codec_schema *schema, char *value, uint64_t *seed);

/* Small values often, so that two snapshots share keys and values. */
static uint64_t any_number(uint64_t *seed)
{
	const uint64_t shapes[] = { 0, 1, 2, 5000, 10000, UINT64_MAX, next_random(seed) };

	return shapes[next_random(seed) % ARRAY_SIZE(shapes)];
}

static unsigned int any_enumerator(const struct codec_names *names, uint64_t *seed)
{
	unsigned int value = (unsigned int)(next_random(seed) % names->count);
	const char *name = names->name(value);

	for (unsigned int other = value; name && other < names->count; other++) {
		if (names->name(other) && text_equal(names->name(other), name))
			value = other;
	}
	return value;
}

static void fill_text(char *text, size_t size, uint64_t *seed)
{
	const size_t lengths[] = { 0, 1, size - 1 };
	const size_t length = lengths[next_random(seed) % ARRAY_SIZE(lengths)];
	const unsigned int highest = next_random(seed) % 2 ? 0x7f : 0xff;

	for (size_t i = 0; i < length; i++)
		text[i] = (char)(1 + next_random(seed) % highest);
}

static void fill_items(const struct codec_field *field, char *items, size_t count, uint64_t *seed)
{
	for (size_t i = 0; i < count; i++) {
		char *item = items + i * codec_item_size(field);

		if (field->schema)
			fill(field->schema, item, seed);
		else if (next_random(seed) % 2)
			*(struct figure *)item = figure_of(any_number(seed));
	}
}

static void fill_field(const struct codec_field *field, char *value, uint64_t *seed)
{
	const uint64_t number =
		field->kind == CODEC_KIND_ENUM || field->kind == CODEC_KIND_ENUM_FIGURE
			? any_enumerator(field->names, seed)
			: any_number(seed);
	const size_t count = next_random(seed) % 4;

	switch (field->kind) {
	case CODEC_KIND_NUMBER:
	case CODEC_KIND_ENUM:
		memcpy(value, &number, field->size);
		break;
	case CODEC_KIND_BOOL:
		*(bool *)value = count % 2;
		break;
	case CODEC_KIND_TEXT:
		fill_text(value, field->size, seed);
		break;
	case CODEC_KIND_FIGURE:
	case CODEC_KIND_ENUM_FIGURE:
		*(struct figure *)value = count ? figure_of(number) : FIGURE_UNKNOWN;
		break;
	case CODEC_KIND_STRUCT:
	case CODEC_KIND_ARRAY:
		fill_items(field, value, field->size / codec_item_size(field), seed);
		break;
	case CODEC_KIND_LIST:
		*(codec_list *)value =
			(codec_list){ must_calloc(count, field->schema->size), count, count };
		fill_items(field, ((codec_list *)value)->items, count, seed);
		break;
	case CODEC_KIND_SKIPPED:
		break;
	}
}

static void fill(const struct codec_schema *schema, char *value, uint64_t *seed)
{
	for (size_t i = 0; i < schema->field_count; i++)
		fill_field(&schema->fields[i], value + schema->fields[i].offset, seed);
	while (schema->is_valid && !schema->is_valid(value)) {
		for (size_t i = 0; i < schema->field_count; i++) {
			if (schema->fields[i].kind == CODEC_KIND_NUMBER)
				fill_field(&schema->fields[i], value + schema->fields[i].offset,
				           seed);
		}
	}
}

static struct snapshot *any_snapshot(uint64_t *seed)
{
	struct snapshot *snapshot = snapshot_new();

	fill(&snapshot_schema, (char *)snapshot, seed);
	if (next_random(seed) % 4) {
		snapshot->host = host_facts_new();
		fill(&host_facts_schema, (char *)snapshot->host, seed);
	}
	return snapshot;
}

static void any_snapshot_survives_whole_and_as_changes(void **state)
{
	uint64_t seed = 1;
	struct snapshot *before = any_snapshot(&seed);

	(void)state;
	for (int round = 0; round < 200; round++) {
		struct snapshot *snapshot = any_snapshot(&seed);

		assert_round_trip(snapshot, NULL);
		assert_round_trip(snapshot, before);
		assert_round_trip(snapshot, snapshot);
		snapshot_release(before);
		before = snapshot;
	}
	snapshot_release(before);
}

static void nothing_is_written_for_what_stayed(void **state)
{
	uint64_t seed = 2;
	struct snapshot *snapshot = any_snapshot(&seed);
	const struct tape_value *changes = written(snapshot, snapshot);

	(void)state;
	assert_int_equal(changes->count, 0);
	snapshot_release(snapshot);
}

static struct snapshot *read_text(const struct snapshot *before, const char *text)
{
	const struct tape_value *changes = tape_parse(&tape, text, strlen(text));

	assert_non_null(changes);
	return snapshot_read(before, changes);
}

static void what_a_later_version_adds_is_passed_over(void **state)
{
	struct snapshot *snapshot = read_text(
		NULL,
		"{\"weather\":{\"rain\":[1]},\"lost\":{\"keys\":4,\"map_full\":3},\"ports\":[{"
		"\"colour\":\"red\",\"link\":{\"state\":\"Sleeping\",\"layer\":\"Slingshot\"},"
		"\"health\":{\"gremlins\":{\"total\":1},\"symbol_error\":{\"status\":\"ok\","
		"\"age\":7000,\"total\":\"age\"}}}]}");
	const struct port *port = &snapshot->ports.items[0];

	(void)state;
	assert_int_equal(snapshot->lost[LOSS_MAP_FULL].value, 3);
	assert_false(snapshot->lost[LOSS_PSN_JUMPS].known);
	assert_int_equal(port->link.state, PORT_UNKNOWN);
	assert_int_equal(port->link.layer, LINK_UNKNOWN);
	assert_int_equal(port->health[HEALTH_SYMBOL_ERROR].status, COUNTER_OK);
	assert_int_equal(port->health[HEALTH_SYMBOL_ERROR].total, 7000);
	snapshot_release(snapshot);
}

static void malformed_changes_are_refused(void **state)
{
	static const char *const malformed[] = {
		"[]",
		"{\"sequence\":1.5}",
		"{\"sequence\":null}",
		"{\"sequence\":\"sequence\"}",
		"{\"hostname\":7}",
		"{\"hostname\":[256]}",
		"{\"ports\":{}}",
		"{\"ports\":[7]}",
		"{\"ports\":[{\"@\":0}]}",
		"{\"ports\":[{\"@\":-1}]}",
		"{\"ports\":[{\"stale\":1}]}",
		"{\"ports\":[{\"source\":1}]}",
		"{\"lost\":[]}",
		"{\"host\":3}",
		("{\"consumers\":[{\"rails\":[{\"ops\":{\"send\":{\"sizes\":[{\"index\":976}]}}}]}]"
		 "}"),
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++) {
		if (read_text(NULL, malformed[i]))
			fail_msg("took %s", malformed[i]);
	}
}

static void a_short_line_cannot_ask_for_endless_memory(void **state)
{
	struct snapshot *before = snapshot_new();
	struct consumer *large = vec_push(&before->consumers);
	char text[16384] = "{\"consumers\":[{}";

	(void)state;
	for (int i = 0; i < 1000; i++) {
		vec_push(&large->rails)->port = 1;
		TEXT_APPEND(text, ",{\"@\":0}");
	}
	TEXT_APPEND(text, "]}");
	assert_null(read_text(before, text));
	snapshot_release(before);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_member_has_a_row),
		cmocka_unit_test(every_row_suits_its_member),
		cmocka_unit_test(any_snapshot_survives_whole_and_as_changes),
		cmocka_unit_test(nothing_is_written_for_what_stayed),
		cmocka_unit_test(what_a_later_version_adds_is_passed_over),
		cmocka_unit_test(malformed_changes_are_refused),
		cmocka_unit_test(a_short_line_cannot_ask_for_endless_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
