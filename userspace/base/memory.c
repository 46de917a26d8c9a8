// SPDX-License-Identifier: Apache-2.0
#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *or_die(void *block)
{
	if (!block) {
		fputs("ibtrace: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return block;
}

void *must_calloc(size_t count, size_t size)
{
	return or_die(calloc(count ? count : 1, size));
}

void *must_resize(void *block, size_t count, size_t size)
{
	return or_die(reallocarray(block, count ? count : 1, size));
}

char *must_strdup(const char *text)
{
	return or_die(strdup(text));
}

FILE *must_open_memstream(char **text, size_t *size)
{
	return or_die(open_memstream(text, size));
}
