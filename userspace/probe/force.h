// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * IBTRACE_FORCE, a list with commas, is for tests and bug reports, and no stable interface. It
 *makes ibtrace act as if:
 *
 *	old-kernel          maps could not grow, kprobe misses not be counted, nor uprobes share
 *links no-btf              the kernel had no BTF no-module-btf       no module had BTF no-survey no
 *offset could be searched for own-layout          ib_core brought its own types, so that the loader
 *supplies every offset wrong=STRUCT.FIELD  that field of fields.h were 8 bytes from where it is
 *	unsafe-returns      a return probe could kill an application under seccomp
 */

#include <stdbool.h>
#include <stddef.h>

bool is_forced(const char *fallback);
/* Copies the first word of the list that names no fallback; false when all do. */
bool find_unknown_forced(char *word, size_t size);
