// SPDX-License-Identifier: Apache-2.0
#include "bundle/redacted_snapshot.h"

#include <fnmatch.h>

#include "base/text.h"
#include "model/host.h"
#include "store/schemas.h"
#include "store/snapshot_codec.h"

/* It follows the tables of the recording, so a member that is recorded cannot be overlooked. */
typedef void text_visitor(struct redactor *redactor, const char *key, char *text, size_t size);

static void each_text(const struct codec_schema *schema, char *value, text_visitor *visit,
                      struct redactor *redactor)
{
	for (size_t i = 0; i < schema->field_count; i++) {
		const struct codec_field *field = &schema->fields[i];
		codec_list items = { value + field->offset, 0, 0 };

		if (field->kind == CODEC_KIND_TEXT)
			visit(redactor, field->key, items.items, field->size);
		else if (field->kind == CODEC_KIND_LIST)
			items = *(const codec_list *)items.items;
		else if (field->schema)
			items.count = field->size / field->schema->size;
		for (size_t place = 0; place < items.count; place++)
			each_text(field->schema, items.items + place * field->schema->size, visit,
			          redactor);
	}
}

static void each_text_of(struct snapshot *snapshot, text_visitor *visit, struct redactor *redactor)
{
	each_text(&snapshot_schema, (char *)snapshot, visit, redactor);
	vec_each(event, &snapshot->events)
		each_text(&event_schema, (char *)event, visit, redactor);
	if (snapshot->host)
		each_text(&host_facts_schema, (char *)snapshot->host, visit, redactor);
}

void redactor_learn_host(struct redactor *redactor, const char *hostname)
{
	char first[256];

	TEXT_FORMAT(first, "%.*s", (int)strcspn(hostname, "."), hostname);
	/* An address has its stand-in already. */
	if (strchr(hostname, ':') || strspn(hostname, "0123456789.") == strlen(hostname))
		return;
	redactor_learn(redactor, "host", hostname);
	if (strspn(first, "0123456789") < strlen(first))
		redactor_learn(redactor, "host", first);
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is a text_visitor
static void learn(struct redactor *redactor, const char *key, char *text, size_t size)
{
	static const char *const kinds[][2] = {
		{ "user", "user" },
		{ "job", "job" },
		{ "pod", "pod" },
		{ "pod_name", "pod" },
		{ "pod_namespace", "namespace" },
		{ "container", "container" },
		{ "cgroup", "cgroup" },
	};

	(void)size;
	if (text_equal(key, "hostname"))
		redactor_learn_host(redactor, text);
	for (size_t i = 0; i < ARRAY_SIZE(kinds) && !text_equal(text, "/"); i++) {
		if (text_equal(key, kinds[i][0]))
			redactor_learn(redactor, kinds[i][1], text);
	}
}

static void replace(struct redactor *redactor, const char *key, char *text, size_t size)
{
	/* These are the hardware's words, and a version can look like an address. */
	const bool is_fixed =
		!fnmatch("@(firmware|driver|board_id|hca_type|pkeys|iommu*)", key, FNM_EXTMATCH);
	char *safe = text[0] && !is_fixed ? redacted(redactor, text) : NULL;

	if (safe) {
		memset(text, 0, size);
		text_copy(text, size, safe);
	}
	free(safe);
}

struct snapshot *redacted_snapshot(struct redactor *redactor, const struct snapshot *snapshot)
{
	struct snapshot *copy = snapshot_new();
	size_t budget = SIZE_MAX;

	codec_read(&snapshot_schema, copy, snapshot, NULL, &budget);
	vec_copy(&copy->events, &snapshot->events);
	copy->host = snapshot->host ? host_facts_copy(snapshot->host) : NULL;
	each_text_of(copy, learn, redactor);
	each_text_of(copy, replace, redactor);
	return copy;
}
