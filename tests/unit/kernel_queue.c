// SPDX-License-Identifier: Apache-2.0

/* Runs the BPF accounting core as plain C, over a simulated QP whose truth is known. */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>
#include <linux/bpf.h>

#define HASH_FUNCTION(key, size, hash)                                                             \
	((hash) = (unsigned)((const struct pending_key *)(key))->slot)
#include <uthash.h>

#define asm __asm__
#include <bpf/bpf_helpers.h>

static void *fake_lookup(const void *map, const void *key);
static long fake_update(const void *map, const void *key, const void *value, uint64_t flags);
static long fake_delete(const void *map, const void *key);

#define bpf_map_lookup_elem         fake_lookup
#define bpf_map_update_elem         fake_update
#define bpf_map_delete_elem         fake_delete
#define bpf_ktime_get_ns()          now_ns
#define bpf_ringbuf_reserve(...)    NULL
#define bpf_ringbuf_submit(to, ...) (void)(to)

static uint64_t now_ns;

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#include "../../bpf/accounting.h"

enum {
	DEEPEST = 8192,
	STEP_NS = 1000,
};

struct entry {
	struct pending_key key;
	struct pending_request request;
	UT_hash_handle hh;
};

/* The adapter's view of the send queue, and what the core made of it. */
static struct {
	struct qp_traffic qp;
	struct probe_state shared;
	struct entry *entries;
	uint64_t since_ns; /* 0: no probe is attached */
	struct pending_request outstanding[DEEPEST];
	uint64_t posted;
	uint64_t completed;
	uint64_t timed;
	uint64_t wrong;
} world;

static struct entry *find_entry(const void *key)
{
	struct entry *entry;

	HASH_FIND(hh, world.entries, key, sizeof(struct pending_key), entry);
	return entry;
}

static void *fake_lookup(const void *map, const void *key)
{
	struct entry *entry = map == &pending ? find_entry(key) : NULL;

	if (map == &state)
		return &world.shared;
	return entry ? &entry->request : NULL;
}

static long fake_update(const void *map, const void *key, const void *value, uint64_t flags)
{
	(void)flags;
	if (map != &pending)
		return -1;

	struct entry *entry = find_entry(key);

	if (!entry) {
		entry = calloc(1, sizeof(*entry));
		entry->key = *(const struct pending_key *)key;
		HASH_ADD(hh, world.entries, key, sizeof(entry->key), entry);
	}
	entry->request = *(const struct pending_request *)value;
	return 0;
}

static long fake_delete(const void *map, const void *key)
{
	struct entry *entry = map == &pending ? find_entry(key) : NULL;

	if (!entry)
		return -1;
	HASH_DEL(world.entries, entry);
	free(entry);
	return 0;
}

static int reset(void **unused)
{
	struct entry *entry = world.entries;

	(void)unused;
	HASH_CLEAR(hh, world.entries);
	while (entry) {
		struct entry *next = entry->hh.next;

		free(entry);
		entry = next;
	}
	memset(&world, 0, sizeof(world));
	world.qp.serial = 1;
	world.qp.signalling = SIGNALLING_FLAGGED;
	now_ns = 1;
	return 0;
}

static void attach(void)
{
	world.since_ns = now_ns += STEP_NS;
}

static void create_under_probes(void)
{
	attach();
	world.qp.created_ns = now_ns;
}

static void show_post(uint64_t id, bool flagged)
{
	struct request request = { id, 64, OP_WRITE, flagged };

	now_ns += STEP_NS;
	if (!world.since_ns)
		return;
	queue_watch(&world.qp, world.since_ns);
	queue_note_reaped(&world.qp, now_ns);
	time_request(&world.qp, &request, now_ns);
}

static void post_as(uint64_t id, bool flagged)
{
	show_post(id, flagged);
	world.outstanding[world.posted++ % DEEPEST] =
		(struct pending_request){ id, now_ns, 64, 0, 0 };
}

static void post(uint64_t id)
{
	post_as(id, true);
}

static void complete(void)
{
	const struct pending_request *truth = &world.outstanding[world.completed++ % DEEPEST];
	struct pending_request taken;

	now_ns += STEP_NS;
	if (!world.since_ns)
		return;
	queue_watch(&world.qp, world.since_ns);
	world.qp.queue.active_ns = now_ns;
	if (!queue_take(&world.qp, truth->id, &taken))
		return;
	world.timed++;
	world.wrong += taken.posted_ns != truth->posted_ns;
}

/* Keeps `depth` requests outstanding for `count` more completions; ids repeat after `ids`. */
static void stream(uint64_t depth, uint64_t ids, uint64_t count)
{
	while (count--) {
		while (world.posted - world.completed < depth)
			post(world.posted % ids);
		complete();
	}
}

static void drain(void)
{
	while (world.completed < world.posted)
		complete();
}

static void assert_timed(uint64_t count)
{
	assert_int_equal(world.wrong, 0);
	assert_int_equal(world.timed, count);
}

static void one_id_is_matched_on_a_new_qp_however_deep(void **unused)
{
	(void)unused;
	create_under_probes();
	stream(DEEPEST, 1, 20000);
	assert_timed(20000);
}

static void slot_ids_are_matched_from_mid_flight(void **unused)
{
	for (uint64_t depth = 2; depth <= DEEPEST; depth *= 4) {
		reset(unused);
		stream(depth, depth, 10);
		attach();
		stream(depth, depth, depth + 500);
		assert_timed(501);
	}
}

static void one_id_in_mid_flight_waits_for_the_queue_to_drain(void **unused)
{
	(void)unused;
	stream(16, 1, 10);
	attach();
	stream(16, 1, 1000);
	assert_timed(0);
	assert_true(world.qp.queue.ambiguous);
	drain();
	now_ns += 2 * QUIET_NS;
	stream(16, 1, 100);
	assert_timed(100);
	assert_false(world.qp.queue.ambiguous);
}

static void a_rare_other_id_does_not_vouch_for_a_repeated_one(void **unused)
{
	(void)unused;
	for (uint64_t i = 0; i < 2000; i++) {
		post(i % 10 == 0);
		if (i >= 40)
			complete();
		if (i == 100)
			attach();
	}
	assert_timed(0);
}

static void posts_seen_out_of_order_are_matched_by_their_ids(void **unused)
{
	(void)unused;
	create_under_probes();
	for (uint64_t id = 0; id < 100; id += 2) {
		post(id);
		post(id + 1);

		const struct pending_request first = world.outstanding[id];

		world.outstanding[id] = world.outstanding[id + 1];
		world.outstanding[id + 1] = first;
	}
	drain();
	assert_timed(100);
	assert_null(world.entries);
}

static void a_missed_completion_is_not_taken_for_a_later_one(void **unused)
{
	for (uint64_t ids = 4; ids <= 64; ids *= 4) {
		reset(unused);
		create_under_probes();
		stream(4, ids, 10);
		world.completed++;
		stream(4, ids, 500);
		assert_int_equal(world.wrong, 0);
		assert_in_range(world.timed, 490, 510);
	}
}

static void a_unique_id_needs_no_history_and_survives_a_miss(void **unused)
{
	(void)unused;
	world.qp.unique_ids = true;
	stream(1, 1, 10);
	attach();
	post(0);
	world.completed++;
	stream(1, 1, 50);
	assert_timed(50);
}

static void refused_requests_leave_the_queue(void **unused)
{
	struct request refused = { 0, 64, OP_WRITE, true };

	(void)unused;
	create_under_probes();
	for (int round = 0; round < 100; round++) {
		post(0);
		show_post(0, true);
		queue_retract(&world.qp, untime_request(&world.qp, &refused), 0);
	}
	drain();
	assert_timed(100);
}

static void unflagged_requests_complete_only_where_the_qp_signals_all(void **unused)
{
	create_under_probes();
	for (int i = 1; i <= 640; i++)
		i % 64 ? show_post(0, false) : post(0);
	drain();
	assert_timed(10);

	reset(unused);
	world.qp.signalling = SIGNALLING_ALL;
	create_under_probes();
	for (int i = 0; i < 640; i++)
		post_as(0, false);
	drain();
	assert_timed(640);
}

static void a_false_report_of_signalling_all_gives_no_sample(void **unused)
{
	(void)unused;
	world.qp.signalling = SIGNALLING_ALL_REPORTED;
	create_under_probes();
	for (int i = 1; i <= 640; i++)
		i % 64 ? show_post(0, false) : post(0);
	drain();
	assert_timed(0);
}

static void packets_follow_the_mtu_and_a_refusal_undoes_all(void **unused)
{
	static const uint64_t sizes[] = { 0, 1, 1024, 1025, 65536 };
	const struct op_totals *totals = &world.qp.ops[OP_READ];

	(void)unused;
	world.qp.mtu_shift = 10;
	for (size_t i = 0; i < 5; i++)
		count_request(&world.qp, OP_READ, sizes[i], 1);
	count_request(&world.qp, OP_NONE, 99, 1);
	assert_int_equal(totals->packets, 1 + 1 + 1 + 2 + 64);
	count_request(&world.qp, OP_READ, 65536, -1);
	assert_int_equal(totals->count, 4);
	assert_int_equal(totals->bytes, 2050);
	assert_int_equal(totals->packets, 5);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, reset, reset)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(one_id_is_matched_on_a_new_qp_however_deep),
		TEST(slot_ids_are_matched_from_mid_flight),
		TEST(one_id_in_mid_flight_waits_for_the_queue_to_drain),
		TEST(a_rare_other_id_does_not_vouch_for_a_repeated_one),
		TEST(posts_seen_out_of_order_are_matched_by_their_ids),
		TEST(a_missed_completion_is_not_taken_for_a_later_one),
		TEST(a_unique_id_needs_no_history_and_survives_a_miss),
		TEST(refused_requests_leave_the_queue),
		TEST(unflagged_requests_complete_only_where_the_qp_signals_all),
		TEST(a_false_report_of_signalling_all_gives_no_sample),
		TEST(packets_follow_the_mtu_and_a_refusal_undoes_all),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
