// SPDX-License-Identifier: Apache-2.0
#include "cli/serve/textfile.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

bool textfile_check(const char *path, bool *foreign)
{
	char directory[PATH_MAX];
	struct stat status;

	if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
		log_line("--textfile replaces its file, and %s is not a regular file", path);
		return false;
	}
	TEXT_COPY(directory, path);
	if (stat(dirname(directory), &status) != 0) {
		log_line("cannot write %s: %s", path, strerror(errno));
		return false;
	}
	*foreign = status.st_uid != geteuid();
	return true;
}

bool textfile_replace(const char *path, const char *text, size_t length)
{
	char draft[PATH_MAX + sizeof(".XXXXXX")];

	/* The collector reads only names that end in .prom, so it never sees the draft. */
	TEXT_FORMAT(draft, "%s.XXXXXX", path);

	const int descriptor = mkostemp(draft, O_CLOEXEC);

	/* node_exporter runs as another user. */
	const bool written = descriptor >= 0 && !fchmod(descriptor, 0644) &&
	                     !file_write_all(descriptor, text, length);

	if (descriptor >= 0 && !close(descriptor) && written && !rename(draft, path))
		return true;
	log_line("cannot write %s: %s", path, strerror(errno));
	if (descriptor >= 0)
		unlink(draft);
	return false;
}
