// SPDX-License-Identifier: Apache-2.0
#include "probe/kernel/fentry.h"

#include <errno.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/file.h"
#include "base/text.h"
#include "hooks.h"

struct loading {
	const struct fentry_target *targets;
	size_t count;
	const char *module; /* of the last target that has one */
	int types;
};

/* libbpf's callback has no argument to carry it. */
static _Thread_local struct loading loading;

static bool is_of_module(int types, const char *module)
{
	char name[64] = "";
	struct bpf_btf_info info = { .name = (uintptr_t)name, .name_len = sizeof(name) };
	uint32_t size = sizeof(info);

	return !bpf_obj_get_info_by_fd(types, &info, &size) && info.kernel_btf &&
	       text_equal(name, module);
}

/* The last of that name: a module that was unloaded can leave its types behind for a while. */
static int open_module_types(const char *module)
{
	int found = -ENOENT;
	int error;

	for (uint32_t id = 0; !(error = bpf_btf_get_next_id(id, &id));) {
		const int types = bpf_btf_get_fd_by_id(id);
		const bool wanted = types >= 0 && is_of_module(types, module);
		const int unwanted = wanted ? found : types;

		if (unwanted >= 0)
			close(unwanted);
		if (wanted)
			found = types;
	}
	return found >= 0 ? found : error;
}

static int set_target(struct bpf_program *program, struct bpf_prog_load_opts *options, long cookie)
{
	(void)cookie;
	for (size_t i = 0; i < loading.count; i++) {
		const struct kernel_function *function = &loading.targets[i].function;

		if (loading.targets[i].program != program)
			continue;
		if (function->module && function->module != loading.module) {
			descriptor_close(&loading.types);
			loading.module = function->module;
			loading.types = open_module_types(function->module);
		}
		if (function->module && loading.types < 0)
			return loading.types;
		options->attach_btf_id = function->id;
		options->attach_btf_obj_fd = function->module ? (uint32_t)loading.types : 0;
		return 0;
	}
	return -ENOENT;
}

void fentry_register_sections(void)
{
	LIBBPF_OPTS(libbpf_prog_handler_opts, handler, .prog_prepare_load_fn = set_target);
	static bool registered;

	if (registered)
		return;
	registered = true;
	libbpf_register_prog_handler(FENTRY_SECTION, BPF_PROG_TYPE_TRACING, BPF_TRACE_FENTRY,
	                             &handler);
	libbpf_register_prog_handler(FEXIT_SECTION, BPF_PROG_TYPE_TRACING, BPF_TRACE_FEXIT,
	                             &handler);
}

int fentry_load(struct bpf_object *object, const struct fentry_target *targets, size_t count)
{
	loading = (struct loading){ targets, count, NULL, -1 };

	const int error = bpf_object__load(object);

	descriptor_close(&loading.types);
	return error;
}
