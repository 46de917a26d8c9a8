// SPDX-License-Identifier: Apache-2.0
#include "store/rotation.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/numbers.h"
#include "base/text.h"

#define PREFIX "ibtrace-"
#define SUFFIX ".jsonl.zst"

/* A file takes this part of each limit, so that deleting one costs as little of the history. */
enum {
	FILES_PER_LIMIT = 8
};

DEFINE_ORDER(compare_numbers, struct rotated_file, compare_u64(a->number, b->number))

static void add_if_rotated(rotated_file_list *files, int folder, const char *name)
{
	struct rotated_file file = { 0 };
	struct stat status;

	if (strlen(name) >= sizeof(file.name) ||
	    fnmatch(PREFIX "+([0-9])-+([0-9])T+([0-9])Z" SUFFIX, name, FNM_EXTMATCH) ||
	    fstatat(folder, name, &status, 0) || !S_ISREG(status.st_mode))
		return;
	TEXT_COPY(file.name, name);
	file.number = strtoull(name + strlen(PREFIX), NULL, 10);
	file.bytes = (uint64_t)status.st_size;
	file.modified_ns =
		(uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status.st_mtim.tv_nsec;
	*vec_push(files) = file;
}

bool rotation_list(const char *folder, rotated_file_list *files)
{
	DIR *listing = directory_list(AT_FDCWD, folder);

	if (!listing)
		return false;
	for (const char *name; (name = directory_next(listing));)
		add_if_rotated(files, dirfd(listing), name);
	directory_close(listing);
	vec_sort(files, compare_numbers);
	return true;
}

int rotation_lock(const char *folder)
{
	int lock = -1;

	if (mkdir(folder, 0700) == 0 || errno == EEXIST)
		lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock < 0) {
		log_line("cannot use %s as the flight recorder's folder: %s", folder,
		         strerror(errno));
	} else if (flock(lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		/* Any other failure means a file system without locks: no reason to stop. */
		log_line("another ibtrace is recording into %s", folder);
		descriptor_close(&lock);
	}
	return lock;
}

bool rotation_is_due(const struct rotation_limits *limits, uint64_t bytes, uint64_t age_ns)
{
	return (limits->bytes && bytes >= limits->bytes / FILES_PER_LIMIT) ||
	       (limits->age_ns && age_ns >= limits->age_ns / FILES_PER_LIMIT);
}

static bool prune(const char *folder, const rotated_file_list *files,
                  const struct rotation_limits *limits, uint64_t wall_ns)
{
	uint64_t bytes = limits->bytes / FILES_PER_LIMIT;
	char path[PATH_MAX];

	vec_each(file, files)
		bytes += file->bytes;
	vec_each(file, files) {
		const bool too_large = limits->bytes && bytes > limits->bytes;
		const bool too_old =
			limits->age_ns && excess_u64(wall_ns, file->modified_ns) > limits->age_ns;

		if (!too_large && !too_old)
			break;
		TEXT_FORMAT(path, "%s/%s", folder, file->name);
		if (unlink(path) && errno != ENOENT) {
			log_line("cannot delete %s: %s", path, strerror(errno));
			return false;
		}
		bytes -= file->bytes;
	}
	return true;
}

bool rotation_advance(const char *folder, const struct rotation_limits *limits, uint64_t wall_ns,
                      char path[PATH_MAX])
{
	const time_t seconds = (time_t)(wall_ns / NS_PER_SECOND);
	rotated_file_list files = { 0 };
	char stamp[32];
	struct tm parts;

	if (!rotation_list(folder, &files)) {
		log_line("cannot read %s: %s", folder, strerror(errno));
		return false;
	}
	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", gmtime_r(&seconds, &parts));
	text_format(path, PATH_MAX, "%s/" PREFIX "%06" PRIu64 "-%s" SUFFIX, folder,
	            files.count ? files.items[files.count - 1].number + 1 : 1, stamp);

	const bool is_pruned = prune(folder, &files, limits, wall_ns);

	vec_free(&files);
	return is_pruned;
}
