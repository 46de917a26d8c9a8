// SPDX-License-Identifier: Apache-2.0
#include "base/file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"

static atomic_bool hit_limit;

int file_open(int directory, const char *path, int flags)
{
	const int descriptor = openat(directory, path, O_RDONLY | O_CLOEXEC | flags);

	if (descriptor < 0 && (errno == EMFILE || errno == ENFILE))
		hit_limit = true;
	return descriptor;
}

bool file_limit_was_hit(void)
{
	return atomic_exchange(&hit_limit, false);
}

int file_reread_text(int descriptor, char *text, size_t size)
{
	ssize_t length = pread(descriptor, text, size - 1, 0);

	if (length < 0 && errno == ESPIPE)
		length = read(descriptor, text, size - 1);
	if (length < 0) {
		text[0] = '\0';
		return -errno;
	}
	while (length > 0 && isspace((unsigned char)text[length - 1]))
		length--;
	text[length] = '\0';
	return 0;
}

int file_read_text(int directory, const char *path, char *text, size_t size)
{
	const int descriptor = file_open(directory, path, 0);

	text[0] = '\0';
	if (descriptor < 0)
		return -errno;

	const int result = file_reread_text(descriptor, text, size);

	close(descriptor);
	return result;
}

bool file_read_u64(int directory, const char *path, uint64_t *value)
{
	char text[32];

	return FILE_READ_TEXT(directory, path, text) == 0 && text_to_u64(text, value);
}

char *file_read_all(int directory, const char *path, size_t limit, size_t *length)
{
	const int descriptor = file_open(directory, path, 0);
	size_t capacity = 0;
	size_t used = 0;
	char *text = NULL;
	ssize_t got = 0;

	if (descriptor < 0)
		return NULL;
	do {
		used += (size_t)got;
		if (used == capacity) {
			capacity = min_u64(capacity * 2 + 4096, limit);
			text = must_resize(text, capacity + 1, 1);
		}
		got = read(descriptor, text + used, capacity - used);
	} while (got > 0);

	const int error = errno;

	close(descriptor);
	if (got < 0) {
		free(text);
		errno = error;
		return NULL;
	}
	text[used] = '\0';
	if (length)
		*length = used;
	return text;
}

int file_write_all(int descriptor, const char *bytes, size_t length)
{
	while (length) {
		const ssize_t written = write(descriptor, bytes, length);

		if (written < 0 && errno == EAGAIN)
			poll(&(struct pollfd){ descriptor, POLLOUT, 0 }, 1, -1);
		else if (written < 0 && errno != EINTR)
			return errno;
		if (written > 0) {
			bytes += written;
			length -= (size_t)written;
		}
	}
	return 0;
}

bool file_link_name(int directory, const char *path, char *name, size_t size)
{
	char target[PATH_MAX];
	const ssize_t length = readlinkat(directory, path, target, sizeof(target) - 1);

	name[0] = '\0';
	if (length <= 0)
		return false;
	target[length] = '\0';

	const char *slash = strrchr(target, '/');

	text_copy(name, size, slash ? slash + 1 : target);
	return true;
}

bool file_exists(int directory, const char *path)
{
	return faccessat(directory, path, F_OK, 0) == 0;
}

bool file_is_same(const char *path, const char *other_path)
{
	struct stat a;
	struct stat b;

	return stat(path, &a) == 0 && stat(other_path, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

int directory_open(int directory, const char *path)
{
	return file_open(directory, path, O_DIRECTORY);
}

DIR *directory_list(int directory, const char *path)
{
	const int descriptor = directory_open(directory, path);
	DIR *listing = descriptor < 0 ? NULL : fdopendir(descriptor);

	if (descriptor >= 0 && !listing)
		close(descriptor);
	return listing;
}

const char *directory_next(DIR *listing)
{
	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		if (entry->d_name[0] != '.')
			return entry->d_name;
	}
	return NULL;
}

void directory_close(DIR *listing)
{
	if (listing)
		closedir(listing);
}

void descriptor_close(int *descriptor)
{
	if (*descriptor >= 0)
		close(*descriptor);
	*descriptor = -1;
}
