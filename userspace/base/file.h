// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Small reads from sysfs and /proc. `directory` is a descriptor, or AT_FDCWD. */

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Read-only; -1 with errno set on failure. */
int file_open(int directory, const char *path, int flags);
/* Whether an open has failed for the limit on open files since the last call. */
bool file_limit_was_hit(void);

/* These give 0 or a negative errno, and the text without its trailing white space. */
int file_read_text(int directory, const char *path, char *text, size_t size);
int file_reread_text(int descriptor, char *text, size_t size);
#define FILE_READ_TEXT(directory, path, array) file_read_text(directory, path, array, sizeof(array))

bool file_read_u64(int directory, const char *path, uint64_t *value);

/* Up to `limit` bytes, terminated, for the caller to free; NULL with errno set on failure. */
char *file_read_all(int directory, const char *path, size_t limit, size_t *length);

/* Gives 0 or an errno. Safe in a signal handler. */
int file_write_all(int descriptor, const char *bytes, size_t length);
/* The last component of a symbolic link's target; empty when there is no such link. */
bool file_link_name(int directory, const char *path, char *name, size_t size);

bool file_exists(int directory, const char *path);
bool file_is_same(const char *path, const char *other_path);
/* A descriptor, or -1 with errno set. */
int directory_open(int directory, const char *path);
DIR *directory_list(int directory, const char *path);
/* The next name that does not start with a dot; NULL at the end, or when `listing` is NULL. */
const char *directory_next(DIR *listing);
void directory_close(DIR *listing);
/* Closes the descriptor if it is one, and sets it to -1. */
void descriptor_close(int *descriptor);
