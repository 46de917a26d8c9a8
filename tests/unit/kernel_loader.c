// SPDX-License-Identifier: Apache-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <cmocka.h>
#include <gelf.h>

#include "base/text.h"
#include "probe/force.h"
#include "probe/kernel/fentry.h"
#include "probe/kernel/hook_table.h"
#include "probe/layout.h"

/* struct ib_qp { u32 qp_num; union { struct { u32 task; } res; }; }, after `padding` bytes. */
static void add_qp(struct btf *btf, int padding)
{
	const int number = btf__add_int(btf, "u32", 4, 0);
	const int resource = btf__add_struct(btf, "rdma_restrack_entry", 16);

	btf__add_field(btf, "task", number, 8 * 8, 0);

	const int anonymous = btf__add_union(btf, NULL, 16);

	btf__add_field(btf, "res", resource, 0, 0);
	btf__add_struct(btf, "ib_qp", 256);
	btf__add_field(btf, "qp_num", number, 8 * padding, 0);
	btf__add_field(btf, NULL, anonymous, 8 * (padding + 16), 0);
}

static void a_module_with_its_own_layout_overrides_the_kernels(void **state)
{
	struct btf *kernel = btf__new_empty();
	struct layout layout;

	(void)state;
	add_qp(kernel, 0);

	struct btf *in_tree = btf__new_empty_split(kernel);
	struct btf *out_of_tree = btf__new_empty_split(kernel);

	add_qp(out_of_tree, 40);
	layout_clear(&layout);
	layout_override(&layout, in_tree);
	assert_int_equal(layout.offsets[FIELD_QP_NUMBER], NOT_OVERRIDDEN);
	layout_override(&layout, out_of_tree);
	assert_int_equal(layout.offsets[FIELD_QP_NUMBER], 40);
	assert_int_equal(layout.offsets[FIELD_QP_TASK], 40 + 16 + 8);
	assert_int_equal(layout.offsets[FIELD_QP_PORT], NOT_OVERRIDDEN);
	assert_int_equal(layout.offsets[FIELD_DEVICE_INDEX], NOT_OVERRIDDEN);
	btf__free(out_of_tree);
	btf__free(in_tree);
	btf__free(kernel);
}

static void the_list_of_fallbacks_is_read_by_whole_words(void **state)
{
	char word[96];

	(void)state;
	setenv("IBTRACE_FORCE", ",no-module-btf,,wrong=ib_qp.port", 1);
	assert_true(is_forced("no-module-btf"));
	assert_true(is_forced("wrong=ib_qp.port"));
	assert_false(is_forced("no-btf"));
	assert_false(find_unknown_forced(word, sizeof(word)));
	setenv("IBTRACE_FORCE", "old-kernel,wrong=ib_qp.prot", 1);
	assert_true(find_unknown_forced(word, sizeof(word)));
	assert_string_equal(word, "wrong=ib_qp.prot");
	unsetenv("IBTRACE_FORCE");
	assert_false(is_forced("old-kernel"));
}

static size_t check_helper_calls(const Elf_Data *code)
{
	size_t calls = 0;

	for (size_t at = 0; at < code->d_size; at += sizeof(struct bpf_insn)) {
		struct bpf_insn instruction;

		memcpy(&instruction, (const char *)code->d_buf + at, sizeof(instruction));
		if (instruction.code != (BPF_JMP | BPF_CALL) || instruction.src_reg)
			continue;
		/* Helpers are numbered as they came, and this was the last of Linux 5.15. */
		assert_in_range(instruction.imm, 1, BPF_FUNC_task_pt_regs);
		calls++;
	}
	return calls;
}

static void no_program_calls_a_helper_newer_than_linux_5_15(void **state)
{
	(void)state;
	elf_version(EV_CURRENT);
	for (size_t set = 0; set < HOOK_SET_COUNT; set++) {
		size_t size;
		size_t calls = 0;
		const void *bytes = hook_sets[set].object(&size);
		Elf *elf = elf_memory((char *)bytes, size);
		GElf_Shdr header;

		for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
			if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
				calls += check_helper_calls(elf_getdata(section, NULL));
		}
		assert_true(calls > 0);
		elf_end(elf);
	}
}

static bool has_program(const struct bpf_object *object, const char *prefix, enum hook_id hook)
{
	char name[64];

	TEXT_FORMAT(name, "%s_%s", prefix, hook_name(hook));

	const struct bpf_program *program = bpf_object__find_program_by_name(object, name);

	return program && bpf_program__type(program) ==
	                          (prefix[0] == 'f' ? BPF_PROG_TYPE_TRACING : BPF_PROG_TYPE_KPROBE);
}

static void every_hook_has_programs_for_both_methods(void **state)
{
	(void)state;
	fentry_register_sections();
	for (const struct hook_set *set = hook_sets; set < hook_sets + HOOK_SET_COUNT; set++) {
		size_t size;
		const void *bytes = set->object(&size);
		struct bpf_object *object = bpf_object__open_mem(bytes, size, NULL);

		assert_non_null(object);
		for (size_t i = 0; i < HOOKS_PER_SET && set->hooks[i].names[0]; i++) {
			const enum hook_id hook = set->hooks[i].id;

			assert_true(has_program(object, "kprobe", hook));
			assert_true(has_program(object, "fentry", hook) ||
			            has_program(object, "fexit", hook));
			assert_int_equal(has_program(object, "fexit", hook),
			                 has_program(object, "kretprobe", hook));
		}
		bpf_object__close(object);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_module_with_its_own_layout_overrides_the_kernels),
		cmocka_unit_test(the_list_of_fallbacks_is_read_by_whole_words),
		cmocka_unit_test(no_program_calls_a_helper_newer_than_linux_5_15),
		cmocka_unit_test(every_hook_has_programs_for_both_methods),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
