// SPDX-License-Identifier: Apache-2.0
#include "fleet/input/roster.h"

#include "base/hash.h"
#include "base/text.h"
#include "fleet/input/labels.h"
#include <ctype.h>
#include <limits.h>

/* A fleet's texts are equal when their addresses are. */
struct roster_key {
	const char *source;
	const char *label;
	const char *hostname;
};

struct roster_entry {
	struct roster_key key;
	size_t value;
	UT_hash_handle hh;
};

/* Zero when new. */
static size_t *value_of(struct roster *roster, struct roster_key key)
{
	struct roster_entry *entry = NULL;

	HASH_FIND(hh, roster->entries, &key, sizeof(key), entry);
	if (!entry) {
		entry = must_calloc(1, sizeof(*entry));
		entry->key = key;
		HASH_ADD(hh, roster->entries, key, sizeof(key), entry);
	}
	return &entry->value;
}

static void clear(struct roster *roster)
{
	HASH_FREE(hh, roster->entries);
}

/* A label that names a host decides; the tasks of one host are one node. */
struct fleet_node *roster_node(struct roster *roster, const char *source, const char *label,
                               const char *hostname)
{
	const bool by_label = label && (!hostname || !label_is_task(label));
	size_t *position =
		value_of(roster, by_label ? (struct roster_key){ source, label, NULL }
	                                  : (struct roster_key){ source, NULL, hostname });

	if (!*position) {
		*vec_push(&roster->fleet->nodes) = (struct fleet_node){
			.source = source, .label = by_label ? label : NULL, .hostname = hostname
		};
		*position = roster->fleet->nodes.count;
	}
	return &roster->fleet->nodes.items[*position - 1];
}

static size_t *uses_of(struct roster *roster, const char *name)
{
	return value_of(roster, (struct roster_key){ .hostname = name });
}

static const char *short_name(struct fleet *fleet, const char *name)
{
	char text[LABEL_SIZE];

	TEXT_COPY(text, name);
	if (!isdigit((unsigned char)name[0])) /* not an address */
		text[strcspn(text, ".")] = '\0';
	return fleet_text(fleet, text);
}

/* A short name stands for a long one, but two long ones must agree in full. */
static bool has_reported(struct roster *roster, const char *label)
{
	const char *name = fleet_text(roster->fleet, label_host(label));
	const char *brief = name ? short_name(roster->fleet, name) : NULL;

	return *uses_of(roster, name) || *uses_of(roster, brief) ||
	       (name == brief && *value_of(roster, (struct roster_key){ .label = brief }));
}

/* Such a node's report came without its label, or in another file than its error lines. */
static void drop_false_failures(struct roster *roster)
{
	struct fleet *fleet = roster->fleet;

	vec_each(node, &fleet->nodes) {
		if (node->status == NODE_FAILED || !node->hostname)
			continue;
		/* A label is the name that it was called by, whatever it calls itself. */
		const char *name = fleet_text(fleet, node->label ? label_host(node->label) : NULL)
		                           ?: node->hostname;

		++*uses_of(roster, name);
		++*value_of(roster, (struct roster_key){ .label = short_name(fleet, name) });
	}
	for (size_t i = fleet->nodes.count; i-- > 0;) {
		const struct fleet_node *node = &fleet->nodes.items[i];

		if (node->status == NODE_FAILED && node->label && !node->report_count &&
		    has_reported(roster, node->label))
			vec_remove(&fleet->nodes, i);
	}
}

static const char *plain_name(struct fleet *fleet, const struct fleet_node *node)
{
	char task[LABEL_SIZE + 8];

	if (node->hostname || !node->label)
		return node->hostname ? node->hostname : node->source;
	TEXT_FORMAT(task, "task %s", node->label);
	return label_is_task(node->label) ? fleet_text(fleet, task) : node->label;
}

static const char *label_as_name(struct fleet *fleet, const struct fleet_node *node)
{
	(void)fleet;
	return node->label ? node->label : node->name;
}

static const char *name_with_source(struct fleet *fleet, const struct fleet_node *node)
{
	char name[LABEL_SIZE + PATH_MAX];

	TEXT_FORMAT(name, "%s (%s)", node->name, node->source);
	return fleet_text(fleet, name);
}

static void rename_namesakes(struct roster *roster,
                             const char *(*new_name)(struct fleet *, const struct fleet_node *))
{
	clear(roster);
	vec_each(node, &roster->fleet->nodes)
		++*uses_of(roster, node->name);
	vec_each(node, &roster->fleet->nodes) {
		if (*uses_of(roster, node->name) > 1)
			node->name = new_name(roster->fleet, node);
	}
}

void roster_finish(struct roster *roster)
{
	clear(roster);
	drop_false_failures(roster);
	vec_each(node, &roster->fleet->nodes)
		node->name = plain_name(roster->fleet, node);
	rename_namesakes(roster, label_as_name);
	rename_namesakes(roster, name_with_source);
	clear(roster);
}
