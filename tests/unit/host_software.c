// SPDX-License-Identifier: Apache-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/numbers.h"
#include "base/text.h"
#include "support/host_scene.h"

static const struct user_stack complete = { ANSWER_YES, ANSWER_YES, ANSWER_YES, ANSWER_YES, "" };

static struct host_system *healthy_system(struct scene *scene)
{
	struct host_system *system = &scene_host(scene)->system;

	scene_host_port(scene, scene_port(scene, "mlx5_0", 1));
	system->verbs_module = system->cm_module = ANSWER_YES;
	system->stack = complete;
	return system;
}

static struct host_process *add_process(struct scene *scene, uint32_t pid)
{
	struct host_process *process = vec_push(&scene_host(scene)->processes);

	process->pid = pid;
	TEXT_COPY(process->name, "python3");
	return process;
}

static void a_complete_or_unknown_stack_is_quiet(void **state)
{
	struct host_system *system = healthy_system(*state);

	assert_quiet(*state);
	*system = (struct host_system){ 0 };
	assert_quiet(*state);
}

static void each_missing_part_names_its_packages(void **state)
{
	struct host_system *system = healthy_system(*state);

	system->stack.verbs_library = ANSWER_NO;
	assert_one_finding(*state, "warning stack-incomplete", "libibverbs.so.1", "libibverbs1",
	                   "libibverbs (Red Hat)", "perftest");
	system->stack = complete;
	TEXT_COPY(system->stack.missing_provider, "mlx5");
	assert_one_finding(*state, "warning stack-incomplete", "provider for mlx5",
	                   "ibverbs-providers");
	system->stack = complete;
	system->stack.verbs_nodes = ANSWER_NO;
	assert_one_finding(*state, "warning stack-incomplete", "/dev/infiniband", "rdma-core");
	system->verbs_module = ANSWER_NO;
	assert_one_finding(*state, "warning stack-incomplete", "modprobe ib_uverbs");
	system->verbs_module = ANSWER_YES;
	system->stack = complete;
	system->stack.cm_library = ANSWER_NO;
	assert_one_finding(*state, "info stack-incomplete", "librdmacm1 (Debian)");
	system->stack = complete;
	system->stack.cm_node = ANSWER_NO;
	assert_one_finding(*state, "warning stack-incomplete", "/dev/infiniband/rdma_cm");
	system->cm_module = ANSWER_NO;
	assert_one_finding(*state, "info stack-incomplete", "modprobe rdma_ucm");
}

static void efa_needs_no_connection_manager(void **state)
{
	struct scene *scene = *state;

	healthy_system(scene)->cm_module = ANSWER_NO;
	scene->ports.items[0]->link.layer = LINK_UNKNOWN;
	assert_quiet(scene);
}

static void a_host_of_containers_needs_no_libraries(void **state)
{
	struct host_system *system = healthy_system(*state);

	system->stack.verbs_library = ANSWER_NO;
	system->uses_containers = true;
	assert_one_finding(*state, "info stack-incomplete");
	system->uses_containers = false;
	add_process(*state, 100)->uses_rdma = true;
	assert_one_finding(*state, "info stack-incomplete");
}

static struct host_process *add_limited(struct scene *scene, uint32_t pid)
{
	struct host_process *process = add_process(scene, pid);

	process->uses_rdma = process->has_qps = process->memlock_limited = true;
	process->memlock_bytes = 8 << 20;
	return process;
}

static void a_small_memlock_limit_warns_unless_lifted(void **state)
{
	struct host_process *process = add_limited(*state, 100);

	assert_one_finding(*state, "warning memlock-low", "python3 (pid 100)", "8192 KiB");
	process->has_qps = false;
	assert_one_finding(*state, "info memlock-low");
	process->memlock_bytes = (64 << 20) + 1;
	assert_quiet(*state);
	process->memlock_bytes = 65536;
	process->memlock_limited = false;
	assert_quiet(*state);
}

static void the_ranks_of_a_job_share_one_finding(void **state)
{
	for (uint32_t pid = 100; pid < 108; pid++)
		add_limited(*state, pid);
	assert_one_finding(*state, "warning memlock-low", "pid 100, and 7 more");
}

static void a_process_counts_until_the_window_in_which_it_ended(void **state)
{
	add_limited(*state, 100)->ended_ns = scene_tick(*state, 1)->monotonic_ns + 1;
	assert_one_finding(*state, "warning memlock-low");
	assert_quiet(*state);
}

static struct host_process *add_rank_on_tcp(struct scene *scene)
{
	struct host_process *rank = add_process(scene, 100);

	healthy_system(scene);
	rank->stack = complete;
	rank->tcp_known = true;
	rank->watched_ns = 10 * NS_PER_SECOND;
	rank->tcp_sent_bytes = rank->interface_sent_bytes = 12000000000;
	TEXT_COPY(rank->interface, "ib0");
	return rank;
}

static void a_rank_on_tcp_is_told_what_its_root_lacks(void **state)
{
	struct host_process *rank = add_rank_on_tcp(*state);

	assert_one_finding(*state, "warning rdma-unused", "1.2 GB/s over TCP", "ib0",
	                   "NCCL_IB_DISABLE");
	rank->has_own_root = true;
	rank->stack.verbs_library = rank->stack.verbs_nodes = ANSWER_NO;
	assert_one_finding(*state, "warning rdma-unused",
	                   "its root file system lacks libibverbs.so.1 and /dev/infiniband");
	rank->tcp_known = false;
	assert_one_finding(*state, "info rdma-unused");
}

static void a_server_on_tcp_is_known_by_its_transport(void **state)
{
	struct host_process *server = add_rank_on_tcp(*state);

	TEXT_COPY(server->transport, "NIXL");
	assert_one_finding(*state, "warning rdma-unused", "has NIXL");
	TEXT_COPY(server->transport, "UCX");
	assert_one_finding(*state, "info rdma-unused", "has UCX");
}

static void a_rank_is_not_blamed_for_other_traffic(void **state)
{
	struct scene *scene = *state;
	struct host_process *rank = add_rank_on_tcp(scene);
	const struct host_process busy = *rank;

	rank->tcp_sent_bytes = 9000000;
	assert_quiet(scene);
	*rank = busy;
	rank->interface_sent_bytes = 9000000;
	assert_quiet(scene);
	*rank = busy;
	rank->uses_rdma = true;
	assert_quiet(scene);
	*rank = busy;
	scene->ports.items[0]->link.state = PORT_DOWN;
	assert_quiet(scene);
}

static struct port *add_rail_on_node(struct scene *scene, const char *name, uint32_t node)
{
	struct port *port = scene_port(scene, name, 1);
	struct pci_function *function = vec_push(&scene_host(scene)->functions);

	TEXT_FORMAT(function->address, "0000:%u0:00.0", node);
	function->role = PCI_ADAPTER;
	function->has_numa_node = true;
	function->numa_node = node;
	TEXT_COPY(scene_host_port(scene, port)->pci_address, function->address);
	return port;
}

static void a_process_busy_on_a_far_rail_is_noted(void **state)
{
	struct scene *scene = *state;
	struct port *near = add_rail_on_node(scene, "mlx5_0", 0);
	struct port *far = add_rail_on_node(scene, "mlx5_1", 1);
	struct consumer *consumer = scene_process(scene, "python3", 100);
	struct host_process *process = add_process(scene, 100);

	process->start_ticks = consumer->identity.process.start_ticks;
	process->near_numa_nodes = 1;
	scene_tick(scene, 0);
	scene_estimated(consumer, far, TX, 1000000000);
	assert_one_finding(scene, "info numa-remote mlx5_1", "--cpunodebind=1");

	scene_estimated(consumer, far, TX, 90000000);
	assert_quiet(scene);
	scene_estimated(consumer, far, TX, 1000000000);
	scene_estimated(consumer, near, TX, 1000000000);
	assert_quiet(scene);
	process->near_numa_nodes = 3;
	scene_estimated(consumer, far, TX, 1000000000);
	assert_quiet(scene);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_complete_or_unknown_stack_is_quiet, scene_setup,
		                                scene_teardown),
		cmocka_unit_test_setup_teardown(each_missing_part_names_its_packages, scene_setup,
		                                scene_teardown),
		cmocka_unit_test_setup_teardown(efa_needs_no_connection_manager, scene_setup,
		                                scene_teardown),
		cmocka_unit_test_setup_teardown(a_host_of_containers_needs_no_libraries,
		                                scene_setup, scene_teardown),
		cmocka_unit_test_setup_teardown(a_small_memlock_limit_warns_unless_lifted,
		                                scene_setup, scene_teardown),
		cmocka_unit_test_setup_teardown(the_ranks_of_a_job_share_one_finding, scene_setup,
		                                scene_teardown),
		cmocka_unit_test_setup_teardown(a_process_counts_until_the_window_in_which_it_ended,
		                                scene_setup, scene_teardown),
		cmocka_unit_test_setup_teardown(a_rank_on_tcp_is_told_what_its_root_lacks,
		                                scene_setup, scene_teardown),
		cmocka_unit_test_setup_teardown(a_server_on_tcp_is_known_by_its_transport,
		                                scene_setup, scene_teardown),
		cmocka_unit_test_setup_teardown(a_rank_is_not_blamed_for_other_traffic, scene_setup,
		                                scene_teardown),
		cmocka_unit_test_setup_teardown(a_process_busy_on_a_far_rail_is_noted, scene_setup,
		                                scene_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
