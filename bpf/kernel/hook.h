// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

/* The two ways to attach, fentry and kprobe, over one handler. */

#include <linux/types.h>

#include <asm/ptrace.h>

#include "state.h"

#include <bpf/bpf_tracing.h>

#include "hooks.h"

#define CALL_RETURN_ADDRESS_SIZE (sizeof(long) * RETURN_ADDRESS_ON_STACK)
#ifdef __TARGET_ARCH_x86
#define RETURN_ADDRESS_ON_STACK 1
#else
#define RETURN_ADDRESS_ON_STACK 0
#endif

const volatile struct hook_config config SEC(HOOK_CONFIG_SECTION);

SHARED_HASH(calls, struct call_key, struct call);

char LICENSE[] SEC("license") = "Dual BSD/GPL";

/* In assembly, since the verifier wants a constant offset and the compiler would compute one. */
#define CONTEXT_SLOT(slot)                                                                         \
	case slot:                                                                                 \
		asm volatile("%0 = *(u64 *)(%1 + 8 * " #slot ")" : "=r"(value) : "r"(context));    \
		break

/* Works without bpf_get_func_ret, which came with Linux 5.17. */
static __always_inline __u64 fexit_result(const __u64 *context, enum hook_id hook)
{
	__u64 value = 0;

	switch (config.argument_counts[hook]) {
		CONTEXT_SLOT(2);
		CONTEXT_SLOT(3);
		CONTEXT_SLOT(4);
		CONTEXT_SLOT(5);
		CONTEXT_SLOT(6);
		CONTEXT_SLOT(7);
	}
	return value;
}

/* Copied as plain numbers: the verifier allows no load of a pointer to a pointer. */
static __always_inline void call_from_context(struct call *call, const __u64 *context)
{
	bpf_probe_read_kernel(call->arguments, sizeof(call->arguments), context);
}

static __always_inline void call_from_registers(struct call *call, struct pt_regs *registers)
{
	call->arguments[0] = PT_REGS_PARM1(registers);
	call->arguments[1] = PT_REGS_PARM2(registers);
	call->arguments[2] = PT_REGS_PARM3(registers);
	call->arguments[3] = PT_REGS_PARM4(registers);
}

static __always_inline void call_save(struct call *call, struct pt_regs *registers,
                                      enum hook_id hook)
{
	const struct call_key key = { PT_REGS_SP(registers) + CALL_RETURN_ADDRESS_SIZE, hook };

	call_from_registers(call, registers);
	bpf_map_update_elem(&calls, &key, call, BPF_ANY);
}

static __always_inline bool call_restore(struct call *call, struct pt_regs *registers,
                                         enum hook_id hook)
{
	const struct call_key key = { PT_REGS_SP(registers), hook };
	const struct call *saved = bpf_map_lookup_elem(&calls, &key);

	if (!saved)
		return false;
	*call = *saved;
	call->result = PT_REGS_RC(registers);
	bpf_map_delete_elem(&calls, &key);
	return true;
}

#define SECTION_fentry    FENTRY_SECTION
#define SECTION_fexit     FEXIT_SECTION
#define SECTION_kprobe    "kprobe"
#define SECTION_kretprobe "kretprobe"

#define PROGRAM(kind, name, parameter)                                                             \
	SEC(SECTION_##kind)                                                                        \
	int kind##_##name(parameter)

#define ON_ENTRY(name, handler)                                                                    \
	PROGRAM(fentry, name, __u64 *context)                                                      \
	{                                                                                          \
		struct call call = { 0 };                                                          \
		call_from_context(&call, context);                                                 \
		handler(&call);                                                                    \
		return 0;                                                                          \
	}                                                                                          \
	PROGRAM(kprobe, name, struct pt_regs *registers)                                           \
	{                                                                                          \
		struct call call = { 0 };                                                          \
		call_from_registers(&call, registers);                                             \
		handler(&call);                                                                    \
		return 0;                                                                          \
	}

/* `matters` tells from the result alone whether the handler has anything to do. */
#define RETURN_PROGRAMS(name, matters, handler)                                                    \
	PROGRAM(fexit, name, __u64 *context)                                                       \
	{                                                                                          \
		const __u64 result = fexit_result(context, HOOK_##name);                           \
		if (!matters(result))                                                              \
			return 0;                                                                  \
		struct call call = { 0 };                                                          \
		call_from_context(&call, context);                                                 \
		/* Through a helper, which makes a number of a result that is a pointer. */        \
		bpf_probe_read_kernel(&call.result, sizeof(call.result), &result);                 \
		handler(&call);                                                                    \
		return 0;                                                                          \
	}                                                                                          \
	PROGRAM(kretprobe, name, struct pt_regs *registers)                                        \
	{                                                                                          \
		struct call call;                                                                  \
		if (call_restore(&call, registers, HOOK_##name) && matters(call.result))           \
			handler(&call);                                                            \
		return 0;                                                                          \
	}

#define ON_RETURN(name, matters, handler)                                                          \
	PROGRAM(kprobe, name, struct pt_regs *registers)                                           \
	{                                                                                          \
		struct call call = { 0 };                                                          \
		call_save(&call, registers, HOOK_##name);                                          \
		return 0;                                                                          \
	}                                                                                          \
	RETURN_PROGRAMS(name, matters, handler)

/* An int result leaves the upper half of its register undefined. */
#define IS_ZERO(result)          ((int)(result) == 0)
#define IS_NOT_ZERO(result)      ((int)(result) != 0)
#define IS_POSITIVE(result)      ((int)(result) > 0)
#define IS_ERROR_POINTER(result) ((result) >= (__u64)-4095)
#define IS_POINTER(result)       (!IS_ERROR_POINTER(result))
