// SPDX-License-Identifier: Apache-2.0
#include "collect/os/sysfs_root.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

static bool is_mounted_sysfs(const char *path)
{
	struct statfs filesystem;

	return statfs(path, &filesystem) == 0 && filesystem.f_type == SYSFS_MAGIC;
}

bool sysfs_root_open(struct sysfs_root *root, const char *top)
{
	const char *class_path = top ? NULL : getenv("INFINIBAND_PATH");

	*root = (struct sysfs_root){ .sys = -1, .network_namespace = -1, .given = top != NULL };
	if (class_path && *class_path && !text_equal(class_path, "/sys/class/infiniband")) {
		TEXT_COPY(root->class_path, class_path);
		root->live = is_mounted_sysfs(class_path);
		root->given = true;
		return true;
	}
	TEXT_COPY(root->class_path, "class/infiniband");
	root->sys = directory_open(AT_FDCWD, top ? top : "/sys");
	if (root->sys < 0 && top) {
		log_line("--sysfs %s: %s", top, strerror(errno));
		return false;
	}
	if (root->sys < 0)
		TEXT_COPY(root->class_path, "/sys/class/infiniband");
	root->live = is_mounted_sysfs(top ? top : "/sys");
	return true;
}

void sysfs_root_copy(struct sysfs_root *to, const struct sysfs_root *from)
{
	*to = *from;
	to->sys = fcntl(from->sys, F_DUPFD_CLOEXEC, 0);
	to->network_namespace = fcntl(from->network_namespace, F_DUPFD_CLOEXEC, 0);
}

void sysfs_root_close(struct sysfs_root *root)
{
	descriptor_close(&root->sys);
	descriptor_close(&root->network_namespace);
}

bool directory_has_entries(int directory, const char *path)
{
	DIR *listing = directory_list(directory, path);
	const bool any = directory_next(listing) != NULL;

	directory_close(listing);
	return any;
}

bool sysfs_is_exclusive_mode(int sys)
{
	char shared[8];

	FILE_READ_TEXT(sys, "module/ib_core/parameters/netns_mode", shared);
	return text_equal(shared, "N");
}
