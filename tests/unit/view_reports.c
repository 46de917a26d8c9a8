// SPDX-License-Identifier: Apache-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/numbers.h"
#include "base/text.h"
#include "support/rendered.h"
#include "support/scene.h"
#include "view/text/events.h"
#include "view/text/latency.h"
#include "view/text/ledger.h"
#include "view/text/notes.h"
#include "view/text/ports.h"
#include "view/text/procs.h"

#define GB                          UINT64_C(1000000000)
#define assert_line(part, expected) assert_string_equal(rendered_line(part), expected)

static const struct style plain;
static struct page page = { .style = &plain };

static void ports_puts_traced_bytes_beside_the_wire(void **state)
{
	struct port *first = scene_port(*state, "mlx5_0", 1);
	struct port *second = scene_port(*state, "mlx5_1", 1);
	struct consumer *python = scene_process(*state, "python3", 4242);
	struct consumer *storage = scene_kernel(*state, "nvme_rdma");

	scene_wire(first, TX, 900 * GB);
	scene_tick(*state, 0);
	scene_estimated(python, first, TX, 40 * GB);
	scene_wire(first, TX, 10 * GB);
	scene_exact(storage, second, OP_READ, 100, 40000);
	scene_count(&second->health[HEALTH_SYMBOL_ERROR], 3);
	scene_count(&second->health[HEALTH_PORT_XMIT_WAIT], 5000);
	ports_render(scene_report(*state, 2), false, &page);
	rendered(&page);
	assert_line("mlx5_0", "mlx5_0 Active 400G IB 50% 0 B/s 25.0 GB/s 0 B/s ~20.0 GB/s 0 B 950 "
	                      "GB 0 python3[4242]");
	assert_line("mlx5_1", "mlx5_1 Active 400G IB <1% 2.00 MB/s 0 B/s 2.00 MB/s 0 B/s 4.00 MB 0 "
	                      "B +3 nvme_rdma");
	assert_line("2/2",
	            "total 2/2 25% 2.00 MB/s 25.0 GB/s 2.00 MB/s ~20.0 GB/s 4.00 MB 950 GB +3");
	assert_line("mlx5_1:", "mlx5_1: symbol_error +3, port_xmit_wait +5,000");
}

static void ports_shows_what_it_cannot_know(void **state)
{
	struct scene *scene = *state;
	struct port *port = scene_port(scene, "mlx4_0", 2);

	scene->draft->evidence[EVIDENCE_KERNEL].state = EVIDENCE_OFF;
	scene->draft->evidence[EVIDENCE_PSN].state = EVIDENCE_OFF;
	port->link.state = PORT_DOWN;
	port->traffic[RX].bytes.status = port->traffic[TX].bytes.status = COUNTER_NO_PMA;
	port->health[HEALTH_LINK_DOWNED] = (struct counter){ COUNTER_SATURATED, .total = 255 };
	TEXT_COPY(port->counter_note, "no PMA");
	TEXT_COPY(port->adapter.pod, "0c7d3f52-1111-2222-3333-444455556666");
	ports_render(scene_report(scene, 1), false, &page);
	rendered(&page);
	assert_line("Down", "mlx4_0/2@0c7d3f52 Down - IB - - - - - - - >255 -");
	assert_line("PMA", "mlx4_0/2@0c7d3f52: no PMA");
}

/* A process on three rails that carry these bytes in a second. */
static struct consumer *three_rails(struct scene *scene, const uint64_t bytes[3])
{
	struct consumer *python = scene_process(scene, "python3", 4242);

	for (size_t i = 0; i < 3; i++)
		scene_port(scene, (const char *[]){ "mlx5_0", "mlx5_1", "mlx5_2" }[i], 1);
	scene_tick(scene, 0);
	for (size_t i = 0; i < 3; i++)
		scene_estimated(python, scene->ports.items[i], TX, bytes[i]);
	return python;
}

static void procs_marks_a_lopsided_process(void **state)
{
	struct consumer *python = three_rails(*state, (uint64_t[]){ 14 * GB, 13 * GB, GB / 5 });

	TEXT_COPY(python->identity.job, "81234");
	python->identity.rank = figure_of(0);
	procs_render(scene_report(*state, 1), false, &page);
	rendered(&page);
	assert_line("python3", "python3[4242] RX 0 B/s 0 B/s !0 B/s 0 B/s lopsided");
	assert_line("alice",
	            "alice rank 0 job 81234 TX ~14.0 GB/s ~13.0 GB/s !~200 MB/s ~27.2 GB/s");
}

static void procs_leaves_an_even_process_unmarked(void **state)
{
	three_rails(*state, (uint64_t[]){ 13700000000, 11500000000, 13 * GB });
	procs_render(scene_report(*state, 1), false, &page);
	rendered(&page);
	assert_true(rendered_has("~11.5 GB/s"));
	assert_false(rendered_has("!") || rendered_has("lopsided"));
}

static void procs_bounds_what_it_cannot_size_and_names_candidates(void **state)
{
	struct scene *scene = *state;
	struct consumer *python = three_rails(scene, (uint64_t[]){ 0, 0, 0 });
	struct port **ports = scene->ports.items;

	scene_rail(python, ports[0])->flow[TX] = (struct flow){ .packets = 1000,
		                                                .unsized_packets = 1000,
		                                                .unsized_bytes_at_most = 4096000 };
	scene_rail(python, ports[0])->assumed_packets = 1000;
	scene_rail(python, ports[1])->unmeasured = true;
	scene_wire(ports[0], TX, 9 * GB);
	scene_holder(scene, ports[0], 4250, "ucx");
	scene_holder(scene, ports[2], 4251, "idle");
	ports[0]->psn_period_ns = figure_of(5 * NS_PER_SECOND);
	procs_render(scene_report(scene, 1), false, &page);
	rendered(&page);
	assert_line("alice", "alice TX <4.10 MB/s ? 0 B/s ?");
	assert_true(rendered_has("unattributed RX 0 B/s 0 B/s 0 B/s 0 B/s\nTX 9.00 GB/s 0 B/s"));
	assert_line("belong", "unattributed bytes may belong to: ucx[4250]");
	assert_true(rendered_has("every 5.00 s on mlx5_0\n"));
	assert_non_null(strstr(rendered_line("direction assumed"), "python3[4242]"));
}

static void procs_totals_a_command_to_the_byte(void **state)
{
	struct scene *scene = *state;
	struct port *port = scene_port(scene, "mlx5_0", 1);

	scene_tick(scene, 0);
	for (uint32_t pid = 1; pid <= 2; pid++) {
		struct consumer *rank = scene_process(scene, "ib_write_bw", pid);

		scene_exact(rank, port, OP_WRITE, 500, 65536);
		*vec_push(&scene_rail(rank, port)->qps) =
			(struct qp){ 16 + pid,
			             QP_RC,
			             QP_RTS,
			             figure_of(99),
			             { .mtu = figure_of(1024), .peer = "10.0.0.2" } };
	}
	scene->options.list_qps = true;
	scene->options.grouping = GROUP_BY_USER;
	procs_render(scene_report(scene, 2), true, &page);
	rendered(&page);
	assert_line("processes", "2 processes TX 65.5 MB 65.5 MB probed 100%");
	assert_line(" 18 ", "user alice mlx5_0 18 RC RTS 1024 10.0.0.2 99 -");
	assert_line("65,536,000", "mlx5_0 0 65,536,000 0 B/s 32.8 MB/s 1,000 write");
}

static void procs_splits_a_wide_matrix_and_loses_no_rail(void **state)
{
	const struct style narrow = { .width = 80 };
	struct page split = { .style = &narrow };
	char name[16];

	for (int i = 10; i < 40; i++) {
		TEXT_FORMAT(name, "mlx5_%d", i);
		scene_port(*state, name, 1);
	}
	procs_render(scene_report(*state, 1), false, &split);
	vec_each(line, &split.lines)
		assert_true(line->width <= 80);
	rendered(&split);
	for (int i = 10; i < 40; i++) {
		TEXT_FORMAT(name, "mlx5_%d", i);
		assert_true(rendered_has(name));
	}
}

static void latency_gives_percentiles_peers_and_hung_queues(void **state)
{
	struct consumer *python = three_rails(*state, (uint64_t[]){ 0, 0, 0 });
	struct rail *rails = python->rails.items;

	for (uint64_t i = 1; i <= 100; i++) {
		const uint64_t ns = i <= 50 ? 10000 : i <= 90 ? 20000 : i <= 99 ? 40000 : 900000;

		histogram_record(&rails[0].ops[OP_WRITE].latency_ns, ns);
		histogram_record(&rails[0].ops[OP_WRITE].sizes, 65536);
	}
	histogram_record(rail_peer_latency(&rails[0], "10.0.0.9", OP_WRITE), 900000);
	rails[0].polled_ns = 1;
	rails[0].unpolled_ns = 3;
	rails[0].oldest_outstanding_ns = figure_of(0);
	rails[1].oldest_outstanding_ns = figure_of(42 * NS_PER_SECOND);
	rails[2].latency_gap = LATENCY_AMBIGUOUS_IDS;
	latency_render(scene_report(*state, 1), &page);
	rendered(&page);
	assert_true(
		rendered_has("write mlx5_0 100 10.0 us 20.0 us 40.0 us 900 us none 65.5 kB 25% "));
	assert_true(rendered_has("to 10.0.0.9 write mlx5_0 1 900 us "));
	assert_true(rendered_has("python3[4242] - mlx5_1 0 - - - - 42.0 s "));
	assert_non_null(strstr(rendered_line("mlx5_2 is not timed"), "request ids are constant"));
	assert_non_null(strstr(rendered_line("8.19 us"), "8.19 us 50 "));
	assert_non_null(strstr(rendered_line("524 us"), "524 us 1 "));
}

static void compare_keeps_confirmed_apart_from_apportioned(void **state)
{
	struct scene *scene = *state;
	struct port *port = scene_port(scene, "rxe0", 1);
	struct books *books = &port->traffic[TX].books;

	port->source = SOURCE_NETDEV;
	TEXT_COPY(port->link.netdev, "eth0");
	scene_tick(scene, 0);
	scene_wire(port, TX, 100000000);
	*books = (struct books){ .exact_bytes = 48000000,
		                 .estimated_bytes = 39000000,
		                 .header_bytes = 3000000,
		                 .exact_header_bytes = 2000000,
		                 .exact_packets = 12000,
		                 .psn_packets = 10000,
		                 .control_packets = 400,
		                 .retransmit_packets = 15 };
	ledger_render(scene_report(scene, 1), &page);
	rendered(&page);
	assert_line("100 MB", "TX 100 MB 48.0 MB ~39.0 MB 3.00 MB 10.0 MB 50% 40%");
	assert_line("24.4k", "TX 24.4k 12.0k 10.0k 400 ~15 2.00k");
	assert_non_null(
		strstr(rendered_line("10.0 MB of TX is unattributed"), "IP traffic on eth0"));

	books->exact_bytes += 5000;
	ledger_render(scene_report(scene, 1), &page);
	rendered(&page);
	assert_true(rendered_has(" -5.00 kB ") && rendered_has("5.00 kB more of TX was traced"));

	ledger_render(scene_report(scene, 1), &page);
	rendered(&page);
	assert_true(rendered_has("balance"));
}

static void an_event_explains_its_status_beside_its_path(void **state)
{
	struct event event = {
		.kind = EVENT_COMPLETION_ERROR,
		.count = 1,
		.device = "mlx5_2",
		.port = 1,
		.status = figure_of(12),
		.vendor_error = figure_of(0x81),
		.consumer_name = "a\nb",
		.pid = figure_of(42),
		.qpn = figure_of(17),
		.peer_qpn = figure_of(18),
		.path = { figure_of(1024), "10.0.0.2", figure_of(3), "::1", FRAMING_ROCE_V2_IPV4 },
	};

	TEXT_COPY(scene_port(*state, "mlx5_2", 1)->adapter.pod, "trainer");

	const struct snapshot *snapshot = scene_tick(*state, 0);

	event_render(&event, snapshot, &page);
	event.status = figure_of(5);
	event.count = 127;
	event_render(&event, snapshot, &page);
	event.status = figure_of(200);
	event_render(&event, snapshot, &page);
	rendered(&page);
	assert_true(rendered_has(
		" completion-error mlx5_2/1@trainer a\\x0ab[42] qp 17 to 10.0.0.2 qp 18: retry "
		"exceeded "
		"(RETRY_EXC_ERR, vendor 0x81, GID ::1, GID index 3, RoCE v2 IPv4, MTU 1024); "
		"usually a dead peer or path"));
	assert_true(rendered_has(": flushed x127 (WR_FLUSH_ERR") && rendered_has("(status 200,"));
}

static void a_selection_narrows_only_consumers_events(void **state)
{
	struct scene *scene = *state;
	const struct event mine = { .consumer_serial = scene_process(scene, "a", 1)->serial };
	const struct event other = { .consumer_serial = scene_process(scene, "b", 2)->serial };
	const struct event of_port = { .device = "mlx5_1", .port = 1 };
	const struct snapshot *snapshot = scene_tick(scene, 1);
	struct report_options options = { .selection.processes = { &(struct process_id){ .pid = 1 },
		                                                   1, 1 } };

	assert_true(event_is_wanted(&mine, snapshot, &options));
	assert_false(event_is_wanted(&other, snapshot, &options));
	assert_true(event_is_wanted(&of_port, snapshot, &options));
	options.ports.except = (string_list){ (const char *[]){ "mlx5_1" }, 1, 1 };
	assert_false(event_is_wanted(&of_port, snapshot, &options));
}

static void losses_findings_and_missing_evidence_get_a_line_each(void **state)
{
	struct scene *scene = *state;
	const struct port *port = scene_port(scene, "mlx5_2", 1);

	scene_tick(scene, 0);
	scene->draft->lost[LOSS_MAP_FULL] = figure_of(1200);
	for (enum evidence_kind kind = EVIDENCE_KERNEL; kind < EVIDENCE_COUNT; kind++)
		evidence_set(&scene->draft->evidence[kind], EVIDENCE_OFF, "a copied tree");

	struct report *report = scene_report(scene, 1);

	TEXT_COPY(finding_add(&report->findings, "rail-idle", SEVERITY_WARNING, port)->message,
	          "idle");
	for (int i = 0; i < 3; i++)
		finding_add(&report->findings, "link-down", SEVERITY_INFO, NULL);
	notes_render(report, &page);
	assert_string_equal(rendered(&page),
	                    "warning rail-idle: mlx5_2/1: idle\n"
	                    "info link-down: (and 2 more; `ibtrace doctor` lists them)\n"
	                    "lost: 1,200 calls not counted because a BPF map was full\n");
	assert_string_equal(
		note_evidence(report->later, EVIDENCE_KERNEL, false).text,
		"kernel probes, QP sampling, the walk of objects, ring reading off: a copied tree");
	assert_string_equal(note_evidence(report->later, EVIDENCE_PSN, false).text, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(ports_puts_traced_bytes_beside_the_wire,
		                                scene_setup, scene_teardown),
		cmocka_unit_test_setup_teardown(ports_shows_what_it_cannot_know, scene_setup,
		                                scene_teardown),
		cmocka_unit_test_setup_teardown(procs_marks_a_lopsided_process, scene_setup,
		                                scene_teardown),
		cmocka_unit_test_setup_teardown(procs_leaves_an_even_process_unmarked, scene_setup,
		                                scene_teardown),
		cmocka_unit_test_setup_teardown(
			procs_bounds_what_it_cannot_size_and_names_candidates, scene_setup,
			scene_teardown),
		cmocka_unit_test_setup_teardown(procs_totals_a_command_to_the_byte, scene_setup,
		                                scene_teardown),
		cmocka_unit_test_setup_teardown(procs_splits_a_wide_matrix_and_loses_no_rail,
		                                scene_setup, scene_teardown),
		cmocka_unit_test_setup_teardown(latency_gives_percentiles_peers_and_hung_queues,
		                                scene_setup, scene_teardown),
		cmocka_unit_test_setup_teardown(compare_keeps_confirmed_apart_from_apportioned,
		                                scene_setup, scene_teardown),
		cmocka_unit_test_setup_teardown(an_event_explains_its_status_beside_its_path,
		                                scene_setup, scene_teardown),
		cmocka_unit_test_setup_teardown(a_selection_narrows_only_consumers_events,
		                                scene_setup, scene_teardown),
		cmocka_unit_test_setup_teardown(
			losses_findings_and_missing_evidence_get_a_line_each, scene_setup,
			scene_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
