// SPDX-License-Identifier: Apache-2.0
#include "collect/os/namespaces.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/numbers.h"
#include "base/text.h"
#include "collect/os/process.h"
#include "probe/privilege.h"

#define SCAN_PERIOD_NS (5 * NS_PER_SECOND)
#define CLASS_PATH     "class/infiniband"

/* Work for a thread of its own, so that no other thread ever leaves our namespace. */
struct visit {
	int network_namespace;
	int (*open)(const int *arguments);
	int arguments[3];
	int descriptor;
	int error;
};

static void *visit_run(void *context)
{
	struct visit *visit = context;

	if (setns(visit->network_namespace, CLONE_NEWNET) == 0)
		visit->descriptor = visit->open(visit->arguments);
	visit->error = errno;
	return NULL;
}

static int open_inside(struct visit visit)
{
	pthread_t thread;

	visit.descriptor = -1;
	errno = pthread_create(&thread, NULL, visit_run, &visit);
	if (errno)
		return -1;
	pthread_join(thread, NULL);
	errno = visit.error;
	return visit.descriptor;
}

static int open_socket(const int *arguments)
{
	return socket(arguments[0], arguments[1] | SOCK_CLOEXEC, arguments[2]);
}

int namespace_socket(int network_namespace, int domain, int type, int protocol)
{
	const struct visit visit = { .network_namespace = network_namespace,
		                     .open = open_socket,
		                     .arguments = { domain, type, protocol } };

	return network_namespace < 0 ? open_socket(visit.arguments) : open_inside(visit);
}

/* The mount is attached nowhere, so nobody else sees it and it ends with its descriptor. */
static int open_sysfs(const int *arguments)
{
	const int context = fsopen("sysfs", FSOPEN_CLOEXEC);
	int mount = -1;

	(void)arguments;
	if (context < 0)
		return -1;
	if (fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
		mount = fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
	close(context);

	const int top = mount < 0 ? -1 : directory_open(mount, ".");

	descriptor_close(&mount);
	return top;
}

static uint64_t inode_at(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 ? status.st_ino : 0;
}

struct scan {
	sysfs_root_list *roots;
	VEC(uint64_t) seen;
	VEC(uint64_t) named; /* by a pod, which no later name replaces */
};

static struct sysfs_root *root_of(const sysfs_root_list *roots, uint64_t inode)
{
	return vec_find(root, roots, root->namespace_inode == inode);
}

static void try_namespace(sysfs_root_list *roots, const char *path, uint64_t inode,
                          const char *name)
{
	struct sysfs_root root = { .sys = -1,
		                   .class_path = CLASS_PATH,
		                   .live = true,
		                   .network_namespace = open(path, O_RDONLY | O_CLOEXEC),
		                   .namespace_inode = inode };

	if (root.network_namespace >= 0)
		root.sys = open_inside((struct visit){ .network_namespace = root.network_namespace,
		                                       .open = open_sysfs });
	if (root.sys < 0 || !directory_has_entries(root.sys, CLASS_PATH)) {
		sysfs_root_close(&root);
		return;
	}
	TEXT_COPY(root.namespace_path, path);
	if (name)
		TEXT_FORMAT(root.pod, "netns:%s", name);
	else
		TEXT_FORMAT(root.pod, "netns:%llu", (unsigned long long)inode);
	*vec_push(roots) = root;
}

/* Gives the namespace's root when it has devices. */
static struct sysfs_root *consider(struct scan *scan, const char *path, const char *name)
{
	const uint64_t inode = inode_at(path);

	if (!inode)
		return NULL;
	if (!vec_find(known, &scan->seen, *known == inode)) {
		*vec_push(&scan->seen) = inode;
		if (!root_of(scan->roots, inode))
			try_namespace(scan->roots, path, inode, name);
	}
	return root_of(scan->roots, inode);
}

static void scan_mounts(struct scan *scan, const char *directory)
{
	DIR *listing = directory_list(AT_FDCWD, directory);
	char path[320];

	for (const char *name; (name = directory_next(listing));) {
		TEXT_FORMAT(path, "%s/%s", directory, name);
		consider(scan, path, name);
	}
	directory_close(listing);
}

static void scan_processes(struct scan *scan)
{
	DIR *listing = directory_list(AT_FDCWD, "/proc");
	struct identity identity;
	char path[64];
	uint64_t pid;

	for (const char *name; (name = directory_next(listing));) {
		if (!text_to_u64(name, &pid))
			continue;
		TEXT_FORMAT(path, "/proc/%s/ns/net", name);

		struct sysfs_root *root = consider(scan, path, NULL);

		if (root && !vec_find(known, &scan->named, *known == root->namespace_inode) &&
		    process_identify((uint32_t)pid, &identity) && identity.pod[0]) {
			TEXT_COPY(root->pod, identity.pod);
			*vec_push(&scan->named) = root->namespace_inode;
		}
	}
	directory_close(listing);
}

/* Once privilege is dropped, a link that refuses us at least shows that its process lives. */
static bool is_alive(const struct sysfs_root *root)
{
	const uint64_t inode = inode_at(root->namespace_path);

	return inode ? inode == root->namespace_inode : errno == EACCES;
}

/*
 * Our descriptor would keep a deleted pod's namespace alive, and its devices from returning to the
 * host. So a root goes as soon as what led to it has gone; a scan finds it again if it still lives.
 */
static bool drop_ended(sysfs_root_list *roots)
{
	const size_t before = roots->count;

	for (size_t i = roots->count; i-- > 0;) {
		struct sysfs_root *root = &roots->items[i];

		if (is_alive(root) && directory_has_entries(root->sys, CLASS_PATH))
			continue;
		sysfs_root_close(root);
		vec_remove(roots, i);
	}
	return roots->count != before;
}

static bool is_exclusive_mode(void)
{
	int sys = directory_open(AT_FDCWD, "/sys");
	const bool exclusive = sysfs_is_exclusive_mode(sys);

	descriptor_close(&sys);
	return exclusive;
}

void namespaces_refresh(sysfs_root_list *roots, uint64_t now_ns)
{
	static uint64_t next_scan_ns;
	struct scan scan = { .roots = roots };

	if (!drop_ended(roots) && now_ns < next_scan_ns)
		return;
	next_scan_ns = now_ns + SCAN_PERIOD_NS;
	if (!is_exclusive_mode()) {
		namespaces_close(roots);
		return;
	}
	if (privilege_lacks(CAP_SYS_ADMIN))
		return;
	*vec_push(&scan.seen) = inode_at("/proc/self/ns/net");
	scan_mounts(&scan, "/run/netns");
	scan_mounts(&scan, "/run/docker/netns");
	scan_processes(&scan);
	vec_free(&scan.seen);
	vec_free(&scan.named);
}

void namespaces_close(sysfs_root_list *roots)
{
	vec_each(root, roots)
		sysfs_root_close(root);
	vec_free(roots);
}
