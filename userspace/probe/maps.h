// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Makes, shares and reads BPF maps. Those that make one give a descriptor or a negative errno. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct bpf_object;

struct hash_shape {
	uint32_t key_size;
	uint32_t value_size;
	uint32_t limit;
	uint32_t preallocated_limit; /* where the kernel cannot let it grow with use */
};

int map_make_hash(const char *name, const struct hash_shape *shape);
/* A hash that forgets its least used entries when full. */
int map_make_cache(const char *name, uint32_t key_size, uint32_t value_size, uint32_t limit);
int map_make_ring(const char *name, uint32_t bytes);
/* An array of one value, which is also mapped at `*value`. */
int map_make_value(const char *name, size_t size, void **value);

/* Where the kernel cannot let hashes grow, makes those of an opened object small and whole. */
void maps_fit_kernel(struct bpf_object *object);
/* Has an opened object use this map for its own of that name, if it has one. 0 or an errno. */
int map_share(struct bpf_object *object, const char *name, int map);

typedef void map_visitor(void *context, const void *key, const void *value);
/* Visits each entry of a hash once, while programs go on changing it. 0 or a negative errno. */
int map_each(int map, size_t key_size, size_t value_size, map_visitor *visit, void *context);
/* The same, and leaves it empty. */
int map_drain(int map, size_t key_size, size_t value_size, map_visitor *visit, void *context);
