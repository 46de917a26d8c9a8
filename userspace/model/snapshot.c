// SPDX-License-Identifier: Apache-2.0
#include "model/snapshot.h"

#include "base/numbers.h"
#include "model/host.h"

struct snapshot *snapshot_new(void)
{
	struct snapshot *snapshot = must_calloc(1, sizeof(*snapshot));

	atomic_init(&snapshot->references, 1);
	return snapshot;
}

struct snapshot *snapshot_retain(struct snapshot *snapshot)
{
	atomic_fetch_add(&snapshot->references, 1);
	return snapshot;
}

void snapshot_release(struct snapshot *snapshot)
{
	if (!snapshot || atomic_fetch_sub(&snapshot->references, 1) != 1)
		return;
	vec_free(&snapshot->ports);
	consumer_list_free(&snapshot->consumers);
	vec_free(&snapshot->holders);
	vec_free(&snapshot->events);
	host_facts_release(snapshot->host);
	free(snapshot);
}

const struct port *snapshot_port(const struct snapshot *snapshot, uint32_t serial)
{
	return vec_find(port, &snapshot->ports, port->serial == serial);
}

static int compare_serial(const void *serial, const void *consumer)
{
	return compare_u64(*(const uint64_t *)serial, ((const struct consumer *)consumer)->serial);
}

const struct consumer *snapshot_consumer(const struct snapshot *snapshot, uint64_t serial)
{
	return vec_search(&snapshot->consumers, &serial, compare_serial);
}
