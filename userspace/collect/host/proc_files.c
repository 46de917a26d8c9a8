// SPDX-License-Identifier: Apache-2.0
#include "collect/host/proc_files.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "collect/os/process.h"

enum {
	/* ACPI gives 10 within a node, 11 or 12 within a socket, and 20 or more across sockets. */
	FAR_NUMA_DISTANCE = 20,
};

struct environment environment_of(uint32_t pid)
{
	struct environment environment = { 0 };

	environment.text =
		process_read_memory(pid, "environ", &environment.length, PROCESS_PATIENCE_NS);
	return environment;
}

const char *environment_get(const struct environment *environment, const char *name)
{
	const size_t length = strlen(name);

	for (size_t at = 0; at < environment->length; at += strlen(environment->text + at) + 1) {
		const char *entry = environment->text + at;

		if (strncmp(entry, name, length) == 0 && entry[length] == '=')
			return entry + length + 1;
	}
	return NULL;
}

/* 0 when it is not set to a number. */
static uint64_t number_in(const struct environment *environment, const char *name)
{
	const char *text = name ? environment_get(environment, name) : NULL;
	uint64_t value;

	return text && text_to_u64(text, &value) ? value : 0;
}

bool environment_is_of_multi_node_rank(const struct environment *environment)
{
	/* The innermost launcher decides: a job of many nodes may run a step on one. */
	static const struct {
		const char *total;
		const char *here; /* NULL: `total` counts nodes */
	} sizes[] = {
		{ "WORLD_SIZE", "LOCAL_WORLD_SIZE" },
		{ "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE" },
		{ "PMI_SIZE", "MPI_LOCALNRANKS" },
		{ "SLURM_STEP_NUM_NODES", NULL },
		{ "SLURM_NNODES", NULL },
		{ "SLURM_JOB_NUM_NODES", NULL },
	};
	bool has_other_ranks = false;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		const uint64_t total = number_in(environment, sizes[i].total);
		const uint64_t here = sizes[i].here ? number_in(environment, sizes[i].here) : 1;

		if (total && here)
			return total > here;
		has_other_ranks |= total > 1;
	}
	/* Where they are does not show; its traffic to other addresses will tell. */
	return has_other_ranks;
}

struct open_files open_files_of(uint32_t pid)
{
	struct open_files files = { 0 };
	char path[48];

	TEXT_FORMAT(path, "/proc/%u/fd", pid);

	DIR *listing = directory_list(AT_FDCWD, path);

	for (const char *name; !files.has_rdma_device && (name = directory_next(listing));) {
		char target[512] = "";

		if (readlinkat(dirfd(listing), name, target, sizeof(target) - 1) < 0)
			continue;
		if (text_starts_with(target, "socket:["))
			*vec_push(&files.sockets) = strtoull(target + strlen("socket:["), NULL, 10);
		/* PSM opens hfi1's own device. */
		files.has_rdma_device =
			strstr(target, "/infiniband/uverbs") || strstr(target, "/dev/hfi1");
	}
	directory_close(listing);
	return files;
}

bool process_has_own_root(uint32_t pid)
{
	struct stat theirs;
	struct stat ours;
	char path[48];

	TEXT_FORMAT(path, "/proc/%u/root", pid);
	return stat(path, &theirs) == 0 && stat("/", &ours) == 0 &&
	       (theirs.st_dev != ours.st_dev || theirs.st_ino != ours.st_ino);
}

static const char *after(const char *text, const char *label)
{
	const char *found = text ? strstr(text, label) : NULL;

	return found ? found + strlen(label) : NULL;
}

/* The kernel asks for the capability in the first user namespace, whose map is the identity. */
static bool is_in_first_user_namespace(uint32_t pid)
{
	char *map = process_read(pid, "uid_map", NULL);
	const bool is_first = !map || strstr(map, " 4294967295");

	free(map);
	return is_first;
}

bool process_read_memlock(struct host_process *process)
{
	char *limits = process_read(process->pid, "limits", NULL);
	char *status = process_read(process->pid, "status", NULL);
	const char *limit = after(limits, "\nMax locked memory");
	const char *capabilities = after(status, "\nCapEff:");
	const bool known = limit && capabilities;

	if (known) {
		char *end;
		const bool lifted = (strtoull(capabilities, NULL, 16) >> CAP_IPC_LOCK & 1) &&
		                    is_in_first_user_namespace(process->pid);

		process->memlock_bytes = strtoull(limit, &end, 10);
		process->memlock_limited = end != limit && !lifted;
	}
	free(limits);
	free(status);
	return known;
}

static void add_allowed_cpus(uint32_t pid, cpu_set_t *allowed)
{
	char path[48];
	uint64_t thread;
	cpu_set_t own;

	TEXT_FORMAT(path, "/proc/%u/task", pid);

	DIR *listing = directory_list(AT_FDCWD, path);

	for (const char *name; (name = directory_next(listing));) {
		if (text_to_u64(name, &thread) &&
		    sched_getaffinity((pid_t)thread, sizeof(own), &own) == 0)
			CPU_OR(allowed, allowed, &own);
	}
	directory_close(listing);
}

/* A list is "0-55,112-167". */
static bool list_meets(char *list, const cpu_set_t *cpus)
{
	for (char *range; (range = strsep(&list, ",")) && *range;) {
		unsigned long cpu = strtoul(range, &range, 10);
		const unsigned long last = *range == '-' ? strtoul(range + 1, NULL, 10) : cpu;

		for (; cpu <= last && cpu < CPU_SETSIZE; cpu++) {
			if (CPU_ISSET(cpu, cpus))
				return true;
		}
	}
	return false;
}

/* A node's distances are listed for the nodes that are online, in their order. */
static uint64_t near_nodes_in(char *distances, uint64_t online)
{
	uint64_t near = 0;

	for (unsigned int node = 0; node < MAX_NUMA_NODES; node++) {
		if ((online >> node & 1) && strtoul(distances, &distances, 10) < FAR_NUMA_DISTANCE)
			near |= UINT64_C(1) << node;
	}
	return near;
}

uint64_t process_near_numa_nodes(uint32_t pid, int sys)
{
	DIR *listing = directory_list(sys, "devices/system/node");
	uint64_t online = 0;
	uint64_t near = 0;
	uint64_t node;
	cpu_set_t allowed;
	char path[32];
	char text[4096];

	for (const char *name; (name = directory_next(listing));) {
		if (text_starts_with(name, "node") && text_to_u64(name + strlen("node"), &node) &&
		    node < MAX_NUMA_NODES)
			online |= UINT64_C(1) << node;
	}
	CPU_ZERO(&allowed);
	if (online & (online - 1))
		add_allowed_cpus(pid, &allowed);
	for (unsigned int i = 0; CPU_COUNT(&allowed) && i < MAX_NUMA_NODES; i++) {
		TEXT_FORMAT(path, "node%u/cpulist", i);
		if (!(online >> i & 1) || FILE_READ_TEXT(dirfd(listing), path, text) != 0 ||
		    !list_meets(text, &allowed))
			continue;
		TEXT_FORMAT(path, "node%u/distance", i);
		FILE_READ_TEXT(dirfd(listing), path, text);
		near |= near_nodes_in(text, online);
	}
	directory_close(listing);
	return near;
}
