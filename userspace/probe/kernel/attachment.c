// SPDX-License-Identifier: Apache-2.0
#include "probe/kernel/attachment.h"

#include <errno.h>
#include <string.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/memory.h"
#include "base/text.h"
#include "probe/kernel_features.h"

static struct bpf_program *find_program(const struct attachment *attachment, size_t hook,
                                        bool at_return)
{
	static const char *const prefixes[2][2] = { { "fentry", "fexit" },
		                                    { "kprobe", "kretprobe" } };
	char name[64];

	TEXT_FORMAT(name, "%s_%s", prefixes[attachment->method == ATTACH_KPROBE][at_return],
	            hook_name(attachment->set->hooks[hook].id));
	return bpf_object__find_program_by_name(attachment->object, name);
}

static struct bpf_program *iterator_of(const struct attachment *attachment)
{
	return bpf_object__find_program_by_name(attachment->object, "list_objects");
}

enum {
	KERNEL_ENOTSUPP = 524 /* the architecture has no fentry: arm64 before 6.4 */
};

/* An error only if the module's probes cannot do without the hook, or the other method must be
 * tried. */
static int go_without(struct attachment *attachment, size_t index, int error)
{
	const struct hook *hook = &attachment->set->hooks[index];

	if (hook->need != NEED_IF_PRESENT)
		attachment->failed_function = hook->names[0];
	return hook->need == NEED_ALWAYS ||
	                       (attachment->method == ATTACH_FENTRY && error == -KERNEL_ENOTSUPP)
	               ? error
	               : 0;
}

static void choose_program(struct attachment *attachment, size_t hook, bool at_return)
{
	struct bpf_program *program = find_program(attachment, hook, at_return);

	(at_return ? attachment->returns : attachment->entries)[hook].program = program;
	if (program)
		bpf_program__set_autoload(program, true);
}

static int choose_programs(struct attachment *attachment, const struct attach_plan *plan)
{
	struct bpf_program *program;
	int error = 0;

	bpf_object__for_each_program(program, attachment->object)
		bpf_program__set_autoload(program, program == iterator_of(attachment));
	for (size_t hook = 0; hook < HOOKS_PER_SET && !error; hook++) {
		if (!plan->wanted[hook])
			continue;
		/* A function that the types leave out may still take a kprobe. */
		if (!plan->functions[hook].id &&
		    (attachment->method == ATTACH_FENTRY ||
		     (plan->has_types && attachment->set->hooks[hook].need == NEED_IF_PRESENT))) {
			error = go_without(attachment, hook, -ENOENT);
			continue;
		}
		choose_program(attachment, hook, false);
		choose_program(attachment, hook, true);
	}
	return error;
}

static int load_with_targets(const struct attachment *attachment, const struct attach_plan *plan)
{
	struct fentry_target targets[2 * HOOKS_PER_SET];

	for (size_t hook = 0; hook < HOOKS_PER_SET; hook++) {
		const struct kernel_function function = plan->functions[hook];

		targets[2 * hook] =
			(struct fentry_target){ attachment->entries[hook].program, function };
		targets[2 * hook + 1] =
			(struct fentry_target){ attachment->returns[hook].program, function };
	}
	return fentry_load(attachment->object, targets, ARRAY_SIZE(targets));
}

static int load(struct attachment *attachment, const struct attach_plan *plan,
                struct kernel_maps *maps)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = attachment->set->name);
	size_t size;
	const void *bytes = attachment->set->object(&size);

	attachment->object = bpf_object__open_mem(bytes, size, &options);
	if (!attachment->object)
		return -errno;

	struct bpf_map *config =
		bpf_object__find_map_by_name(attachment->object, HOOK_CONFIG_SECTION);
	int error = bpf_map__set_initial_value(config, &plan->config, sizeof(plan->config));

	maps_fit_kernel(attachment->object);
	if (!error)
		error = kernel_maps_share(maps, attachment->object,
		                          attachment->method == ATTACH_KPROBE);
	error = error ? error : choose_programs(attachment, plan);
	if (error)
		return error;
	return attachment->method == ATTACH_FENTRY ? load_with_targets(attachment, plan)
	                                           : bpf_object__load(attachment->object);
}

static int attach_program(const struct attachment *attachment, size_t hook, bool at_return,
                          struct attached_program *attached)
{
	const char *const *names = attachment->set->hooks[hook].names;

	if (!attached->program)
		return 0;
	if (attachment->method == ATTACH_FENTRY)
		attached->link = bpf_program__attach_trace(attached->program);
	for (size_t i = 0;
	     attachment->method == ATTACH_KPROBE && i < HOOK_NAMES && names[i] && !attached->link;
	     i++)
		attached->link = bpf_program__attach_kprobe(attached->program, at_return, names[i]);
	return attached->link ? 0 : -errno;
}

static int attach(struct attachment *attachment)
{
	for (size_t hook = 0; hook < HOOKS_PER_SET; hook++) {
		int error = attach_program(attachment, hook, false, &attachment->entries[hook]);

		if (!error)
			error = attach_program(attachment, hook, true, &attachment->returns[hook]);
		if (error && go_without(attachment, hook, error))
			return error;
	}
	if (!iterator_of(attachment))
		return 0;
	attachment->iterator = bpf_program__attach_iter(iterator_of(attachment), NULL);
	return attachment->iterator ? 0 : -errno;
}

int attachment_open(struct attachment *attachment, const struct hook_set *set,
                    const struct attach_plan *plan, enum attach_method method,
                    struct kernel_maps *maps)
{
	*attachment = (struct attachment){ .set = set, .method = method };

	int error = load(attachment, plan, maps);

	error = error ? error : attach(attachment);
	if (error)
		attachment_close(attachment);
	return error;
}

/* The field is newer than the headers that this is built with, so the kernel says where it is. */
static uint64_t kprobe_misses(const struct bpf_link *link)
{
	const uint32_t offset = kernel_features()->kprobe_misses_offset;
	uint64_t info[32] = { 0 };
	uint32_t size = offset + sizeof(info[0]);

	if (!offset || size > sizeof(info) ||
	    bpf_obj_get_info_by_fd(bpf_link__fd(link), info, &size))
		return 0;
	return info[offset / sizeof(info[0])];
}

static uint64_t misses_of(const struct attachment *attachment,
                          const struct attached_program *attached)
{
	struct bpf_prog_info info = { 0 };
	uint32_t size = sizeof(info);

	if (!attached->link ||
	    bpf_obj_get_info_by_fd(bpf_program__fd(attached->program), &info, &size))
		return 0;
	return info.recursion_misses +
	       (attachment->method == ATTACH_KPROBE ? kprobe_misses(attached->link) : 0);
}

void attachment_add_misses(const struct attachment *attachment, struct miss_counts *misses)
{
	if (!attachment->object)
		return;
	if (attachment->method == ATTACH_KPROBE && !kernel_features()->kprobe_misses_offset)
		misses->uncountable = true;
	for (size_t hook = 0; hook < HOOKS_PER_SET; hook++) {
		const enum hook_id id = attachment->set->hooks[hook].id;
		const uint64_t entries = misses_of(attachment, &attachment->entries[hook]);
		const uint64_t returns = misses_of(attachment, &attachment->returns[hook]);
		/* Of a post, the entry counts; of any other call, either half loses the whole. */
		const uint64_t calls =
			id == HOOK_post_send || entries > returns ? entries : returns;

		misses->all += calls;
		if (id == HOOK_post_send) {
			misses->posts += entries;
			misses->returns += returns;
		}
		if (id == HOOK_post_send || id == HOOK_poll_cq)
			misses->data_path += calls;
	}
}

void attachment_close(struct attachment *attachment)
{
	for (size_t hook = HOOKS_PER_SET; hook--;) {
		bpf_link__destroy(attachment->returns[hook].link);
		bpf_link__destroy(attachment->entries[hook].link);
	}
	bpf_link__destroy(attachment->iterator);
	attachment->iterator = NULL;
	bpf_object__close(attachment->object);
	attachment->object = NULL;
	memset(attachment->entries, 0, sizeof(attachment->entries));
	memset(attachment->returns, 0, sizeof(attachment->returns));
}
