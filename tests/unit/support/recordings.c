// SPDX-License-Identifier: Apache-2.0
#include "recordings.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/numbers.h"
#include "base/text.h"
#include "store/schemas.h"
#include "store/snapshot_codec.h"

static char scratch[PATH_MAX];

uint64_t next_random(uint64_t *seed)
{
	*seed = *seed * UINT64_C(6364136223846793005) + 1;

	const uint64_t mixed = (*seed ^ *seed >> 32) * UINT64_C(0x9e3779b97f4a7c15);

	return mixed ^ mixed >> 29;
}

static bool figures_equal(const struct figure *a, const struct figure *b)
{
	return a->known == b->known && (!a->known || a->value == b->value);
}

static void assert_equal_by(const struct codec_schema *schema, const char *a, const char *b);

static bool items_equal(const struct codec_field *field, const char *a, const char *b, size_t count)
{
	const size_t size = codec_item_size(field);

	for (size_t at = 0; at < count * size; at += size) {
		if (field->schema)
			assert_equal_by(field->schema, a + at, b + at);
		else if (!figures_equal((const void *)(a + at), (const void *)(b + at)))
			return false;
	}
	return true;
}

static bool fields_equal(const struct codec_field *field, const void *a, const void *b)
{
	const codec_list *list_a = a;
	const codec_list *list_b = b;

	switch (field->kind) {
	case CODEC_KIND_NUMBER:
	case CODEC_KIND_BOOL:
	case CODEC_KIND_ENUM:
		return memcmp(a, b, field->size) == 0;
	case CODEC_KIND_TEXT:
		return text_equal(a, b);
	case CODEC_KIND_LIST:
		return list_a->count == list_b->count &&
		       items_equal(field, list_a->items, list_b->items, list_a->count);
	case CODEC_KIND_SKIPPED:
		return true;
	default:
		return items_equal(field, a, b, field->size / codec_item_size(field));
	}
}

static void assert_equal_by(const struct codec_schema *schema, const char *a, const char *b)
{
	for (size_t i = 0; i < schema->field_count; i++) {
		const struct codec_field *field = &schema->fields[i];

		if (!fields_equal(field, a + field->offset, b + field->offset))
			fail_msg("%s.%s differs", schema->type, field->key);
	}
}

void assert_snapshots_equal(const struct snapshot *actual, const struct snapshot *expected)
{
	assert_equal_by(&snapshot_schema, (const char *)actual, (const char *)expected);
	assert_int_equal(actual->events.count, expected->events.count);
	for (size_t i = 0; i < actual->events.count; i++)
		assert_equal_by(&event_schema, (const char *)&actual->events.items[i],
		                (const char *)&expected->events.items[i]);
	assert_int_equal(actual->host != NULL, expected->host != NULL);
	if (actual->host && expected->host)
		assert_equal_by(&host_facts_schema, (const char *)actual->host,
		                (const char *)expected->host);
}

int enter_scratch_folder(void **state)
{
	const char *parent = getenv("TMPDIR");

	(void)state;
	TEXT_FORMAT(scratch, "%s/ibtrace-test-XXXXXX", parent ? parent : "/tmp");
	return mkdtemp(scratch) ? chdir(scratch) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)type;
	(void)walk;
	return remove(path);
}

int leave_scratch_folder(void **state)
{
	(void)state;
	return nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

struct recorder *start_recorder(const char *path, struct rotation_limits limits)
{
	struct recorder *recorder = recorder_open(path, true, limits);
	struct recording_header header;

	assert_non_null(recorder);
	header_init(&header, NS_PER_SECOND, false, &(struct selection){ 0 });
	recorder_start(recorder, &header);
	return recorder;
}

void record_snapshots(const char *path, struct snapshot *const *snapshots, size_t count)
{
	struct recorder *recorder = start_recorder(path, (struct rotation_limits){ 0 });

	for (size_t i = 0; i < count; i++)
		assert_true(recorder_add(recorder, snapshots[i], i > 0));
	assert_true(recorder_close(recorder));
}
