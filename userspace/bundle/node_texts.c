// SPDX-License-Identifier: Apache-2.0
#include "bundle/node_texts.h"

#include <errno.h>
#include <fcntl.h>
#include <regex.h>
#include <stdarg.h>
#include <sys/klog.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/text.h"
#include "driver_table.h"
#include "model/drivers.h"
#include "model/host_topology.h"

enum {
	KLOG_READ_ALL = 3,
	KLOG_SIZE = 10,
};

__attribute__((format(printf, 2, 3))) static void print_line(FILE *out, const char *format, ...)
{
	char line[1024], safe[4 * sizeof(line)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	fprintf(out, "%s\n", text_printable(safe, sizeof(safe), line, false));
}

/* An in-tree module has no version but the kernel's. */
static void print_module(const char *module, FILE *out)
{
	char path[96], version[64];

	TEXT_FORMAT(path, "/sys/module/%s/version", module);
	print_line(out, "  driver %s: %s", module,
	           FILE_READ_TEXT(AT_FDCWD, path, version) ? "no version of its own" : version);
}

/* rdma-core 44.0 installs libibverbs.so.1.14.44.0. */
static void print_rdma_core(FILE *out)
{
	static const char *const folders[] = { "/usr/lib64", "/usr/lib/x86_64-linux-gnu",
		                               "/usr/lib/aarch64-linux-gnu", "/usr/lib",
		                               "/usr/local/lib" };
	static const char stem[] = "libibverbs.so.1.";
	char path[96], name[96];

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		TEXT_FORMAT(path, "%s/libibverbs.so.1", folders[i]);

		const char *release = file_link_name(AT_FDCWD, path, name, sizeof(name)) &&
		                                      text_starts_with(name, stem)
		                              ? strchr(name + strlen(stem), '.')
		                              : NULL;

		if (release) {
			print_line(out, "rdma-core: %s (%s/%s)", release + 1, folders[i], name);
			return;
		}
	}
	fputs("rdma-core: unknown; libibverbs is in none of the usual folders\n", out);
}

void print_versions(const struct snapshot *snapshot, FILE *out)
{
	static const char key[] = "PRETTY_NAME=";
	char release[1024] = "";
	struct utsname system;

	uname(&system);
	FILE_READ_TEXT(AT_FDCWD, "/etc/os-release", release);

	const char *name = strstr(release, key) ? strstr(release, key) + strlen(key) : "unknown";

	fputs("ibtrace: " IBTRACE_VERSION "\n", out);
	print_line(out, "kernel: %s %s %s", system.release, system.version, system.machine);
	print_line(out, "system: %.*s", (int)strcspn(name, "\n"), name);
	print_rdma_core(out);
	vec_each(port, &snapshot->ports) {
		const struct adapter *adapter = &port->adapter;

		if (port > snapshot->ports.items &&
		    text_equal(port[-1].adapter.name, adapter->name))
			continue;
		print_line(out, "%s: %s %s", adapter->name, adapter->hca_type, adapter->board_id);
		print_line(out, "  firmware: %s",
		           adapter->firmware[0] ? adapter->firmware : "unknown");
		if (rdma_driver_named(adapter->driver))
			print_module(adapter->driver, out);
	}
}

void print_kernel_log(FILE *out)
{
#define OF_DRIVER(bus, module, ...) "|" module
	static const char about_rdma[] =
		"\\<(infiniband|rdma|ipoib|roce|iwarp|ib[_0-9]|mlx[45]|rxe|nvidia.peermem" DRIVERS(
			OF_DRIVER) ")|"
				   "_rdma|rpcrdma|o2ib|\\<AER:";
	const int size = klogctl(KLOG_SIZE, NULL, 0);
	char *log = must_calloc(size > 0 ? (size_t)size + 1 : 1, 1);
	regex_t pattern;

	if (size < 0 || klogctl(KLOG_READ_ALL, log, size) < 0) {
		print_line(out, "The kernel's log cannot be read (%s): run with sudo.",
		           strerror(errno));
	} else if (!regcomp(&pattern, about_rdma, REG_EXTENDED | REG_ICASE | REG_NOSUB)) {
		/* A boot's parameters can hold secrets. */
		for (char *rest = log, *line; (line = strsep(&rest, "\n"));) {
			if (!regexec(&pattern, line, 0, NULL, 0) &&
			    !strcasestr(line, "command line"))
				print_line(out, "%s", line + strcspn(line, "["));
		}
		regfree(&pattern);
	}
	free(log);
}

static void print_below(const struct snapshot *snapshot, const char *parent, int depth, FILE *out)
{
	static const char *const roles[PCI_ROLE_COUNT] = {
		"other", "bridge", "GPU", "adapter", "adapter without a device", "Data Direct"
	};

	vec_each(function, &snapshot->host->functions) {
		char link[PCIE_LINK_TEXT_SIZE], most[PCIE_LINK_TEXT_SIZE], line[512];

		if (!text_equal(function->parent, parent) || depth > MAX_PCI_DEPTH)
			continue;
		TEXT_FORMAT(line, "%*s%s %s %s", 2 * depth, "", function->address,
		            roles[function->role], function->driver);
		vec_each(port, &snapshot->ports) {
			if (text_equal(port->adapter.pci_address, function->address))
				TEXT_APPEND(line, " %s/%u", port->adapter.name, port->number);
		}
		if (pcie_link_is_known(function->link))
			TEXT_APPEND(line, ", link %s of %s", pcie_link_format(function->link, link),
			            pcie_link_format(function->max_link, most));
		if (function->has_numa_node)
			TEXT_APPEND(line, ", NUMA node %u", function->numa_node);
		if (function->iommu[0])
			TEXT_APPEND(line, ", IOMMU %s", function->iommu);
		if (function->acs_known)
			TEXT_APPEND(line, ", ACS control 0x%x", function->acs_control);
		print_line(out, "%s", line);
		print_below(snapshot, function->address, depth + 1, out);
	}
}

void print_topology(const struct snapshot *snapshot, FILE *out)
{
	if (snapshot->host && snapshot->host->functions.count)
		print_below(snapshot, "", 0, out);
	else
		fputs("No adapter or GPU was found on the PCI bus.\n", out);
}
