// SPDX-License-Identifier: Apache-2.0
#include "collect/host/user_stack.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "model/host_stack.h"

#define LIBRARY_DIRECTORIES                                                                        \
	"/usr/lib64:/lib64:/usr/lib/x86_64-linux-gnu:/lib/x86_64-linux-gnu:"                       \
	"/usr/lib/aarch64-linux-gnu:/lib/aarch64-linux-gnu:/usr/lib/powerpc64le-linux-gnu:"        \
	"/usr/lib:/lib:/usr/local/lib64:/usr/local/lib"

enum {
	LARGEST_LISTING = 4 << 20
};

struct place {
	int root;
	char directories[8192]; /* separated by colons */
	char *cache;            /* ld.so.cache, whose strings are whole paths */
	size_t cache_length;
	char *maps;
};

/* A container's absolute links must resolve in its root, not in ours. */
static int open_in_root(int root, const char *path, int flags)
{
	const struct open_how how = { .flags = (unsigned int)(flags | O_CLOEXEC),
		                      .resolve = RESOLVE_IN_ROOT };
	const int descriptor = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));

	if (descriptor >= 0 || (errno != ENOSYS && errno != EPERM))
		return descriptor;
	return openat(root, path + strspn(path, "/"), flags | O_CLOEXEC | O_NOFOLLOW);
}

static bool exists_in_root(int root, const char *path)
{
	int descriptor = open_in_root(root, path, O_PATH);
	const bool exists = descriptor >= 0;

	descriptor_close(&descriptor);
	return exists;
}

static bool directory_has(int root, const char *path, const char *pattern)
{
	int directory = open_in_root(root, path, O_PATH | O_DIRECTORY);
	DIR *listing = directory_list(directory, ".");
	const char *name;

	while ((name = directory_next(listing)) && fnmatch(pattern, name, 0) != 0)
		;
	directory_close(listing);
	descriptor_close(&directory);
	return name != NULL;
}

/* The file is the container's, so it is opened for reading only if it is a plain one. */
static void read_cache(struct place *place)
{
	int found = open_in_root(place->root, "/etc/ld.so.cache", O_PATH);
	struct stat status;
	char path[32];

	TEXT_FORMAT(path, "/proc/self/fd/%d", found);
	if (found >= 0 && fstat(found, &status) == 0 && S_ISREG(status.st_mode))
		place->cache = file_read_all(AT_FDCWD, path, LARGEST_LISTING, &place->cache_length);
	descriptor_close(&found);
}

/* Adds the directory in which `text` names the library; NULs or spaces part its paths. */
static void add_directory_of(struct place *place, const char *text, size_t length, const char *name)
{
	const char *end = text ? memmem(text, length, name, strlen(name)) : NULL;
	const char *start = end;

	while (end && start > text && start[-1] != '\0' && start[-1] != ' ')
		start--;
	if (end && end - start < PATH_MAX)
		TEXT_APPEND(place->directories, ":%.*s", (int)(end - start), start);
}

/* `name` follows each directory, and `pattern` is looked for in it unless it is NULL. */
static bool search(const struct place *place, const char *name, const char *pattern)
{
	char path[PATH_MAX];

	for (const char *at = place->directories; *at; at += strspn(at, ":")) {
		const size_t length = strcspn(at, ":");

		TEXT_FORMAT(path, "%.*s%s", (int)length, at, name);
		if (pattern ? directory_has(place->root, path, pattern)
		            : exists_in_root(place->root, path))
			return true;
		at += length;
	}
	return false;
}

static bool has_library(struct place *place, const char *name)
{
	add_directory_of(place, place->cache, place->cache_length, name);
	add_directory_of(place, place->maps, place->maps ? strlen(place->maps) : 0, name);
	return (place->maps && strstr(place->maps, name)) || search(place, name, NULL);
}

static void find_missing_provider(struct user_stack *stack, const struct place *place,
                                  const struct observation *observation)
{
	const struct rdma_driver *checked = NULL;
	char pattern[48];

	vec_each(port, &observation->ports) {
		const struct rdma_driver *driver = rdma_driver_named(port->adapter.driver);

		if (!driver || driver == checked)
			continue;
		checked = driver;
		TEXT_FORMAT(pattern, "lib%s-rdmav*.so", driver->provider);
		if (!search(place, "/libibverbs", pattern) && !search(place, "", pattern)) {
			TEXT_COPY(stack->missing_provider, driver->provider);
			return;
		}
	}
}

bool user_stack_read(struct user_stack *stack, const char *proc_path, const char *library_path,
                     const struct observation *observation)
{
	struct place place = { 0 };
	char path[64];

	memset(stack, 0, sizeof(*stack));
	TEXT_FORMAT(path, "%s/root", proc_path);
	place.root = directory_open(AT_FDCWD, path);
	if (place.root < 0)
		return false;
	TEXT_FORMAT(place.directories, LIBRARY_DIRECTORIES ":%.4096s",
	            library_path ? library_path : "");
	read_cache(&place);
	TEXT_FORMAT(path, "%s/maps", proc_path);
	place.maps = file_read_all(AT_FDCWD, path, LARGEST_LISTING, NULL);

	stack->verbs_library = answer_of(has_library(&place, "/libibverbs.so.1"));
	stack->cm_library = answer_of(has_library(&place, "/librdmacm.so.1"));
	stack->verbs_nodes = answer_of(directory_has(place.root, "/dev/infiniband", "uverbs*"));
	stack->cm_node = answer_of(exists_in_root(place.root, "/dev/infiniband/rdma_cm"));
	if (stack->verbs_library == ANSWER_YES)
		find_missing_provider(stack, &place, observation);
	free(place.cache);
	free(place.maps);
	descriptor_close(&place.root);
	return true;
}
