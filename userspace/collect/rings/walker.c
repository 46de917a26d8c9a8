// SPDX-License-Identifier: Apache-2.0
#include "collect/rings/walker.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/text.h"
#include "collect/os/owners.h"
#include "probe/kernel/attachment.h"

/* Of one CPU. Waking up for each look comes on top. */
#define READING_SHARE 0.02
#define WALKING_SHARE 0.01

#define POLL_NS (100 * NS_PER_MS)

enum {
	/* A command returns before its object is in the list, so one walk may come too early. */
	WALKS_PER_CHANGE = 2,
	TRIES = 3,
};

static void take_object(void *context, const void *key, const void *value)
{
	(void)key;
	*vec_push((object_list *)context) = *(const struct user_object *)value;
}

/* The program writes nothing, so a read ends when it has met every open file. */
static bool walk(const struct walker *walker, object_list *objects)
{
	int iteration = bpf_iter_create(walker->iterator);
	ssize_t got = -1;
	char nothing;

	while (iteration >= 0 && (got = read(iteration, &nothing, 1)) < 0 && errno == EAGAIN)
		continue;
	descriptor_close(&iteration);
	objects->count = 0;
	return !map_drain(walker->objects, sizeof(__u64), sizeof(struct user_object), take_object,
	                  objects) &&
	       !got && !vec_find(object, objects, object->kind == OBJECT_BROKEN_FILE);
}

static struct owner_of_qps *owner_for(struct walker *walker, const struct user_object *object)
{
	struct owner_of_qps *owner = vec_find(known, &walker->owners, known->pid == object->tgid);

	if (!owner) {
		owner = vec_push(&walker->owners);
		*owner = (struct owner_of_qps){
			object->tgid, .reader = ring_reader_new(object->tgid, walker->reads_rings)
		};
		TEXT_FORMAT(owner->name, "%.15s", object->process_name);
	}
	return owner;
}

static void hand_out(struct walker *walker, const object_list *objects, bool is_complete)
{
	const struct user_object *end = objects->items + objects->count;
	size_t processes = 0;

	HOLD(&walker->lock);
	walker->is_complete = is_complete;
	/* What a broken walk lacks would pass for destroyed. */
	if (!is_complete)
		return;
	walker->adapters.count = 0;
	vec_each(object, objects) {
		processes += object == objects->items || object->tgid != object[-1].tgid;
		if (!vec_find(known, &walker->adapters, known->address == object->adapter))
			*vec_push(&walker->adapters) =
				(struct walked_adapter){ object->device_index, object->adapter };
	}
	vec_each(owner, &walker->owners)
		owner->has_qps = false;
	for (const struct user_object *object = objects->items; objects->count && object < end;) {
		struct owner_of_qps *owner = owner_for(walker, object);
		object_list own = { 0 };

		for (; object < end && object->tgid == owner->pid; object++)
			*vec_push(&own) = *object;
		owner->has_qps = true;
		ring_reader_list(owner->reader, own, READING_SHARE / (double)processes);
	}
	vec_each(owner, &walker->owners) {
		if (!owner->has_qps)
			ring_reader_list(owner->reader, (object_list){ 0 }, READING_SHARE);
	}
}

static bool is_due(struct walker *walker)
{
	const uint32_t only = 0;
	uint64_t changes = 0;

	bpf_map_lookup_elem(walker->changes, &only, &changes);
	if (changes != walker->walked_changes)
		walker->walks_owed = WALKS_PER_CHANGE;
	walker->walked_changes = changes;
	HOLD(&walker->lock);

	const bool is_awaited = walker->is_awaited;

	walker->is_awaited = false;
	return (walker->walks_owed || !walker->is_complete) &&
	       (is_awaited || monotonic_ns() >= walker->rested_ns);
}

/* Rings must be found before they lap; without them a walk at each sample is enough. */
static uint64_t run(struct job *job)
{
	struct walker *walker = (struct walker *)job;
	object_list objects = { 0 };
	bool is_complete = false;

	if (is_due(walker)) {
		const uint64_t began_ns = thread_cpu_ns();

		for (int try = 0; try < TRIES && !is_complete; try++)
			is_complete = walk(walker, &objects);
		vec_sort(&objects, object_order);
		hand_out(walker, &objects, is_complete);
		walker->walks_owed -= walker->walks_owed > 0;
		walker->rested_ns =
			monotonic_ns() +
			(uint64_t)((double)(thread_cpu_ns() - began_ns) / WALKING_SHARE);
	}
	/* While they live, so that one that ends before the next sample keeps its name. */
	vec_each(object, &objects) {
		if (object->kind == OBJECT_OPEN_FILE)
			owners_note(object->tgid);
	}
	vec_free(&objects);
	return walker->reads_rings ? monotonic_ns() + POLL_NS : 0;
}

static void discard(struct job *job)
{
	struct walker *walker = (struct walker *)job;

	vec_each(owner, &walker->owners)
		ring_reader_free(owner->reader);
	vec_free(&walker->owners);
	vec_free(&walker->adapters);
	descriptor_close(&walker->iterator);
	descriptor_close(&walker->objects);
	descriptor_close(&walker->contexts);
	descriptor_close(&walker->changes);
	free(walker);
}

static int own_map(const struct attachment *attachment, const char *name)
{
	return fcntl(bpf_object__find_map_fd_by_name(attachment->object, name), F_DUPFD_CLOEXEC, 0);
}

struct walker *walker_new(const struct attachment *attachment, bool reads_rings)
{
	struct walker *walker = must_calloc(1, sizeof(*walker));

	*walker = (struct walker){ .job = { .run = run, .discard = discard },
		                   .iterator = fcntl(bpf_link__fd(attachment->iterator),
		                                     F_DUPFD_CLOEXEC, 0),
		                   .objects = own_map(attachment, "objects"),
		                   .contexts = own_map(attachment, "contexts"),
		                   .changes = own_map(attachment, "changes"),
		                   .reads_rings = reads_rings,
		                   .lock = PTHREAD_MUTEX_INITIALIZER };
	return walker;
}
