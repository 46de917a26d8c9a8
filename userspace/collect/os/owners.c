// SPDX-License-Identifier: Apache-2.0
#include "collect/os/owners.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/numbers.h"
#include "collect/os/process.h"

struct owners {
	atomic_uint references;
	pthread_mutex_t lock;
	VEC(struct process_id) known; /* by pid */
	VEC(struct identity) fresh;
	uint64_t newest_qp_serial;
};

struct owners *owners_new(void)
{
	struct owners *owners = must_calloc(1, sizeof(*owners));

	atomic_init(&owners->references, 1);
	pthread_mutex_init(&owners->lock, NULL);
	return owners;
}

struct owners *owners_retain(struct owners *owners)
{
	atomic_fetch_add(&owners->references, 1);
	return owners;
}

void owners_release(struct owners *owners)
{
	if (atomic_fetch_sub(&owners->references, 1) != 1)
		return;
	pthread_mutex_destroy(&owners->lock);
	vec_free(&owners->known);
	vec_free(&owners->fresh);
	free(owners);
}

static int compare_pid(const void *a, const void *b)
{
	return compare_u64(((const struct process_id *)a)->pid,
	                   ((const struct process_id *)b)->pid);
}

static bool is_known(struct owners *owners, struct process_id id)
{
	pthread_mutex_lock(&owners->lock);

	const struct process_id *same = vec_search(&owners->known, &id, compare_pid);
	const bool known = same && same->start_ticks == id.start_ticks;

	pthread_mutex_unlock(&owners->lock);
	return known;
}

/* A reused pid takes the place of the process that had it. */
static void remember(struct owners *owners, struct process_id id)
{
	struct process_id *same = vec_search(&owners->known, &id, compare_pid);

	if (same) {
		*same = id;
	} else {
		*vec_push(&owners->known) = id;
		vec_sort(&owners->known, compare_pid);
	}
}

void owners_note(struct owners *owners, uint32_t pid)
{
	struct process_id id;
	struct identity identity;

	/* Reading /proc can block on the process, so it is done outside the lock. */
	if (!pid || !process_id_of(pid, &id) || is_known(owners, id) ||
	    !process_identify(pid, &identity))
		return;
	pthread_mutex_lock(&owners->lock);
	remember(owners, identity.process);
	*vec_push(&owners->fresh) = identity;
	pthread_mutex_unlock(&owners->lock);
}

static void note_traced(struct owners *owners, const struct observation *observation)
{
	const uint64_t seen = owners->newest_qp_serial;
	uint32_t previous = 0;

	vec_each(qp, &observation->traced) {
		const struct process_id id = { .pid = qp->tgid };

		owners->newest_qp_serial = max_u64(owners->newest_qp_serial, qp->serial);
		if (!qp->tgid || qp->tgid == previous)
			continue;
		pthread_mutex_lock(&owners->lock);

		const bool pid_known = vec_search(&owners->known, &id, compare_pid) != NULL;

		pthread_mutex_unlock(&owners->lock);
		if (!pid_known || qp->serial > seen)
			owners_note(owners, previous = qp->tgid);
	}
	vec_each(event, &observation->events)
		owners_note(owners, event->tgid);
}

void owners_collect(struct owners *owners, struct observation *observation)
{
	size_t kept = 0;

	note_traced(owners, observation);
	pthread_mutex_lock(&owners->lock);
	vec_each(identity, &observation->processes)
		remember(owners, identity->process);
	vec_each(identity, &owners->fresh)
		*vec_push(&observation->processes) = *identity;
	vec_free(&owners->fresh);
	vec_each(id, &owners->known) {
		if (process_exists(id->pid))
			owners->known.items[kept++] = *id;
		else
			*vec_push(&observation->exited) = id->pid;
	}
	owners->known.count = kept;
	pthread_mutex_unlock(&owners->lock);
}
