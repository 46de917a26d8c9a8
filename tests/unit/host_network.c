// SPDX-License-Identifier: Apache-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/numbers.h"
#include "base/text.h"
#include "support/host_scene.h"

static struct port *add_roce(struct scene *scene, const char *name, uint32_t interface_mtu)
{
	struct port *port = scene_port(scene, name, 1);

	port->link.layer = LINK_ETHERNET;
	TEXT_FORMAT(port->link.netdev, "eth%zu", scene->ports.count - 1);
	scene_host_port(scene, port)->interface_mtu = interface_mtu;
	return port;
}

/* The table of an mlx5 port with one IPv4 address, and a QP on one of its entries. */
static struct gid_use *add_qp_on(struct scene *scene, uint32_t index)
{
	const struct port *port = add_roce(scene, "mlx5_0", 9000);
	struct host_facts *facts = scene_host(scene);
	struct gid_use *use = vec_push(&facts->gid_uses);

	scene_host_port(scene, port)->gids_known = true;
	for (uint32_t i = 0; i < 4; i++) {
		struct host_gid *gid = vec_push(&facts->gids);

		*gid = (struct host_gid){ port->serial, i, 1 + i % 2, .netdev = "eth0" };
		TEXT_COPY(gid->address, i < 2 ? "fe80::1" : "::ffff:192.0.2.1");
	}
	*use = (struct gid_use){ port->serial,     100,       "python3",
		                 figure_of(index), .qpn = 17, .qp_count = 1 };
	TEXT_COPY(use->gid, index < 2 ? "fe80:0000:0000:0000:0000:0000:0000:0001" : "192.0.2.1");
	return use;
}

static void a_link_local_gid_is_a_mismatch(void **state)
{
	add_qp_on(*state, 1);
	assert_one_finding(*state, "warning gid-mismatch mlx5_0", "QP 17 of python3 (pid 100)",
	                   "index 1 (fe80::1, RoCE v2 link-local)", "NCCL_IB_GID_INDEX=3");
}

static void a_v1_gid_is_a_mismatch(void **state)
{
	add_qp_on(*state, 2);
	assert_one_finding(*state, "warning gid-mismatch", "RoCE v1 IPv4", "NCCL_IB_GID_INDEX=3");
}

static void a_link_local_gid_is_right_where_there_is_no_other(void **state)
{
	add_qp_on(*state, 1);
	scene_host(*state)->gids.count = 2;
	assert_one_finding(*state, "info address-missing", "no IP address");
}

static void a_routable_gid_is_right_until_it_goes(void **state)
{
	struct gid_use *use = add_qp_on(*state, 3);
	struct host_facts *facts = scene_host(*state);

	assert_quiet(*state);
	TEXT_COPY(facts->gids.items[3].address, "::ffff:192.0.2.9");
	assert_one_finding(*state, "warning gid-mismatch", "(192.0.2.1), which is gone");
	use->ended_ns = UINT64_MAX;
	assert_quiet(*state);
	use->ended_ns = 0;
	facts->ports.items[0].gids_known = false;
	assert_quiet(*state);
}

static const struct report *judged(struct scene *scene)
{
	struct report *report = scene_report(scene, 1);

	host_findings(report, &scene->options.findings);
	return report;
}

static void qps_without_probes_are_listed_as_unchecked(void **state)
{
	struct scene *scene = *state;

	add_roce(scene, "mlx5_0", 9000)->qp_count = figure_of(2);
	scene_tick(scene, 0);
	assert_int_equal(judged(scene)->unchecked.count, 0);
	scene->draft->evidence[EVIDENCE_KERNEL].state = EVIDENCE_OFF;

	const host_gap_list gaps = judged(scene)->unchecked;

	assert_int_equal(gaps.count, 1);
	assert_string_equal(gaps.items[0].finding_id, "gid-mismatch");
}

static void a_low_mtu_warns_only_beside_a_peer_with_the_largest(void **state)
{
	const struct port *low = add_roce(*state, "mlx5_0", 1500);
	struct port *peer = add_roce(*state, "mlx5_1", 1500);

	assert_non_null(strstr(host_verdict(*state, 10), "info mtu-low mlx5_1"));
	assert_null(strstr(host_verdict(*state, 10), "warning"));
	scene_host_port(*state, peer)->interface_mtu = 9000;
	assert_one_finding(*state, "warning mtu-low mlx5_0", "RDMA MTU is 1024",
	                   "mlx5_1 reaches 4096", "ip link set eth0 mtu 9000");
	scene_host_port(*state, low)->interface_mtu = 4191;
	assert_one_finding(*state, "warning mtu-low mlx5_0", "RDMA MTU is 2048");
	scene_host_port(*state, low)->interface_mtu = 4192;
	assert_quiet(*state);
}

static void a_port_of_another_network_may_have_another_mtu(void **state)
{
	struct port *front = add_roce(*state, "mlx5_0", 1500);
	const struct port same = *front;

	add_roce(*state, "mlx5_1", 9000);
	front->link.bytes_per_second.value /= 4;
	assert_one_finding(*state, "info mtu-low mlx5_0");
	*front = same;
	TEXT_COPY(front->adapter.board_id, "MT_OTHER");
	assert_one_finding(*state, "info mtu-low mlx5_0");
	*front = same;
	TEXT_COPY(front->adapter.node_type, "RNIC");
	assert_quiet(*state);
}

/* The counters of a new reading, ten seconds after the one before. */
static struct pause_reading *next_pauses(struct scene *scene)
{
	if (!scene->ports.count) {
		scene_host_port(scene, add_roce(scene, "mlx5_0", 9000))->pauses =
			(struct pause_reading){ 1, { 900000, 900000, 900000, 900000 }, { 0 } };
		scene_tick(scene, 0);
	}

	struct host_port *port = &scene_host_anew(scene)->ports.items[0];

	port->pauses_before = port->pauses;
	port->pauses.time_ns += 10 * NS_PER_SECOND;
	return &port->pauses;
}

static void pauses_point_to_the_side_that_causes_them(void **state)
{
	next_pauses(*state)->by_priority.sent += 50000;
	assert_one_finding(*state, "warning pause-frames mlx5_0", "5000 pause frames", "this host");
	next_pauses(*state)->by_port.received += 50000;
	assert_one_finding(*state, "warning pause-frames mlx5_0", "the fabric");
	next_pauses(*state)->by_priority.discarded += 100;
	assert_one_finding(*state, "warning pause-frames mlx5_0", "discarded", "PFC");
}

static void old_few_or_reset_pauses_are_quiet(void **state)
{
	next_pauses(*state);
	assert_quiet(*state);
	next_pauses(*state)->by_priority.received += 99;
	assert_quiet(*state);
	next_pauses(*state)->by_priority = (struct pause_counts){ 0 };
	assert_quiet(*state);
}

static void a_frame_counted_twice_is_one_frame(void **state)
{
	struct pause_reading *pauses = next_pauses(*state);

	pauses->by_priority.sent += 6000;
	pauses->by_port.sent += 6000;
	assert_one_finding(*state, "info pause-frames", ": 600 pause frames");
}

static void pauses_last_until_the_next_reading(void **state)
{
	next_pauses(*state)->by_priority.sent += 50000;
	assert_one_finding(*state, "warning pause-frames");
	assert_one_finding(*state, "warning pause-frames", "5000 pause frames");
}

static void ipoib_is_judged_by_mode_and_mtu(void **state)
{
	static const struct {
		enum ipoib_mode mode;
		bool can_connect;
		uint32_t mtu;
		const char *text;
	} cases[] = {
		{ IPOIB_DATAGRAM, false, 2044, NULL },
		{ IPOIB_DATAGRAM, false, 4092, NULL },
		{ IPOIB_CONNECTED, true, 65520, NULL },
		{ IPOIB_DATAGRAM, true, 2044, "connected mode is available" },
		{ IPOIB_DATAGRAM, false, 1500, "mtu 2044" },
		{ IPOIB_DATAGRAM, false, 65520, "does not fit" },
		{ IPOIB_CONNECTED, true, 2044, "mtu 65520" },
	};
	struct host_port *port = scene_host_port(*state, scene_port(*state, "mlx5_0", 1));

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		port->ipoib_mode = cases[i].mode;
		port->ipoib_can_connect = cases[i].can_connect;
		port->interface_mtu = cases[i].mtu;
		if (cases[i].text)
			assert_one_finding(*state, "info ipoib-mode mlx5_0", cases[i].text);
		else
			assert_quiet(*state);
	}
	port->interface_down = true;
	assert_quiet(*state);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_link_local_gid_is_a_mismatch, scene_setup,
		                                scene_teardown),
		cmocka_unit_test_setup_teardown(a_v1_gid_is_a_mismatch, scene_setup,
		                                scene_teardown),
		cmocka_unit_test_setup_teardown(a_link_local_gid_is_right_where_there_is_no_other,
		                                scene_setup, scene_teardown),
		cmocka_unit_test_setup_teardown(a_routable_gid_is_right_until_it_goes, scene_setup,
		                                scene_teardown),
		cmocka_unit_test_setup_teardown(qps_without_probes_are_listed_as_unchecked,
		                                scene_setup, scene_teardown),
		cmocka_unit_test_setup_teardown(a_low_mtu_warns_only_beside_a_peer_with_the_largest,
		                                scene_setup, scene_teardown),
		cmocka_unit_test_setup_teardown(a_port_of_another_network_may_have_another_mtu,
		                                scene_setup, scene_teardown),
		cmocka_unit_test_setup_teardown(pauses_point_to_the_side_that_causes_them,
		                                scene_setup, scene_teardown),
		cmocka_unit_test_setup_teardown(old_few_or_reset_pauses_are_quiet, scene_setup,
		                                scene_teardown),
		cmocka_unit_test_setup_teardown(a_frame_counted_twice_is_one_frame, scene_setup,
		                                scene_teardown),
		cmocka_unit_test_setup_teardown(pauses_last_until_the_next_reading, scene_setup,
		                                scene_teardown),
		cmocka_unit_test_setup_teardown(ipoib_is_judged_by_mode_and_mtu, scene_setup,
		                                scene_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
