// SPDX-License-Identifier: Apache-2.0
#include "probe/kernel/peek.h"

#include <errno.h>

#include <bpf/bpf.h>

#include "base/memory.h"
#include "peek.skel.h"
#include "probe/kernel/hook_table.h"
#include "probe/refusal.h"

struct peek {
	struct peek_bpf *object;
};

static bool attach(struct peek_bpf *object, bool watches_mlx5)
{
	const struct hook *command = &hook_sets[OBJECTS_SET].hooks[0];

	object->links.note_uobject = bpf_program__attach_kprobe(object->progs.note_uobject, false,
	                                                        "rdma_alloc_commit_uobject");
	for (size_t i = 0; watches_mlx5 && i < HOOK_NAMES && !object->links.note_adapter; i++)
		object->links.note_adapter = bpf_program__attach_kprobe(object->progs.note_adapter,
		                                                        false, command->names[i]);
	return object->links.note_uobject != NULL;
}

struct peek *peek_open(bool watches_mlx5)
{
	quieten_libbpf();

	// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): libbpf frees a skeleton that fails to open
	struct peek_bpf *object = peek_bpf__open_and_load();

	if (!object || !attach(object, watches_mlx5)) {
		const int error = errno;

		peek_bpf__destroy(object);
		errno = error;
		return NULL;
	}

	struct peek *peek = must_calloc(1, sizeof(*peek));

	peek->object = object;
	return peek;
}

static void run(const struct bpf_program *program)
{
	LIBBPF_OPTS(bpf_test_run_opts, options);

	bpf_prog_test_run_opts(bpf_program__fd(program), &options);
}

const volatile struct peek_state *peek_watch(struct peek *peek, int descriptor)
{
	peek->object->bss->seen.descriptor = (uint64_t)descriptor;
	run(peek->object->progs.find_file);
	return &peek->object->bss->seen;
}

uint32_t peek_word(struct peek *peek, uint64_t address)
{
	volatile struct peek_state *seen = &peek->object->bss->seen;
	const uint64_t within = address % sizeof(seen->block);

	if (seen->address != address - within) {
		seen->address = address - within;
		run(peek->object->progs.read_block);
	}
	return seen->block[within / sizeof(seen->block[0])];
}

void peek_close(struct peek *peek)
{
	if (peek)
		peek_bpf__destroy(peek->object);
	free(peek);
}
