// SPDX-License-Identifier: Apache-2.0
#include "probe/maps.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/memory.h"
#include "probe/kernel_features.h"

enum {
	BATCH_ENTRIES = 256
};

int map_make_hash(const char *name, const struct hash_shape *shape)
{
	const bool grows = kernel_features()->maps_grow;
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = grows ? BPF_F_NO_PREALLOC : 0);

	return bpf_map_create(BPF_MAP_TYPE_HASH, name, shape->key_size, shape->value_size,
	                      grows ? shape->limit : shape->preallocated_limit, &options);
}

int map_make_cache(const char *name, uint32_t key_size, uint32_t value_size, uint32_t limit)
{
	return bpf_map_create(BPF_MAP_TYPE_LRU_HASH, name, key_size, value_size, limit, NULL);
}

int map_make_ring(const char *name, uint32_t bytes)
{
	const uint32_t page = (uint32_t)sysconf(_SC_PAGESIZE);

	return bpf_map_create(BPF_MAP_TYPE_RINGBUF, name, 0, 0, bytes > page ? bytes : page, NULL);
}

int map_make_value(const char *name, size_t size, void **value)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
	const int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, name, sizeof(uint32_t), (uint32_t)size,
	                               1, &options);

	if (map < 0)
		return map;

	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);

	if (memory == MAP_FAILED) {
		const int error = -errno;

		close(map);
		return error;
	}
	*value = memory;
	return map;
}

void maps_fit_kernel(struct bpf_object *object)
{
	struct bpf_map *map;

	bpf_object__for_each_map(map, object) {
		if (!kernel_features()->maps_grow && bpf_map__map_flags(map) & BPF_F_NO_PREALLOC) {
			bpf_map__set_map_flags(map, 0);
			bpf_map__set_max_entries(map, bpf_map__max_entries(map) / 4);
		}
	}
}

int map_share(struct bpf_object *object, const char *name, int map)
{
	struct bpf_map *own = bpf_object__find_map_by_name(object, name);

	return own ? bpf_map__reuse_fd(own, map) : 0;
}

static int visit_batches(__typeof__(bpf_map_lookup_batch) *read, int map, size_t key_size,
                         size_t value_size, map_visitor *visit, void *context)
{
	char *keys = must_calloc(BATCH_ENTRIES, key_size);
	char *values = must_calloc(BATCH_ENTRIES, value_size);
	uint32_t position = 0;
	int error = 0;

	for (bool first = true; !error; first = false) {
		uint32_t count = BATCH_ENTRIES;

		error = read(map, first ? NULL : &position, &position, keys, values, &count, NULL);
		if (error && error != -ENOENT)
			break;
		for (size_t i = 0; i < count; i++)
			visit(context, keys + i * key_size, values + i * value_size);
	}
	free(keys);
	free(values);
	return error == -ENOENT ? 0 : error;
}

int map_each(int map, size_t key_size, size_t value_size, map_visitor *visit, void *context)
{
	return visit_batches(bpf_map_lookup_batch, map, key_size, value_size, visit, context);
}

int map_drain(int map, size_t key_size, size_t value_size, map_visitor *visit, void *context)
{
	return visit_batches(bpf_map_lookup_and_delete_batch, map, key_size, value_size, visit,
	                     context);
}
