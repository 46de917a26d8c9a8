// SPDX-License-Identifier: Apache-2.0
#include "store/schemas.h"

#include "model/host.h"

enum {
	MOST_FUNCTIONS = 8192,
	MOST_PORTS = 8192,
	MOST_GIDS = 65536,
	MOST_PROCESSES = 16384,
	MOST_GAPS = 256,
};

static const char *answer_name(enum answer answer)
{
	static const char *const names[ANSWER_COUNT] = { NULL, "no", "yes" };

	return names[answer];
}

static const char *pci_role_name(enum pci_role role)
{
	static const char *const names[PCI_ROLE_COUNT] = {
		NULL, "bridge", "gpu", "adapter", "adapter-without-device", "data-direct"
	};

	return names[role];
}

CODEC_NAMES(answer, answer_name, ANSWER_COUNT);
CODEC_NAMES(pci_role, pci_role_name, PCI_ROLE_COUNT);
CODEC_NAMES(ipoib_mode, ipoib_mode_name, IPOIB_MODE_COUNT);

#define CODEC_TYPE pcie_link
CODEC_SCHEMA(pcie_link, static, (), CODEC_NUMBER(megatransfers), CODEC_NUMBER(lanes));
#undef CODEC_TYPE

#define CODEC_TYPE pci_errors
CODEC_SCHEMA(pci_errors, static, (), CODEC_NUMBER(total), CODEC_NUMBER(run), CODEC_NUMBER(rose_ns));
#undef CODEC_TYPE

#define CODEC_TYPE pci_function
CODEC_SCHEMA(pci_function, static, (), CODEC_TEXT(address), CODEC_TEXT(parent),
             CODEC_TEXT(host_bridge), CODEC_TEXT(driver), CODEC_TEXT(iommu),
             CODEC_ENUM(role, &pci_role_names), CODEC_NUMBER(vendor), CODEC_BOOL(is_virtual),
             CODEC_BOOL(has_numa_node), CODEC_NUMBER(numa_node),
             CODEC_STRUCT(link, &pcie_link_schema), CODEC_STRUCT(max_link, &pcie_link_schema),
             CODEC_ENUM(rdma_module_loaded, &answer_names), CODEC_BOOL(acs_known),
             CODEC_NUMBER(acs_control), CODEC_TEXT(iommu_group), CODEC_TEXT(chip),
             CODEC_NUMBER(slot_functions), CODEC_STRUCT(corrected, &pci_errors_schema),
             CODEC_STRUCT(uncorrected, &pci_errors_schema));
#undef CODEC_TYPE

#define CODEC_TYPE host_gid
CODEC_SCHEMA(host_gid, static, (), CODEC_NUMBER(port_serial), CODEC_NUMBER(index),
             CODEC_NUMBER(roce_version), CODEC_TEXT(address), CODEC_TEXT(netdev));
#undef CODEC_TYPE

#define CODEC_TYPE gid_use
CODEC_SCHEMA(gid_use, static, (), CODEC_NUMBER(port_serial), CODEC_NUMBER(pid), CODEC_TEXT(owner),
             CODEC_FIGURE(index), CODEC_TEXT(gid), CODEC_NUMBER(qpn), CODEC_NUMBER(qp_count),
             CODEC_NUMBER(ended_ns));
#undef CODEC_TYPE

#define CODEC_TYPE pause_counts
CODEC_SCHEMA(pause_counts, static, (), CODEC_NUMBER(sent), CODEC_NUMBER(received),
             CODEC_NUMBER(discarded), CODEC_NUMBER(damaged));
#undef CODEC_TYPE

#define CODEC_TYPE pause_reading
CODEC_SCHEMA(pause_reading, static, (), CODEC_NUMBER(time_ns),
             CODEC_STRUCT(by_priority, &pause_counts_schema),
             CODEC_STRUCT(by_port, &pause_counts_schema));
#undef CODEC_TYPE

#define CODEC_TYPE host_port
CODEC_SCHEMA(host_port, static, (), CODEC_NUMBER(serial), CODEC_TEXT(pci_address),
             CODEC_TEXT(system_guid), CODEC_BOOL(gids_known), CODEC_NUMBER(interface_mtu),
             CODEC_BOOL(interface_down), CODEC_ENUM(has_verbs_entry, &answer_names),
             CODEC_ENUM(has_verbs_node, &answer_names), CODEC_TEXT(pkeys), CODEC_TEXT(subnet),
             CODEC_ENUM(answers_any_arp, &answer_names), CODEC_ENUM(ipoib_mode, &ipoib_mode_names),
             CODEC_BOOL(ipoib_can_connect), CODEC_STRUCT(pauses, &pause_reading_schema),
             CODEC_STRUCT(pauses_before, &pause_reading_schema));
#undef CODEC_TYPE

#define CODEC_TYPE member_reading
CODEC_SCHEMA(member_reading, static, (), CODEC_NUMBER(time_ns), CODEC_NUMBER(tx_bytes),
             CODEC_NUMBER(rx_bytes), CODEC_NUMBER(failures));
#undef CODEC_TYPE

#define CODEC_TYPE bond_member
CODEC_SCHEMA(bond_member, static, (), CODEC_NUMBER(port_serial), CODEC_TEXT(name),
             CODEC_BOOL(is_up), CODEC_BOOL(is_active), CODEC_BOOL(may_stand_by),
             CODEC_NUMBER(megabits), CODEC_STRUCT(now, &member_reading_schema),
             CODEC_STRUCT(before, &member_reading_schema));
#undef CODEC_TYPE

#define CODEC_TYPE user_stack
CODEC_SCHEMA(user_stack, static, (), CODEC_ENUM(verbs_library, &answer_names),
             CODEC_ENUM(verbs_nodes, &answer_names), CODEC_ENUM(cm_library, &answer_names),
             CODEC_ENUM(cm_node, &answer_names), CODEC_TEXT(missing_provider));
#undef CODEC_TYPE

#define CODEC_TYPE host_process
CODEC_SCHEMA(host_process, static, (.key_rows = 2), CODEC_NUMBER(pid), CODEC_NUMBER(start_ticks),
             CODEC_TEXT(name), CODEC_TEXT(job), CODEC_NUMBER(ended_ns), CODEC_BOOL(uses_rdma),
             CODEC_BOOL(has_qps), CODEC_BOOL(memlock_limited), CODEC_NUMBER(memlock_bytes),
             CODEC_NUMBER(near_numa_nodes), CODEC_TEXT(transport), CODEC_BOOL(has_own_root),
             CODEC_STRUCT(stack, &user_stack_schema), CODEC_NUMBER(watched_ns),
             CODEC_BOOL(tcp_known), CODEC_NUMBER(tcp_sent_bytes), CODEC_TEXT(interface),
             CODEC_NUMBER(interface_sent_bytes));
#undef CODEC_TYPE

#define CODEC_TYPE host_gap
CODEC_SCHEMA(host_gap, static, (), CODEC_TEXT(finding_id), CODEC_TEXT(reason));
#undef CODEC_TYPE

#define CODEC_TYPE host_system
CODEC_SCHEMA(host_system, static, (), CODEC_BOOL(virtual_machine), CODEC_BOOL(uses_containers),
             CODEC_BOOL(hides_devices), CODEC_ENUM(verbs_module, &answer_names),
             CODEC_ENUM(cm_module, &answer_names), CODEC_STRUCT(stack, &user_stack_schema),
             CODEC_ENUM(peer_memory, &answer_names), CODEC_ENUM(dma_buf, &answer_names),
             CODEC_TEXT(no_device));
#undef CODEC_TYPE

#define CODEC_TYPE host_facts
CODEC_SCHEMA(host_facts, , (), CODEC_SKIPPED(references), CODEC_STRUCT(system, &host_system_schema),
             CODEC_LIST(functions, &pci_function_schema, MOST_FUNCTIONS),
             CODEC_LIST(ports, &host_port_schema, MOST_PORTS),
             CODEC_LIST(gids, &host_gid_schema, MOST_GIDS),
             CODEC_LIST(members, &bond_member_schema, MOST_PORTS),
             CODEC_LIST(gid_uses, &gid_use_schema, MOST_GIDS),
             CODEC_LIST(processes, &host_process_schema, MOST_PROCESSES),
             CODEC_LIST(gaps, &host_gap_schema, MOST_GAPS));
#undef CODEC_TYPE
