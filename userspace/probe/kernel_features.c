// SPDX-License-Identifier: Apache-2.0
#include "probe/kernel_features.h"

#include <bpf/btf.h>

#include "base/lock.h"
#include "probe/force.h"
#include "probe/layout.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kernel_features features;
static bool learnt;

static void learn(const struct btf *vmlinux)
{
	learnt = true;
	if (!vmlinux || is_forced("old-kernel"))
		return;

	const int link_info = btf__find_by_name_kind(vmlinux, "bpf_link_info", BTF_KIND_STRUCT);
	const int program_info = btf__find_by_name_kind(vmlinux, "bpf_prog_info", BTF_KIND_STRUCT);
	const int32_t misses = layout_offset(vmlinux, link_info, "perf_event.kprobe.missed");

	/* Both came with Linux 5.12, and a vendor's backport of BPF brings both. */
	features.verifier_is_old = layout_offset(vmlinux, program_info, "recursion_misses") < 0;
	features.maps_grow = btf__find_by_name_kind(vmlinux, "bpf_mem_alloc", BTF_KIND_STRUCT) > 0;
	features.kprobe_misses_offset = misses > 0 ? (uint32_t)misses : 0;
}

void kernel_features_learn(const struct btf *vmlinux)
{
	HOLD(&lock);
	if (!learnt)
		learn(vmlinux);
}

const struct kernel_features *kernel_features(void)
{
	HOLD(&lock);
	if (!learnt) {
		struct btf *vmlinux = btf__parse_raw(BTF_DIRECTORY "/vmlinux");

		learn(vmlinux);
		btf__free(vmlinux);
	}
	return &features;
}
