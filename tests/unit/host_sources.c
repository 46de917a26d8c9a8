// SPDX-License-Identifier: Apache-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <linux/ethtool.h>
#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/numbers.h"
#include "base/text.h"
#include "collect/host/ethtool.h"
#include "collect/host/evidence.h"
#include "collect/host/gid_uses.h"
#include "collect/host/ports.h"
#include "collect/host/proc_files.h"
#include "collect/host/user_stack.h"

struct statistic {
	const char *name;
	uint64_t value;
};

static const struct statistic *statistics;
static char tree[PATH_MAX];

/* Stands in for the kernel: every interface named eth* has `statistics`. */
int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;
	uint32_t count = 0;

	(void)fd;
	va_start(arguments, request);

	const struct ifreq *interface = va_arg(arguments, struct ifreq *);
	void *data = interface->ifr_data;
	struct ethtool_sset_info *info = data;
	struct ethtool_gstrings *names = data;
	struct ethtool_stats *values = data;

	va_end(arguments);
	if (!text_starts_with(interface->ifr_name, "eth")) {
		errno = EOPNOTSUPP;
		return -1;
	}
	for (; statistics[count].name; count++) {
		if (info->cmd == ETHTOOL_GSTRINGS)
			text_copy((char *)names->data + count * ETH_GSTRING_LEN, ETH_GSTRING_LEN,
			          statistics[count].name);
		else if (info->cmd == ETHTOOL_GSTATS)
			values->data[count] = statistics[count].value;
	}
	if (info->cmd == ETHTOOL_GSSET_INFO)
		info->data[0] = count;
	return 0;
}

static int open_tree(void)
{
	TEXT_FORMAT(tree, "%s/ibtrace-host-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
	assert_non_null(mkdtemp(tree));
	return directory_open(AT_FDCWD, tree);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	return remove(path);
}

static void close_tree(int top)
{
	close(top);
	assert_int_equal(nftw(tree, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}

static void put(int top, const char *path, const char *text)
{
	char folder[PATH_MAX];

	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		TEXT_FORMAT(folder, "%.*s", (int)(slash - path), path);
		mkdirat(top, folder, 0700);
	}

	const int file = openat(top, path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

	assert_int_equal(write(file, text, strlen(text)), strlen(text));
	close(file);
}

static const struct statistic mlx5[] = {
	{ "rx_packets", 1000000 },
	{ "rx_prio3_pause", 1 },
	{ "rx_prio4_pause", 2 },
	{ "rx_prio3_pause_duration", 1000000 },
	{ "rx_prio3_pause_transition", 1000000 },
	{ "tx_prio3_pause", 10 },
	{ "tx_prio3_pause_duration", 1000000 },
	{ "rx_prio3_discards", 100 },
	{ "rx_prio3_buf_discard", 100 },
	{ "rx_pause_ctrl_phy", 4 },
	{ "tx_pause_ctrl_phy", 40 },
	{ "rx_discards_phy", 400 },
	{ "tx_pause_storm_warning_events", 1000000 },
	{ NULL, 0 },
};

static void each_drivers_pause_counters_are_summed(void **state)
{
	const struct statistic *const drivers[] = {
		mlx5,
		(const struct statistic[]){ { "rx_pause_prio_3", 3 },
		                            { "tx_pause_prio_3", 10 },
		                            { "rx_pause_duration_prio_3", 99 },
		                            { "rx_pause", 4 },
		                            { "tx_pause", 40 },
		                            { NULL, 0 } },
		(const struct statistic[]){ { "rx_pfc_frames", 3 },
		                            { "tx_pfc_frames", 10 },
		                            { "rx_pfc_ena_frames_pri3", 3 },
		                            { "rx_pause_frames", 4 },
		                            { "tx_pause_frames", 40 },
		                            { NULL, 0 } },
		(const struct statistic[]){ { "rx_priority_3_xoff.nic", 3 },
		                            { "tx_priority_3_xoff.nic", 10 },
		                            { "tx_priority_3_xon.nic", 99 },
		                            { "link_xoff_rx.nic", 4 },
		                            { "link_xoff_tx.nic", 40 },
		                            { NULL, 0 } },
	};
	const struct sysfs_root root = { .sys = -1, .network_namespace = -1 };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++) {
		struct ethtool_reading reading = { 0 };

		statistics = drivers[i];
		assert_int_equal(ethtool_read(&reading, &root, "eth0"), 0);
		assert_int_equal(reading.pauses.by_priority.received, 3);
		assert_int_equal(reading.pauses.by_priority.sent, 10);
		assert_int_equal(reading.pauses.by_port.received, 4);
		assert_int_equal(reading.pauses.by_port.sent, 40);
	}
	statistics = (const struct statistic[]){ { "peer_ifindex", 7 }, { NULL, 0 } };
	assert_int_equal(ethtool_read(&(struct ethtool_reading){ 0 }, &root, "eth0"), -EOPNOTSUPP);
}

static void a_vlan_on_a_bond_has_its_members_pauses(void **state)
{
	const struct sysfs_root root = { .sys = open_tree(), .network_namespace = -1 };
	struct ethtool_reading reading = { 0 };

	(void)state;
	put(root.sys, "class/net/bond0.7/lower_bond0", "");
	put(root.sys, "class/net/bond0/lower_eth0", "");
	put(root.sys, "class/net/bond0/lower_eth1", "");
	statistics = mlx5;
	assert_int_equal(ethtool_read(&reading, &root, "bond0.7"), 0);
	assert_int_equal(reading.pauses.by_priority.discarded, 200);
	assert_int_equal(reading.pauses.by_port.discarded, 800);
	close_tree(root.sys);
}

static bool is_rank(const char *variables)
{
	char text[256];
	const struct environment environment = { text, strlen(variables) };

	TEXT_COPY(text, variables);
	for (char *rest = text; strsep(&rest, " ");)
		;
	return environment_is_of_multi_node_rank(&environment);
}

static void the_innermost_launcher_tells_whether_a_job_spans_nodes(void **state)
{
	(void)state;
	assert_true(is_rank("HOME=/ SLURM_NNODES=2"));
	assert_true(is_rank("WORLD_SIZE=16 LOCAL_WORLD_SIZE=8"));
	assert_true(is_rank("OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_LOCAL_SIZE=2"));
	assert_true(is_rank("WORLD_SIZE=2"));
	assert_false(is_rank("HOME=/ MY_WORLD_SIZE=2 WORLD_SIZE=x"));
	assert_false(is_rank("WORLD_SIZE=8 LOCAL_WORLD_SIZE=8 SLURM_NNODES=2"));
	assert_false(is_rank("SLURM_JOB_NUM_NODES=4 SLURM_STEP_NUM_NODES=1"));
	assert_false(is_rank("WORLD_SIZE=8 SLURM_NNODES=1"));
}

static void nodes_of_one_socket_are_near(void **state)
{
	const int sys = open_tree();

	(void)state;
	put(sys, "devices/system/node/node1/cpulist", "0-511,512-1022\n");
	put(sys, "devices/system/node/node1/distance", "12 10 32\n");
	assert_int_equal(process_near_numa_nodes((uint32_t)getpid(), sys), 0);
	put(sys, "devices/system/node/node0/cpulist", "\n");
	put(sys, "devices/system/node/node4/cpulist", "1023\n");
	put(sys, "devices/system/node/node4/distance", "32 32 10\n");
	assert_int_equal(process_near_numa_nodes((uint32_t)getpid(), sys), 0x3);
	close_tree(sys);
}

static void libraries_are_looked_for_inside_a_root(void **state)
{
	const int top = open_tree();
	struct observation observation = { 0 };
	struct user_stack stack;

	(void)state;
	TEXT_COPY(vec_push(&observation.ports)->adapter.driver, "mlx5_core");
	assert_false(user_stack_read(&stack, tree, NULL, &observation));
	assert_int_equal(stack.verbs_library, ANSWER_UNKNOWN);

	/* The link's target exists outside the root only. */
	put(top, "root/usr/lib64/other", "");
	assert_int_equal(symlinkat(tree, top, "root/usr/lib64/libibverbs.so.1"), 0);
	put(top, "root/opt/rdma/libibverbs.so.1", "");
	assert_true(user_stack_read(&stack, tree, NULL, &observation));
	assert_int_equal(stack.verbs_library, ANSWER_NO);
	assert_int_equal(stack.verbs_nodes, ANSWER_NO);

	user_stack_read(&stack, tree, "/nowhere:/opt/rdma", &observation);
	assert_int_equal(stack.verbs_library, ANSWER_YES);
	assert_string_equal(stack.missing_provider, "mlx5");

	put(top, "root/etc/ld.so.cache", "/opt/rdma/libibverbs.so.1");
	put(top, "root/opt/rdma/libibverbs/libmlx5-rdmav34.so", "");
	put(top, "root/dev/infiniband/uverbs3", "");
	user_stack_read(&stack, tree, NULL, &observation);
	assert_int_equal(stack.verbs_library, ANSWER_YES);
	assert_string_equal(stack.missing_provider, "");
	assert_int_equal(stack.verbs_nodes, ANSWER_YES);
	assert_int_equal(stack.cm_library, ANSWER_NO);
	vec_free(&observation.ports);
	close_tree(top);
}

/* The facts stay alive through `host`, until it has newer ones. */
static const struct host_facts *sample_at(struct host_evidence *host, uint64_t seconds)
{
	struct observation observation = { .monotonic_ns = seconds * NS_PER_SECOND };
	struct port_reading *port = vec_push(&observation.ports);

	port->serial = port->number = 1;
	TEXT_COPY(port->adapter.name, "mlx5_0");
	host_evidence_collect(host, NULL, &observation, false);

	const struct host_facts *facts = observation.host;

	observation_free(&observation);
	return facts;
}

static void facts_are_shared_until_a_slow_reading_differs(void **state)
{
	const struct sysfs_root root = { open_tree(), "class/infiniband", .network_namespace = -1 };
	struct host_evidence *host = host_evidence_open(&root, false);

	(void)state;
	put(root.sys, "class/infiniband/mlx5_0/ports/1/gids/0", "fe80::1\n");

	const struct host_facts *first = sample_at(host, 1);

	assert_ptr_equal(sample_at(host, 100), first);
	put(root.sys, "class/infiniband/mlx5_0/ports/1/gids/9", "fe80::2\n");
	assert_int_equal(sample_at(host, 101)->gids.count, 1);
	assert_int_equal(sample_at(host, 120)->gids.count, 2);
	host_evidence_close(host);
	close_tree(root.sys);
}

static void only_connected_qps_use_a_gid(void **state)
{
	struct host_facts *facts = host_facts_new();
	struct observation observation = { .monotonic_ns = 5 };
	const struct traced_qp connected = { .key = { 0, 1, 17 },
		                             .type = QP_RC,
		                             .tgid = 100,
		                             .path = { .peer = "fe80::2",
		                                       .gid_index = figure_of(0) } };

	(void)state;
	*vec_push(&observation.ports) = (struct port_reading){ .number = 1,
		                                               .adapter.index = figure_of(0),
		                                               .link.layer = LINK_ETHERNET };
	for (size_t i = 0; i < 4; i++)
		*vec_push(&observation.traced) = connected;
	observation.traced.items[0].type = QP_UD;
	observation.traced.items[1].path.peer[0] = '\0';
	gid_uses_update(facts, &observation);
	assert_int_equal(facts->gid_uses.count, 1);
	assert_int_equal(facts->gid_uses.items[0].qp_count, 2);

	observation.traced.count = 0;
	gid_uses_update(facts, &observation);
	assert_int_equal(facts->gid_uses.items[0].ended_ns, 5);
	observation_free(&observation);
	host_facts_release(facts);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_drivers_pause_counters_are_summed),
		cmocka_unit_test(a_vlan_on_a_bond_has_its_members_pauses),
		cmocka_unit_test(the_innermost_launcher_tells_whether_a_job_spans_nodes),
		cmocka_unit_test(nodes_of_one_socket_are_near),
		cmocka_unit_test(libraries_are_looked_for_inside_a_root),
		cmocka_unit_test(only_connected_qps_use_a_gid),
		cmocka_unit_test(facts_are_shared_until_a_slow_reading_differs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
