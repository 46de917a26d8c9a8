// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Which kernel functions are hooked, by module. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "driver_table.h"
#include "hooks.h"

#define DRIVER_SET(name, ...) SET_OF_##name,
enum {
	HOOKS_PER_SET = 8,
	HOOK_NAMES = 2,
	CORE_SET = 0, /* ib_core's, without which no other makes sense */
	UVERBS_SET,
	CM_SET,
	OBJECTS_SET, /* a kind of evidence of its own */
	PROBED_DRIVERS(DRIVER_SET) HOOK_SET_COUNT
};

enum hook_need {
	NEED_ALWAYS,     /* its module's probes are of no use without it */
	NEED_FOR_EVENTS, /* its absence is reported */
	NEED_IF_PRESENT, /* for events too, but only some builds have the function */
};

struct hook {
	enum hook_id id;
	const char *names[HOOK_NAMES]; /* a second, where kernels or drivers differ */
	enum hook_need need;
};

struct hook_set {
	const char *name;
	const char *module;
	const void *(*object)(size_t *size);
	struct hook hooks[HOOKS_PER_SET]; /* attached in this order, up to one without a name */
	uint8_t driver_ids[2];            /* enum rdma_driver_id; 0 unless it is a driver */
	bool answers_in_full;             /* others leave parts of a query's reply unset */
	bool hides_qps;
	const char *hooked_module; /* that has the functions, where `module` has only the types */
};

extern const struct hook_set hook_sets[HOOK_SET_COUNT];

const char *hook_name(enum hook_id id);
bool hook_set_serves(const struct hook_set *set, uint32_t driver_id);
/* Sets what is the same for every object: the pid namespace, the page size, the owners of unique
 * ids. */
void hook_config_init(struct hook_config *config);
