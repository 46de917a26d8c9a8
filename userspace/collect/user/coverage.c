// SPDX-License-Identifier: Apache-2.0
#include "collect/user/coverage.h"

#include "base/hash.h"
#include "base/lock.h"
#include "base/numbers.h"

struct coverage_entry {
	uint64_t serial;
	struct qp_coverage qp;
	bool ended;
	bool stale;
	UT_hash_handle hh;
};

void coverage_ask(struct qp_coverage *qp, enum probe_tier which, uint64_t asked_ns)
{
	struct tier_coverage *tier = &qp->tiers[which];

	if (!tier->on_since_ns && !tier->off_since_ns)
		tier->off_since_ns = asked_ns;
}

uint64_t coverage_off_ns(const struct qp_coverage *qp, enum probe_tier which, uint64_t now)
{
	const struct tier_coverage *tier = &qp->tiers[which];

	return tier->off_ns + (tier->off_since_ns ? excess_u64(now, tier->off_since_ns) : 0);
}

void coverage_switch(struct qp_coverage *qp, enum probe_tier which, uint64_t since_ns, uint64_t now)
{
	struct tier_coverage *tier = &qp->tiers[which];

	if (since_ns) {
		tier->off_ns = qp->empty_ns >= since_ns && !tier->ever_on
		                       ? 0
		                       : coverage_off_ns(qp, which, since_ns);
		tier->off_since_ns = 0;
		tier->ever_on = true;
	} else if (tier->on_since_ns) {
		tier->off_since_ns = now;
	}
	tier->on_since_ns = since_ns;
}

void coverage_init(struct coverage *coverage)
{
	*coverage = (struct coverage){ .lock = PTHREAD_MUTEX_INITIALIZER };
}

void coverage_introduce(struct coverage *coverage, const struct identity *process)
{
	HOLD(&coverage->lock);
	*vec_push(&coverage->processes) = *process;
}

void coverage_report_processes(struct coverage *coverage, struct observation *observation)
{
	HOLD(&coverage->lock);
	vec_each(process, &coverage->processes)
		*vec_push(&observation->processes) = *process;
	vec_free(&coverage->processes);
}

/* The caller unlocks. */
static struct coverage_entry *lock_and_find(struct coverage *coverage, uint64_t serial)
{
	struct coverage_entry *entry;

	pthread_mutex_lock(&coverage->lock);
	HASH_FIND(hh, coverage->entries, &serial, sizeof(serial), entry);
	return entry;
}

void coverage_publish(struct coverage *coverage, uint64_t serial, const struct qp_coverage *qp)
{
	struct coverage_entry *entry = lock_and_find(coverage, serial);

	if (!entry) {
		entry = must_calloc(1, sizeof(*entry));
		entry->serial = serial;
		HASH_ADD(hh, coverage->entries, serial, sizeof(serial), entry);
	}
	entry->qp = *qp;
	entry->ended = entry->stale = false;
	pthread_mutex_unlock(&coverage->lock);
}

void coverage_end(struct coverage *coverage, uint64_t serial)
{
	struct coverage_entry *entry = lock_and_find(coverage, serial);

	if (entry)
		entry->ended = true;
	pthread_mutex_unlock(&coverage->lock);
}

bool coverage_read(struct coverage *coverage, uint64_t serial, struct qp_coverage *qp)
{
	struct coverage_entry *entry = lock_and_find(coverage, serial);

	if (entry) {
		*qp = entry->qp;
		entry->stale = false;
	}
	pthread_mutex_unlock(&coverage->lock);
	return entry;
}

void coverage_sweep(struct coverage *coverage, serial_list *gone)
{
	struct coverage_entry *entry, *next;

	HOLD(&coverage->lock);
	HASH_ITER(hh, coverage->entries, entry, next) {
		if (entry->stale) {
			*vec_push(gone) = entry->serial;
			// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): uthash
			HASH_DEL(coverage->entries, entry);
			free(entry);
		} else {
			entry->stale = entry->ended;
		}
	}
}

void coverage_free(struct coverage *coverage)
{
	vec_free(&coverage->processes);
	HASH_FREE(hh, coverage->entries);
}
