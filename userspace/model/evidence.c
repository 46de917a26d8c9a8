// SPDX-License-Identifier: Apache-2.0
#include "model/evidence.h"

#include <stdarg.h>
#include <stdio.h>

void evidence_set(struct evidence *evidence, enum evidence_state state, const char *format, ...)
{
	va_list arguments;

	evidence->state = state;
	va_start(arguments, format);
	vsnprintf(evidence->reason, sizeof(evidence->reason), format, arguments);
	va_end(arguments);
}

#define EVIDENCE_ROW(id, ...) { __VA_ARGS__ },
const struct evidence_row evidence_kinds[] = { EVIDENCE_KINDS(EVIDENCE_ROW) };

const char *evidence_kind_name(enum evidence_kind kind)
{
	return evidence_kinds[kind].key;
}

const char *evidence_state_name(enum evidence_state state)
{
	static const char *const names[] = { "off", "partial", "on" };

	return names[state];
}

#define LOSS_ROW(id, name, meaning) { name, meaning },
static const struct {
	const char *name;
	const char *meaning;
} losses[] = { LOSS_CAUSES(LOSS_ROW) };

const char *loss_name(enum loss_cause cause)
{
	return losses[cause].name;
}

const char *loss_meaning(enum loss_cause cause)
{
	return losses[cause].meaning;
}
