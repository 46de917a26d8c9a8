// SPDX-License-Identifier: Apache-2.0
#include "probe/kernel/probes.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/stat.h>

#include <bpf/btf.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "probe/force.h"
#include "probe/kernel/fentry.h"
#include "probe/kernel_features.h"
#include "probe/layout.h"
#include "probe/privilege.h"
#include "probe/refusal.h"

/* The modules to attach to now, and how. */
struct round {
	bool due[HOOK_SET_COUNT];
	struct attach_plan plans[HOOK_SET_COUNT];
};

static bool is_wanted(const struct kernel_probes *probes, const struct hook *hook)
{
	return hook->names[0] && (hook->need == NEED_ALWAYS || probes->options.events);
}

/* Each load of a module makes its folder anew, with another inode. */
static uint64_t incarnation_of(const struct kernel_probes *probes, size_t index)
{
	char path[96];
	char state[16];
	struct stat status;

	if (!is_wanted(probes, &hook_sets[index].hooks[0]))
		return 0;
	if (probes->modules[index].built_in)
		return 1;
	TEXT_FORMAT(path, "/sys/module/%s/initstate", hook_sets[index].module);
	if (stat(path, &status))
		return 0;
	if (status.st_ino == probes->modules[index].incarnation)
		return status.st_ino;
	return !FILE_READ_TEXT(AT_FDCWD, path, state) && text_equal(state, "live") ? status.st_ino
	                                                                           : 0;
}

static struct btf *parse_kernel_types(void)
{
	return is_forced("no-btf") ? NULL : btf__parse_raw(BTF_DIRECTORY "/vmlinux");
}

static struct btf *parse_module_types(const char *module, struct btf *vmlinux)
{
	char path[96];

	TEXT_FORMAT(path, BTF_DIRECTORY "/%s", module);
	return is_forced("no-module-btf") ? NULL : btf__parse_raw_split(path, vmlinux);
}

static void take_layout(struct layout *layout, const char *module, struct btf *vmlinux)
{
	struct btf *types = parse_module_types(module, vmlinux);

	if (types)
		layout_override(layout, types);
	btf__free(types);
}

/* Notes the hooks that these types have, unless others had them. No module: the kernel itself. */
static void find_functions(const struct hook_set *set, const struct btf *types, const char *module,
                           struct attach_plan *plan)
{
	for (size_t i = 0; types && i < HOOKS_PER_SET; i++) {
		const struct hook *hook = &set->hooks[i];

		for (size_t name = 0; name < HOOK_NAMES && hook->names[name]; name++) {
			const int id = plan->wanted[i] && !plan->functions[i].id
			                       ? layout_function(types, hook->names[name])
			                       : -1;

			if (id < 0)
				continue;
			plan->functions[i] = (struct kernel_function){ module, (uint32_t)id };
			plan->config.argument_counts[hook->id] =
				(uint8_t)layout_argument_count(types, id);
		}
	}
}

/* Functions move from other modules into ib_core, so its types are searched too. */
static void plan_module(const struct kernel_probes *probes, size_t index, struct btf *vmlinux,
                        const struct btf *core, struct attach_plan *plan)
{
	const struct hook_set *set = &hook_sets[index];
	const char *module = set->hooked_module ?: set->module;
	const bool built_in = probes->modules[index].built_in;
	struct btf *own = parse_module_types(module, vmlinux);
	const struct btf *types = built_in ? vmlinux : own;

	plan->has_types = types != NULL;
	plan->config.driver_id = set->driver_ids[0];
	plan->config.hides_qps = set->hides_qps;
	if (types && (!set->hooked_module || built_in))
		layout_override(&plan->config.layout, types);
	if (set->hooked_module) {
		take_layout(&plan->config.layout, hook_sets[UVERBS_SET].module, vmlinux);
		take_layout(&plan->config.layout, set->module, vmlinux);
	}
	layout_force_wrong(&plan->config.layout, vmlinux);
	for (size_t i = 0; i < HOOKS_PER_SET; i++)
		plan->wanted[i] = is_wanted(probes, &set->hooks[i]);
	find_functions(set, types, built_in ? NULL : module, plan);
	find_functions(set, core, hook_sets[CORE_SET].module, plan);
	btf__free(own);
}

/* An out-of-tree ib_core brings its own layout, which its drivers share. */
static void plan_round(struct kernel_probes *probes, struct btf *vmlinux, struct round *round)
{
	struct btf *core = parse_module_types(hook_sets[CORE_SET].module, vmlinux);
	struct hook_config config;

	hook_config_init(&config);
	layout_clear(&config.layout);
	if (is_forced("own-layout"))
		layout_override(&config.layout, vmlinux);
	if (core)
		layout_override(&config.layout, core);
	else if (probes->surveyed->edition)
		config.layout = probes->surveyed->layout;
	if (round->due[CORE_SET])
		probes->layout_certain = core || probes->modules[CORE_SET].built_in;
	for (size_t i = 0; i < HOOK_SET_COUNT; i++) {
		round->plans[i].config = config;
		if (round->due[i])
			plan_module(probes, i, vmlinux, core, &round->plans[i]);
	}
	btf__free(core);
}

static int attach_by(struct kernel_probes *probes, size_t index, const struct attach_plan *plan,
                     enum attach_method method)
{
	return attachment_open(&probes->modules[index].attachment, &hook_sets[index], plan, method,
	                       &probes->maps);
}

static void attach_module(struct kernel_probes *probes, size_t index,
                          const struct attach_plan *plan)
{
	struct module_probes *module = &probes->modules[index];
	const enum attach_method asked = probes->options.attach;
	const char *name = hook_sets[index].name;
	char why[128];
	int error = -1;

	if (index == OBJECTS_SET && !probes->layout_certain && probes->surveyed->gap[0]) {
		TEXT_FORMAT(module->trouble, "the RDMA modules have no BTF, and %s",
		            probes->surveyed->gap);
		return;
	}
	if (index == OBJECTS_SET && !layout_has_objects(&plan->config.layout)) {
		TEXT_COPY(module->trouble, "neither BTF nor a survey through /dev/infiniband tells "
		                           "how the RDMA modules lay out their objects");
		return;
	}
	if (asked == ATTACH_FENTRY && !plan->has_types) {
		TEXT_FORMAT(module->trouble,
		            "%s has no BTF, which fentry needs: leave out --attach",
		            hook_sets[index].module);
		return;
	}
	if (asked != ATTACH_KPROBE && plan->has_types)
		error = attach_by(probes, index, plan, ATTACH_FENTRY);
	if (error && asked != ATTACH_FENTRY)
		error = attach_by(probes, index, plan, ATTACH_KPROBE);

	const char *function = module->attachment.failed_function;

	if (error) {
		explain_bpf_error(why, sizeof(why), error);
		TEXT_FORMAT(module->trouble, "cannot probe %s: %s", function ? function : name,
		            why);
	} else if (function) {
		TEXT_FORMAT(module->trouble, "cannot probe %s, so its events are missing",
		            function);
	}
}

/* Without ib_core's hooks the end of a QP goes unseen, and its address is reused. */
static void attach_round(struct kernel_probes *probes, const struct round *round, bool late)
{
	for (size_t i = 0; i < HOOK_SET_COUNT; i++) {
		if (!round->due[i] ||
		    (i != CORE_SET && !probes->modules[CORE_SET].attachment.object))
			continue;
		attach_module(probes, i, &round->plans[i]);
		probes->modules[i].late_ns = late ? monotonic_ns() : 0;
	}
	/* Parsing the kernel's types took megabytes, which the allocator would otherwise keep. */
	malloc_trim(0);
}

/* Detaches from what was unloaded. True if any module has come or gone. */
static bool find_changes(struct kernel_probes *probes, struct round *round)
{
	const bool is_surveyed_anew = probes->surveyed_edition != probes->surveyed->edition;
	bool changed = false;

	probes->surveyed_edition = probes->surveyed->edition;
	for (size_t i = 0; i < HOOK_SET_COUNT; i++) {
		struct module_probes *module = &probes->modules[i];
		const uint64_t incarnation = incarnation_of(probes, i);

		if (incarnation == module->incarnation && !is_surveyed_anew)
			continue;
		attachment_add_misses(&module->attachment, &probes->detached_misses);
		attachment_close(&module->attachment);
		module->trouble[0] = '\0';
		module->incarnation = incarnation;
		round->due[i] = incarnation != 0;
		changed = true;
	}
	return changed;
}

/* A built-in module has no initstate. Only where ib_core is built in can a driver be. */
static void find_built_in(struct kernel_probes *probes, const struct btf *vmlinux)
{
	if (file_exists(AT_FDCWD, "/sys/module/ib_core/initstate"))
		return;
	for (size_t i = 0; i < HOOK_SET_COUNT; i++) {
		probes->modules[i].built_in =
			layout_function(vmlinux, hook_sets[i].hooks[0].names[0]) >= 0;
		if (!probes->modules[CORE_SET].built_in)
			return;
	}
}

static bool open_maps(struct kernel_probes *probes, struct btf **vmlinux)
{
	int error = kernel_maps_try_privilege();

	if (!error) {
		*vmlinux = parse_kernel_types();
		if (!*vmlinux) {
			TEXT_COPY(probes->obstacle,
			          "this kernel has no BTF (" BTF_DIRECTORY
			          "/vmlinux): boot one built with CONFIG_DEBUG_INFO_BTF");
			return false;
		}
		kernel_features_learn(*vmlinux);
		if (kernel_features()->verifier_is_old) {
			TEXT_COPY(probes->obstacle,
			          "this kernel's BPF is older than Linux 5.12's, and takes no "
			          "pointer "
			          "as a function's argument: the probes need 5.15 or later");
			return false;
		}
		error = kernel_maps_open(&probes->maps, &probes->options);
	}
	if (error)
		explain_bpf_error(probes->obstacle, sizeof(probes->obstacle), error);
	return !error;
}

bool kernel_probes_open(struct kernel_probes *probes, const struct probe_options *options,
                        const struct surveyed_layout *surveyed)
{
	struct round round = { 0 };
	struct btf *vmlinux = NULL;
	char word[96];

	*probes = (struct kernel_probes){ .options = *options, .surveyed = surveyed };
	if (options->no_bpf) {
		TEXT_COPY(probes->obstacle, "BPF is left out (--no-bpf)");
		return false;
	}
	if (find_unknown_forced(word, sizeof(word))) {
		TEXT_FORMAT(probes->obstacle, "IBTRACE_FORCE names no fallback with '%s'", word);
		return false;
	}
	quieten_libbpf();
	fentry_register_sections();

	const bool opened = open_maps(probes, &vmlinux);

	if (opened) {
		find_built_in(probes, vmlinux);
		if (find_changes(probes, &round))
			plan_round(probes, vmlinux, &round);
	}
	btf__free(vmlinux);
	if (opened)
		attach_round(probes, &round, false);
	return opened;
}

bool kernel_probes_refresh(struct kernel_probes *probes)
{
	struct round round = { 0 };

	if (!find_changes(probes, &round))
		return false;

	const bool dropped = privilege_was_dropped();
	struct btf *vmlinux = dropped ? NULL : parse_kernel_types();

	if (vmlinux) {
		plan_round(probes, vmlinux, &round);
		btf__free(vmlinux);
		attach_round(probes, &round, true);
		return true;
	}
	for (size_t i = 0; i < HOOK_SET_COUNT; i++) {
		if (round.due[i])
			TEXT_FORMAT(probes->modules[i].trouble,
			            "%s was loaded after ibtrace %s: restart ibtrace to trace it",
			            hook_sets[i].name,
			            dropped ? "gave up its capabilities" : "lost the kernel's BTF");
	}
	return true;
}

const struct module_probes *kernel_probes_of_driver(const struct kernel_probes *probes,
                                                    uint32_t driver_id)
{
	for (size_t i = 0; i < HOOK_SET_COUNT; i++) {
		if (probes->modules[i].attachment.object &&
		    hook_set_serves(&hook_sets[i], driver_id))
			return &probes->modules[i];
	}
	return NULL;
}

struct miss_counts kernel_probes_misses(const struct kernel_probes *probes)
{
	struct miss_counts misses = probes->detached_misses;

	for (size_t i = 0; i < HOOK_SET_COUNT; i++)
		attachment_add_misses(&probes->modules[i].attachment, &misses);
	return misses;
}

void kernel_probes_close(struct kernel_probes *probes)
{
	for (size_t i = HOOK_SET_COUNT; i--;)
		attachment_close(&probes->modules[i].attachment);
	kernel_maps_close(&probes->maps);
}
