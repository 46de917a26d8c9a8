// SPDX-License-Identifier: Apache-2.0
/*
 * recording_size [SECONDS [/PATH]]: records a busy node, 600 s unless given, and prints what a day
 * would cost. With PATH the recording is kept, and its job hangs for 73 s from the middle on.
 */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/numbers.h"
#include "base/text.h"
#include "model/host.h"
#include "support/recordings.h"
#include "support/scene.h"

enum {
	PORTS = 8,
	PROCESSES = 16,
	SECONDS_PER_DAY = 86400,
	HANG_SECONDS = 73,
	HEALTH_PERIOD = 10, /* error counters take turns */
};

static uint64_t seconds = 600;
static const char *kept;
static uint64_t seed = 1;

static uint64_t between(uint64_t low, uint64_t high)
{
	return low + next_random(&seed) % (high - low);
}

static void build_node(struct scene *scene)
{
	for (uint32_t i = 0; i < PORTS; i++) {
		char name[16];

		TEXT_FORMAT(name, "mlx5_%u", i);

		struct port *port = scene_port(scene, name, 1);

		TEXT_FORMAT(port->adapter.node_guid, "0x%016lx", next_random(&seed));
		TEXT_COPY(port->link.port_guid, port->adapter.node_guid);
		for (size_t id = 0; id <= HEALTH_REQ_RNR_RETRIES_EXCEEDED; id++)
			port->health[id].status = COUNTER_OK;
		for (size_t way = 0; way < DIRECTION_COUNT; way++)
			port->traffic[way].bytes.total = between(0, UINT64_C(1) << 55);
	}
	for (uint32_t i = 0; i < PROCESSES; i++) {
		struct consumer *process = scene_process(scene, "python3", 400000 + 7 * i);

		TEXT_COPY(process->identity.cgroup,
		          "/system.slice/slurmstepd.scope/job_81234/step_0/user/task_0");
		TEXT_COPY(process->identity.job, "81234");
		process->identity.rank = figure_of(i);
		for (size_t up = 0; up < 5; up++)
			process->identity.ancestors[up] =
				(struct process_id){ (uint32_t)between(1, 400000),
				                     between(1, 90000000) };
		vec_each(port, &scene->ports)
			scene_holder(scene, *port, process->identity.process.pid, "python3");
	}
}

/* Every figure has noise of its own in all its digits but the first, the worst for compression. */
static void move_traffic(struct rail *rail, struct port *port, enum direction way)
{
	struct port_traffic *traffic = &port->traffic[way];
	const uint64_t bytes = between(UINT64_C(5000000000), UINT64_C(24000000000));
	const uint64_t packets = bytes / 4096 + between(0, 100000);
	const uint64_t acknowledgements = between(10000, 400000);
	const uint64_t header_bytes = packets * 26 + acknowledgements * 30;

	rail->flow[way].bytes += bytes;
	rail->flow[way].estimated_bytes += bytes;
	rail->flow[way].packets += packets;
	traffic->books.estimated_bytes += bytes;
	traffic->books.header_bytes += header_bytes;
	traffic->books.psn_packets += packets;
	traffic->books.control_packets += acknowledgements;
	scene_count(&traffic->bytes, (bytes + header_bytes + between(0, 50000000)) / 4 * 4);
	scene_count(&traffic->packets, packets + acknowledgements + between(0, 10000));
}

static void renew_host_facts(struct snapshot *snapshot)
{
	snapshot->host = host_facts_new();
	for (uint32_t i = 0; i < 40; i++) {
		struct pci_function *function = vec_push(&snapshot->host->functions);

		TEXT_FORMAT(function->address, "0000:%02x:00.0", i * 6);
		TEXT_FORMAT(function->parent, "0000:%02x:01.0", i * 6 / 4);
		function->link = function->max_link = (struct pcie_link){ 32000, 16 };
	}
	vec_each(consumer, &snapshot->consumers) {
		struct host_process *process = vec_push(&snapshot->host->processes);

		process->pid = consumer->identity.process.pid;
		process->uses_rdma = process->has_qps = true;
	}
}

static struct snapshot *run_one_second(struct scene *scene, bool hangs)
{
	const uint64_t step_ns = between(NS_PER_SECOND - 200000, NS_PER_SECOND + 200000);

	for (size_t i = 0; i < PROCESSES; i++) {
		struct port *port = scene->ports.items[i % PORTS];
		struct rail *rail = scene_rail(scene->consumers.items[i], port);

		if (!hangs) {
			move_traffic(rail, port, TX);
			move_traffic(rail, port, RX);
			rail->last_progress_ns =
				scene->draft->monotonic_ns + between(step_ns * 4 / 5, step_ns);
		}
		rail->unprobed_ns += step_ns;
		rail->unpolled_ns += step_ns;
	}
	vec_each(port, &scene->ports)
		scene_count(&(*port)->health[HEALTH_PORT_XMIT_WAIT], between(0, 3000000));

	struct snapshot *snapshot = scene_tick(scene, seconds_from_ns(step_ns));

	snapshot->wall_ns += between(0, 300);
	vec_each(port, &snapshot->ports) {
		port->sampled_ns -= between(0, 2000000);
		for (size_t id = 0; id < HEALTH_PORT_XMIT_WAIT; id++)
			port->health[id].read_in -= (snapshot->sequence + id) % HEALTH_PERIOD;
	}
	renew_host_facts(snapshot);
	return snapshot;
}

static void a_busy_day_takes_under_100_mb(void **state)
{
	struct scene *scene = *state;
	struct recorder *recorder =
		start_recorder(kept ? kept : "day", (struct rotation_limits){ 0 });

	build_node(scene);
	for (uint64_t second = 0; second < seconds; second++) {
		const bool hangs = kept && second - seconds / 2 < HANG_SECONDS;

		assert_true(recorder_add(recorder, run_one_second(scene, hangs), true));
		if (scene->taken.count > 1) {
			snapshot_release(scene->taken.items[0]);
			vec_remove(&scene->taken, 0);
		}
	}

	const uint64_t per_day = recorder_bytes_written(recorder) * SECONDS_PER_DAY / seconds;

	assert_true(recorder_close(recorder));
	print_message("%.1f MB a day\n", (double)per_day / 1e6);
	assert_in_range(per_day, 1, 100000000);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_busy_day_takes_under_100_mb, scene_setup,
		                                scene_teardown),
	};

	if (argc > 1 && (!text_to_u64(argv[1], &seconds) || !seconds))
		return 2;
	kept = argc > 2 ? argv[2] : NULL;
	return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
