// SPDX-License-Identifier: Apache-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"
#include "support/host_scene.h"

enum {
	ROOT_PORT,
	UPSTREAM,
	ADAPTER_PORT,
	ADAPTER,
	GPU_PORT,
	GPU,
	FUNCTION_COUNT
};

static const struct pcie_link gen5 = { 32000, 16 };
static const struct pcie_link gen4 = { 16000, 16 };

/* A 400G adapter and a GPU under one switch; function N is at 0000:0N:00.0. */
static struct pci_function *build(struct scene *scene)
{
	static const int parents[] = { -1, ROOT_PORT, UPSTREAM, ADAPTER_PORT, UPSTREAM, GPU_PORT };
	struct host_facts *facts = scene_host(scene);

	for (int i = 0; i < FUNCTION_COUNT; i++) {
		struct pci_function *function = vec_push(&facts->functions);

		TEXT_FORMAT(function->address, "0000:%02d:00.0", i);
		if (parents[i] >= 0)
			TEXT_FORMAT(function->parent, "0000:%02d:00.0", parents[i]);
		TEXT_COPY(function->iommu, "identity");
		function->role = PCI_BRIDGE;
		function->link = function->max_link = gen5;
	}

	struct pci_function *tree = facts->functions.items;

	tree[ADAPTER].role = PCI_ADAPTER;
	tree[GPU].role = PCI_GPU;
	TEXT_COPY(tree[GPU].driver, "nvidia");
	TEXT_COPY(scene_host_port(scene, scene_port(scene, "mlx5_0", 1))->pci_address,
	          tree[ADAPTER].address);
	facts->system.peer_memory = ANSWER_YES;
	facts->system.dma_buf = ANSWER_NO;
	return tree;
}

static void a_link_trained_narrow_warns(void **state)
{
	struct pci_function *tree = build(*state);

	assert_quiet(*state);
	tree[ADAPTER].link.lanes = tree[ADAPTER_PORT].link.lanes = 8;
	assert_one_finding(*state, "warning pcie-degraded mlx5_0",
	                   "32 GT/s x8 instead of 32 GT/s x16", "252 Gb/s", "reseat");
	scene_host(*state)->system.virtual_machine = true;
	assert_one_finding(*state, "info pcie-degraded");
	tree[ADAPTER].is_virtual = true;
	assert_quiet(*state);
}

static void a_link_above_the_adapter_counts_too(void **state)
{
	struct pci_function *tree = build(*state);

	tree[UPSTREAM].link = tree[ROOT_PORT].link = gen4;
	assert_one_finding(*state, "warning pcie-degraded", "above it, at bridge 0000:01:00.0");
}

static void a_slow_uplink_matters_only_without_a_gpu_under_it(void **state)
{
	struct pci_function *tree = build(*state);

	tree[UPSTREAM].link = tree[ROOT_PORT].link = tree[ROOT_PORT].max_link = gen4;
	assert_quiet(*state);
	tree[GPU].role = PCI_OTHER;
	assert_one_finding(*state, "warning pcie-degraded", "for a port of 400 Gb/sec");
}

static void an_older_slot_warns_only_if_it_limits_the_port(void **state)
{
	struct scene *scene = *state;
	struct pci_function *tree = build(scene);

	tree[ADAPTER].link = tree[ADAPTER_PORT].link = tree[ADAPTER_PORT].max_link = gen4;
	assert_one_finding(scene, "warning pcie-degraded", "wider or faster");
	scene->ports.items[0]->link.bytes_per_second = figure_of(25000000000);
	assert_one_finding(scene, "info pcie-degraded");
	tree[ADAPTER].max_link = gen4;
	assert_quiet(scene);
}

static void socket_direct_feeds_a_port_through_two_slots(void **state)
{
	struct scene *scene = *state;

	build(scene)[ADAPTER].link = gen4;

	struct host_facts *facts = scene_host(scene);
	struct pci_function *second = vec_push(&facts->functions);

	facts->functions.items[ADAPTER].max_link = gen4;
	*second = (struct pci_function){ "0000:80:00.0", .role = PCI_ADAPTER };
	TEXT_COPY(scene_host_port(scene, scene_port(scene, "mlx5_1", 1))->pci_address,
	          second->address);
	assert_one_finding(scene, "warning pcie-degraded mlx5_0");
	vec_each(port, &facts->ports)
		TEXT_COPY(port->system_guid, "a088:c203:0001:0000");
	assert_quiet(scene);
}

static void acs_warns_only_between_a_gpu_and_its_adapter(void **state)
{
	struct pci_function *tree = build(*state);

	tree[ROOT_PORT].acs_control = 0x1d;
	tree[GPU_PORT].acs_control = 0x01;
	assert_quiet(*state);
	tree[GPU_PORT].acs_control = 0x1d;
	assert_one_finding(*state, "warning gpudirect-blocked mlx5_0", "bridge 0000:04:00.0",
	                   "GPU 0000:05:00.0", "IOMMU is in passthrough mode");
	scene_host(*state)->system.virtual_machine = true;
	assert_one_finding(*state, "info gpudirect-blocked");
	TEXT_COPY(tree[GPU].driver, "vfio-pci");
	assert_quiet(*state);
}

static void either_peer_memory_or_dma_buf_is_enough(void **state)
{
	struct pci_function *tree = build(*state);
	struct host_system *system = &scene_host(*state)->system;

	system->peer_memory = ANSWER_NO;
	assert_one_finding(*state, "warning gpudirect-blocked", "neither", "IOMMU",
	                   "nvidia-peermem");
	system->virtual_machine = true;
	assert_one_finding(*state, "info gpudirect-blocked");
	system->dma_buf = ANSWER_YES;
	assert_quiet(*state);
	system->dma_buf = ANSWER_NO;
	tree[GPU].role = PCI_OTHER;
	assert_quiet(*state);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_link_trained_narrow_warns, scene_setup,
		                                scene_teardown),
		cmocka_unit_test_setup_teardown(a_link_above_the_adapter_counts_too, scene_setup,
		                                scene_teardown),
		cmocka_unit_test_setup_teardown(a_slow_uplink_matters_only_without_a_gpu_under_it,
		                                scene_setup, scene_teardown),
		cmocka_unit_test_setup_teardown(an_older_slot_warns_only_if_it_limits_the_port,
		                                scene_setup, scene_teardown),
		cmocka_unit_test_setup_teardown(socket_direct_feeds_a_port_through_two_slots,
		                                scene_setup, scene_teardown),
		cmocka_unit_test_setup_teardown(acs_warns_only_between_a_gpu_and_its_adapter,
		                                scene_setup, scene_teardown),
		cmocka_unit_test_setup_teardown(either_peer_memory_or_dma_buf_is_enough,
		                                scene_setup, scene_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
