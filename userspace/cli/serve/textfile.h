// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The file that node_exporter's textfile collector reads. These are false after saying why. */

#include <stdbool.h>
#include <stddef.h>

/* `foreign` tells whether its directory belongs to another user. */
bool textfile_check(const char *path, bool *foreign);
/* A reader sees the old text or the new, never a part. */
bool textfile_replace(const char *path, const char *text, size_t length);
