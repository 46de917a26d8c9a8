// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stddef.h>
#include <stdio.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* These never return NULL: running out of memory ends the program with a message. */
void *must_calloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *must_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
/* It is ended by fclose(). */
FILE *must_open_memstream(char **text, size_t *size);
char *must_strdup(const char *text) __attribute__((returns_nonnull));
