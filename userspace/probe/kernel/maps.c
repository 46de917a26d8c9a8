// SPDX-License-Identifier: Apache-2.0
#include "probe/kernel/maps.h"

#include <sys/mman.h>
#include <unistd.h>

#include <bpf/libbpf.h>

#include "base/file.h"
#include "base/memory.h"
#include "hooks.h"

enum {
	QP_LIMIT = 65536,
	PREALLOCATED_QP_LIMIT = 24576,
	ENDED_LIMIT = 32768,
	PREALLOCATED_ENDED_LIMIT = 8192,
	NOTICE_RING_BYTES = 512 * 1024,
	RECEIVE_LIMIT = 16384,
	/* Each CPU takes 128 entries of a cache at a time; with fewer, calls in progress are
	 * evicted. */
	CALLS_PER_CPU = 256,
	FEWEST_CALLS = 2048,
};

int kernel_maps_try_privilege(void)
{
	const int map = map_make_cache("trial", sizeof(uint32_t), sizeof(uint32_t), 1);

	if (map < 0)
		return map;
	close(map);
	return 0;
}

static int make_qp_map(const char *name, uint32_t limit, uint32_t preallocated_limit)
{
	const struct hash_shape shape = { sizeof(__u64), sizeof(struct kernel_qp), limit,
		                          preallocated_limit };

	return map_make_hash(name, &shape);
}

static int make_maps(struct kernel_maps *maps, const struct probe_options *options)
{
	const bool notices = options->user_posts || options->user_polls || options->on_demand;
	void *state = NULL;

	maps->state_map = map_make_value("kernel_state", sizeof(struct kernel_state), &state);
	if (maps->state_map < 0)
		return maps->state_map;
	maps->state = state;
	maps->state->wants_notices = notices;

	maps->qps = make_qp_map("qps", QP_LIMIT, PREALLOCATED_QP_LIMIT);
	if (maps->qps < 0)
		return maps->qps;
	maps->ended_qps = make_qp_map("ended_qps", ENDED_LIMIT, PREALLOCATED_ENDED_LIMIT);
	if (maps->ended_qps < 0)
		return maps->ended_qps;
	maps->notices = map_make_ring("notices", notices ? NOTICE_RING_BYTES : 0);
	if (maps->notices < 0)
		return maps->notices;
	maps->receives = map_make_cache("receives", sizeof(struct receive_key), sizeof(__u32),
	                                options->events ? RECEIVE_LIMIT : 1);
	return maps->receives < 0 ? maps->receives : 0;
}

int kernel_maps_open(struct kernel_maps *maps, const struct probe_options *options)
{
	*maps = (struct kernel_maps){ .qps = -1,
		                      .ended_qps = -1,
		                      .state_map = -1,
		                      .notices = -1,
		                      .calls = -1,
		                      .receives = -1 };

	int error = traffic_maps_open(&maps->traffic, options,
	                              options->timing || options->events || options->on_demand);

	error = error ? error : make_maps(maps, options);
	if (error)
		kernel_maps_close(maps);
	return error;
}

static int share_calls(struct kernel_maps *maps, struct bpf_object *object)
{
	const int wanted = libbpf_num_possible_cpus() * CALLS_PER_CPU;

	if (maps->calls < 0)
		maps->calls =
			map_make_cache("calls", sizeof(struct call_key), sizeof(struct call),
		                       wanted > FEWEST_CALLS ? (uint32_t)wanted : FEWEST_CALLS);
	return maps->calls < 0 ? maps->calls : map_share(object, "calls", maps->calls);
}

int kernel_maps_share(struct kernel_maps *maps, struct bpf_object *object, bool kprobes)
{
	const struct {
		const char *name;
		int map;
	} shared[] = {
		{ "qps", maps->qps },
		{ "ended_qps", maps->ended_qps },
		{ "kernel_state", maps->state_map },
		{ "notices", maps->notices },
		{ "receives", maps->receives },
	};
	int error = traffic_maps_share(&maps->traffic, object);

	for (size_t i = 0; i < ARRAY_SIZE(shared) && !error; i++)
		error = map_share(object, shared[i].name, shared[i].map);
	return error || !kprobes ? error : share_calls(maps, object);
}

void kernel_maps_close(struct kernel_maps *maps)
{
	if (maps->state)
		munmap((void *)maps->state, sizeof(struct kernel_state));
	maps->state = NULL;
	traffic_maps_close(&maps->traffic);
	descriptor_close(&maps->qps);
	descriptor_close(&maps->ended_qps);
	descriptor_close(&maps->state_map);
	descriptor_close(&maps->notices);
	descriptor_close(&maps->calls);
	descriptor_close(&maps->receives);
}
