// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Keeps the hooks of every RDMA module attached, as modules come and go. */

#include "probe/kernel/attachment.h"
#include "probe/layout.h"

struct module_probes {
	struct attachment attachment;
	bool built_in;
	uint64_t incarnation; /* differs each time the module is loaded; 0 while it is not */
	uint64_t late_ns;     /* when it was attached, if that was after the start */
	char trouble[192];
};

struct kernel_probes {
	struct probe_options options;
	char obstacle[256]; /* why there are no probes, and will be none */
	struct kernel_maps maps;
	struct module_probes modules[HOOK_SET_COUNT];
	const struct surveyed_layout *surveyed;
	uint32_t surveyed_edition; /* by which the modules were attached */
	bool layout_certain;       /* ib_core has types of its own, or was built into the kernel */
	struct miss_counts detached_misses;
};

/* False, with nothing to close, when there is an obstacle. */
bool kernel_probes_open(struct kernel_probes *probes, const struct probe_options *options,
                        const struct surveyed_layout *surveyed);
/* Follows the modules that were loaded or unloaded since, and a new survey. True if there was any.
 */
bool kernel_probes_refresh(struct kernel_probes *probes);
/* The probes that count the work of that driver's QPs; NULL when there are none. */
const struct module_probes *kernel_probes_of_driver(const struct kernel_probes *probes,
                                                    uint32_t driver_id);
struct miss_counts kernel_probes_misses(const struct kernel_probes *probes);
void kernel_probes_close(struct kernel_probes *probes);
