// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct archive_file {
	const char *name;
	const char *bytes;
	size_t size;
};

/* A tar archive of one folder, compressed as `path` ends, or else by zstd. False after saying why.
 */
bool archive_write_files(int descriptor, const char *path, const struct archive_file *files,
                         size_t count);
