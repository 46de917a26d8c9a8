// SPDX-License-Identifier: Apache-2.0
#include "collect/host/system.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "base/file.h"
#include "base/text.h"
#include "collect/host/proc_files.h"
#include "collect/host/user_stack.h"

#define FIRST_PID_NAMESPACE 0xeffffffcU /* the kernel's PROC_PID_INIT_INO */

int sysfs_base(const struct sysfs_root *root)
{
	return root->sys >= 0 ? root->sys : AT_FDCWD;
}

enum answer module_is_loaded(int sys, const char *name)
{
	char path[64];

	TEXT_FORMAT(path, "module/%s", name);
	return file_exists(sys, "module") ? answer_of(file_exists(sys, path)) : ANSWER_UNKNOWN;
}

static bool cpu_reports_hypervisor(void)
{
#if defined(__x86_64__)
	unsigned int eax, ebx, ecx, edx;

	return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && ecx >> 31;
#else
	return false;
#endif
}

static bool is_virtual_machine(const struct sysfs_root *root)
{
	static const char *const signs[] = { "QEMU",
		                             "KVM",
		                             "VMware",
		                             "Xen",
		                             "OpenStack",
		                             "Virtual Machine",
		                             "KubeVirt",
		                             "Amazon EC2",
		                             "Google Compute Engine",
		                             "Cloud Hypervisor" };
	char vendor[64];
	char product[64];

	FILE_READ_TEXT(root->sys, "class/dmi/id/sys_vendor", vendor);
	FILE_READ_TEXT(root->sys, "class/dmi/id/product_name", product);
	for (size_t i = 0; i < ARRAY_SIZE(signs) && !strstr(product, ".metal"); i++) {
		if (strstr(vendor, signs[i]) || strstr(product, signs[i]))
			return true;
	}
	return file_exists(root->sys, "hypervisor/type") ||
	       (root->live && cpu_reports_hypervisor());
}

/* A machine whose image was built in a container keeps the marker file, so that is not enough. */
static bool is_in_container(void)
{
	struct stat pids;

	if (!file_exists(AT_FDCWD, "/.dockerenv") && !file_exists(AT_FDCWD, "/run/.containerenv"))
		return false;
	return (stat("/proc/self/ns/pid", &pids) == 0 && pids.st_ino != FIRST_PID_NAMESPACE) ||
	       process_has_own_root(1);
}

static bool uses_containers(void)
{
	return is_in_container() || file_exists(AT_FDCWD, "/var/lib/kubelet") ||
	       getenv("KUBERNETES_SERVICE_HOST");
}

/* ib_uverbs passes over a device that serves the kernel only. */
static bool has_user_devices(int sys)
{
	DIR *listing = directory_list(sys, "class/infiniband_verbs");
	const char *name;

	while ((name = directory_next(listing)) && !text_starts_with(name, "uverbs"))
		;
	directory_close(listing);
	return name != NULL;
}

/* A module that is built in shows only by what it registers. */
static enum answer has_rdma_module(const struct sysfs_root *root, const char *name,
                                   const char *registered)
{
	if (file_exists(root->sys, registered))
		return ANSWER_YES;
	return file_exists(root->sys, "module/ib_core") ? module_is_loaded(root->sys, name)
	                                                : ANSWER_UNKNOWN;
}

static enum answer has_peer_memory(int sys)
{
	if (directory_has_entries(sys, "kernel/mm/memory_peers") ||
	    module_is_loaded(sys, "nv_peer_mem") == ANSWER_YES)
		return ANSWER_YES;
	return module_is_loaded(sys, "nvidia_peermem");
}

/* The names in kallsyms need no privilege; only their addresses do. */
static enum answer kernel_imports_dma_buf(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	char line[512];
	enum answer found = symbols ? ANSWER_NO : ANSWER_UNKNOWN;

	while (found == ANSWER_NO && fgets(line, sizeof(line), symbols))
		found = answer_of(strstr(line, " ib_umem_dmabuf_get") != NULL);
	if (symbols)
		fclose(symbols);
	return found;
}

/* Of NVIDIA's two drivers only the open one exports dma-buf; the other taints with P. */
static enum answer gpu_exports_dma_buf(int sys)
{
	static const char *const exporters[] = { "amdgpu", "habanalabs", "xe", "i915" };
	const enum answer nvidia = module_is_loaded(sys, "nvidia");
	char taint[16];

	if (nvidia == ANSWER_YES)
		return FILE_READ_TEXT(sys, "module/nvidia/taint", taint) == 0
		               ? answer_of(!strchr(taint, 'P'))
		               : ANSWER_UNKNOWN;
	for (size_t i = 0; i < ARRAY_SIZE(exporters); i++) {
		if (module_is_loaded(sys, exporters[i]) == ANSWER_YES)
			return ANSWER_YES;
	}
	return nvidia;
}

static void read_gpu_memory(struct host_system *system, const struct sysfs_root *root,
                            host_gap_list *gaps)
{
	const enum answer exports = gpu_exports_dma_buf(root->sys);

	system->peer_memory = has_peer_memory(root->sys);
	/* Reading kallsyms is slow, so it is done once, and only when the answer matters. */
	if (exports != ANSWER_YES)
		system->dma_buf = exports;
	else if (root->live && system->peer_memory != ANSWER_YES && system->dma_buf != ANSWER_YES)
		system->dma_buf = kernel_imports_dma_buf();
	if (system->peer_memory != ANSWER_YES &&
	    (system->peer_memory == ANSWER_UNKNOWN || system->dma_buf == ANSWER_UNKNOWN))
		host_gap_add(gaps, "gpudirect-blocked",
		             "whether there is peer-memory or dma-buf support does not show here");
}

void system_read(struct host_facts *facts, const struct sysfs_root *root,
                 const struct observation *observation, host_gap_list *gaps)
{
	struct host_system *system = &facts->system;

	system->virtual_machine = is_virtual_machine(root);
	system->verbs_module = has_rdma_module(root, "ib_uverbs", "class/infiniband_verbs");
	system->cm_module = has_rdma_module(root, "rdma_ucm", "class/misc/rdma_cm");
	vec_each(function, &facts->functions) {
		if (function->role == PCI_GPU) {
			read_gpu_memory(system, root, gaps);
			break;
		}
	}
	if (root->live) {
		system->uses_containers = uses_containers();
		user_stack_read(&system->stack, "/proc/self", getenv("LD_LIBRARY_PATH"),
		                observation);
		if (!has_user_devices(root->sys))
			system->stack.verbs_nodes = ANSWER_UNKNOWN;
	}
}
