// SPDX-License-Identifier: Apache-2.0
#include "probe/kernel/fentry.h"

#include <errno.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/text.h"
#include "hooks.h"

struct loading {
	const struct fentry_target *targets;
	size_t count;
	int types; /* the module's BTF; 0 for the kernel's */
};

/* libbpf's callback has no argument to carry it. */
static _Thread_local struct loading loading;

static int set_target(struct bpf_program *program, struct bpf_prog_load_opts *options, long cookie)
{
	(void)cookie;
	for (size_t i = 0; i < loading.count; i++) {
		if (loading.targets[i].program == program) {
			options->attach_btf_id = loading.targets[i].function_id;
			options->attach_btf_obj_fd = (uint32_t)loading.types;
			return 0;
		}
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

int fentry_load(struct bpf_object *object, const char *module, const struct fentry_target *targets,
                size_t count)
{
	const int types = module ? open_module_types(module) : 0;

	if (types < 0)
		return types;
	loading = (struct loading){ targets, count, types };

	const int error = bpf_object__load(object);

	loading = (struct loading){ 0 };
	if (module)
		close(types);
	return error;
}
