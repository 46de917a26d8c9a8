// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The maps that all objects of kernel probes share, and that outlive a driver's reload. */

#include "kernel_qp.h"
#include "probe/traffic_maps.h"

struct kernel_maps {
	struct traffic_maps traffic;
	int qps;
	int ended_qps;
	int state_map;
	int notices;
	int calls; /* made when the first kprobe needs it */
	int receives;
	volatile struct kernel_state *state;
};

/* These give 0 or a negative errno. Without privilege, the first is what fails. */
int kernel_maps_try_privilege(void);
int kernel_maps_open(struct kernel_maps *maps, const struct probe_options *options);
int kernel_maps_share(struct kernel_maps *maps, struct bpf_object *object, bool kprobes);
void kernel_maps_close(struct kernel_maps *maps);
