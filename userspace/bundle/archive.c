// SPDX-License-Identifier: Apache-2.0
#include "bundle/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <fnmatch.h>
#include <string.h>
#include <time.h>

#include "base/log.h"
#include "model/format.h"

static bool add_file(struct archive *archive, const struct archive_file *file)
{
	struct archive_entry *entry = archive_entry_new();

	archive_entry_set_pathname(entry, label_of("ibtrace-bundle/%s", file->name).text);
	archive_entry_set_mode(entry, AE_IFREG | 0644);
	archive_entry_set_size(entry, (la_int64_t)file->size);
	archive_entry_set_mtime(entry, time(NULL), 0);

	const bool is_added =
		archive_write_header(archive, entry) == ARCHIVE_OK &&
		archive_write_data(archive, file->bytes, file->size) == (la_ssize_t)file->size;

	archive_entry_free(entry);
	return is_added;
}

bool archive_write_files(int descriptor, const char *path, const struct archive_file *files,
                         size_t count)
{
	struct archive *archive = archive_write_new();

	archive_write_set_format_ustar(archive);
	archive_write_set_bytes_in_last_block(archive, 1);
	if (!fnmatch("*.?(t)gz", path, FNM_EXTMATCH))
		archive_write_add_filter_gzip(archive);
	else if (fnmatch("*.tar", path, 0))
		archive_write_add_filter_zstd(archive);

	bool is_written = archive_write_open_fd(archive, descriptor) == ARCHIVE_OK;

	for (size_t i = 0; is_written && i < count; i++)
		is_written = add_file(archive, &files[i]);
	is_written = is_written && archive_write_close(archive) == ARCHIVE_OK;
	if (!is_written)
		log_line("cannot write %s: %s", path, strerror(archive_errno(archive)));
	archive_write_free(archive);
	return is_written;
}
