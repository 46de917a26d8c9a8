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

static bool write_and_close(int descriptor, const char *text, size_t length)
{
	FILE *file = fdopen(descriptor, "w");

	if (!file) {
		close(descriptor);
		return false;
	}

	/* node_exporter runs as another user. */
	const bool written = fchmod(descriptor, 0644) == 0 && fwrite(text, length, 1, file) == 1;

	return fclose(file) == 0 && written;
}

bool textfile_replace(const char *path, const char *text, size_t length)
{
	char draft[PATH_MAX + sizeof(".XXXXXX")];

	/* The collector reads only names that end in .prom, so it never sees the draft. */
	TEXT_FORMAT(draft, "%s.XXXXXX", path);

	const int descriptor = mkostemp(draft, O_CLOEXEC);

	if (descriptor >= 0 && write_and_close(descriptor, text, length) &&
	    rename(draft, path) == 0)
		return true;
	log_line("cannot write %s: %s", path, strerror(errno));
	if (descriptor >= 0)
		unlink(draft);
	return false;
}
