// SPDX-License-Identifier: Apache-2.0
#include "model/host_stack.h"

#include "base/text.h"
#include "diagnose/host/checks.h"

static struct finding *add(const struct host_check *check, enum severity severity)
{
	return finding_add(check->findings, "stack-incomplete", severity, NULL);
}

static void check_adapters(const struct host_check *check)
{
	vec_each(function, &check->facts->functions) {
		if (function->role != PCI_ADAPTER_WITHOUT_DEVICE)
			continue;

		const struct explanation text = explain_missing_device(function);
		struct finding *finding = add(check, SEVERITY_WARNING);

		TEXT_COPY(finding->message, text.cause);
		TEXT_FORMAT(finding->hint, "%s. Then check it with ibstat (infiniband-diags)",
		            text.remedy);
	}
}

/* Where applications bring their own libraries, the host need not have them. */
static bool host_libraries_matter(const struct host_facts *facts)
{
	if (vec_find(process, &facts->processes, process->uses_rdma))
		return false;
	return !facts->system.uses_containers;
}

static void check_verbs(const struct host_check *check)
{
	const struct host_system *system = &check->facts->system;
	struct user_stack stack = system->stack;
	struct finding *finding;

	if (system->verbs_module == ANSWER_NO) {
		finding = add(check, SEVERITY_WARNING);
		TEXT_COPY(
			finding->message,
			"the module ib_uverbs is not loaded, so no application can open a device");
		TEXT_COPY(finding->hint,
		          "run modprobe ib_uverbs; the package rdma-core (Debian and "
		          "Red Hat) loads it at boot");
		stack.verbs_nodes = ANSWER_UNKNOWN;
	}

	const struct explanation text = explain_user_stack(&stack);

	if (!text.cause[0])
		return;

	const bool matters = host_libraries_matter(check->facts);

	finding = add(check, matters ? SEVERITY_WARNING : SEVERITY_INFO);
	TEXT_FORMAT(finding->message, "this system lacks %s, so %s", text.cause,
	            matters ? "applications cannot use RDMA"
	                    : "only applications with a stack of their own can use RDMA");
	TEXT_FORMAT(finding->hint, "%s. Then test with ib_write_bw (perftest) or qperf",
	            text.remedy);
}

/* EFA and usNIC have no connection manager. */
static bool can_use_cm(const struct report *report)
{
	return vec_find(row, &report->ports, row->port->link.layer != LINK_UNKNOWN);
}

static void check_cm(const struct host_check *check)
{
	const struct host_system *system = &check->facts->system;
	struct finding *finding;

	if (system->verbs_module == ANSWER_NO || !can_use_cm(check->report))
		return;
	if (system->cm_module == ANSWER_NO) {
		/* The kernel loads it when librdmacm asks, too late only for a container. */
		finding = add(check, SEVERITY_INFO);
		TEXT_COPY(finding->message, "the module rdma_ucm is not loaded, so a container "
		                            "that starts now cannot connect through rdma_cm");
		TEXT_COPY(finding->hint, "run modprobe rdma_ucm; the package rdma-core (Debian and "
		                         "Red Hat) loads it at boot");
	} else if (system->stack.cm_node == ANSWER_NO && system->stack.verbs_nodes == ANSWER_YES) {
		finding = add(check, system->uses_containers ? SEVERITY_INFO : SEVERITY_WARNING);
		TEXT_COPY(finding->message,
		          "/dev/infiniband/rdma_cm is missing, so applications that "
		          "connect through rdma_cm fail");
		TEXT_COPY(finding->hint, "give a container that device too; on a host, rdma-core "
		                         "(Debian and Red Hat) sets it up");
	}
	if (system->stack.cm_library == ANSWER_NO) {
		finding = add(check, SEVERITY_INFO);
		TEXT_COPY(finding->message,
		          "this system lacks librdmacm.so.1, which applications need "
		          "to connect through rdma_cm");
		TEXT_COPY(finding->hint, "install librdmacm1 (Debian) or librdmacm (Red Hat)");
	}
}

void host_check_stack(const struct host_check *check)
{
	check_adapters(check);
	if (!check->report->ports.count)
		return;
	check_verbs(check);
	check_cm(check);
}
