// SPDX-License-Identifier: Apache-2.0
#include "base/text.h"
#include "support/trial.h"

#define IDLE_THIRD "warning rail-idle mlx5_2"

static void three_rails(struct trial *trial, double first, double second, double third)
{
	trial_ports(trial, 1, first * GB);
	trial_ports(trial, 1, second * GB);
	trial_ports(trial, 1, third * GB);
}

static void assert_no_warning(struct trial *trial, unsigned int seconds)
{
	const char *findings = trial_run(trial, seconds);

	if (strstr(findings, "warning") || strstr(findings, "critical"))
		fail_msg("%s", findings);
}

static void make_virtual(struct port *function, const struct port *parent)
{
	TEXT_COPY(function->adapter.physical_function, parent->adapter.pci_address);
}

static void idle_rail_beside_busy_peers(void **state)
{
	struct trial *trial = *state;

	three_rails(trial, 14.1, 13.9, 0.2);
	assert_findings(trial, 10, IDLE_THIRD);
	trial_says(trial, "200 MB/s");
	trial_says(trial, "13.9 GB/s");
	trial_says(trial, "no process has a visible QP");
	trial_says(trial, "NCCL_IB_HCA");
}

static void uneven_but_healthy_rails(void **state)
{
	struct trial *trial = *state;

	three_rails(trial, 13.7, 11.5, 13.0);
	assert_findings(trial, 10, "");
}

static void skew_below_half(void **state)
{
	struct trial *trial = *state;

	three_rails(trial, 14, 14, 6.8);
	assert_findings(trial, 10, "warning rail-skew mlx5_2");
}

static void no_skew_above_half(void **state)
{
	struct trial *trial = *state;

	three_rails(trial, 14, 14, 7.2);
	assert_findings(trial, 10, "");
}

static void one_heavy_rail_does_not_set_the_pace(void **state)
{
	struct trial *trial = *state;

	three_rails(trial, 40, 5, 5);
	trial_job(trial, 100, 3);
	assert_findings(trial, 10, "");
}

static void nothing_below_the_floor(void **state)
{
	struct trial *trial = *state;

	three_rails(trial, 0.45, 0.45, 0);
	assert_findings(trial, 10, "");
	trial->rates[0] = trial->rates[1] = 0.55 * GB;
	assert_findings(trial, 10, IDLE_THIRD);
}

static void idle_node(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 8, 0);
	assert_findings(trial, 10, "");
}

static void one_second_is_info_and_three_a_warning(void **state)
{
	struct trial *trial = *state;

	three_rails(trial, 14.1, 13.9, 0.2);
	assert_findings(trial, 1, "info rail-idle mlx5_2");
	trial_says(trial, "too short");
	assert_findings(trial, 1, "info rail-idle mlx5_2");
	assert_findings(trial, 1, IDLE_THIRD);
}

static void a_window_of_two_seconds_may_warn(void **state)
{
	struct trial *trial = *state;

	three_rails(trial, 14.1, 13.9, 0.2);
	assert_findings(trial, 2, IDLE_THIRD);
}

static void short_windows_add_up(void **state)
{
	struct trial *trial = *state;

	three_rails(trial, 14.1, 13.9, 0.2);
	for (int i = 0; i < 40; i++) {
		trial_step(trial, 0.1);
		trial_judge(trial);
	}
	assert_string_equal(trial->summary, IDLE_THIRD);
}

static void a_window_of_an_hour_sees_a_job_that_ended_long_ago(void **state)
{
	struct trial *trial = *state;

	three_rails(trial, 14.1, 13.9, 0.2);
	for (int i = 0; i < 600; i++)
		trial_step(trial, 1);
	trial->rates[0] = trial->rates[1] = trial->rates[2] = 0;
	assert_findings(trial, 3000, IDLE_THIRD);
	assert_findings(trial, 1, "");
}

static void a_finding_outlasts_pauses_and_goes_once(void **state)
{
	struct trial *trial = *state;

	three_rails(trial, 14, 14, 0);
	assert_findings(trial, 4, IDLE_THIRD);
	for (int second = 0; second < 60; second++) {
		trial->rates[0] = trial->rates[1] = second % 15 > 12 ? 14 * GB : 0;
		assert_findings(trial, 1, IDLE_THIRD);
	}
	trial->rates[0] = trial->rates[1] = trial->rates[2] = 14 * GB;
	trial_run(trial, 9);
	for (int second = 0; second < 30; second++)
		assert_findings(trial, 1, "");
}

static void a_rail_that_hovers_at_the_threshold_does_not_flicker(void **state)
{
	struct trial *trial = *state;

	three_rails(trial, 14, 14, 6.5);
	assert_findings(trial, 10, "warning rail-skew mlx5_2");
	for (int second = 0; second < 60; second++) {
		trial->rates[2] = (second / 12 % 2 ? 6.5 : 7.8) * GB;
		assert_findings(trial, 1, "warning rail-skew mlx5_2");
	}
}

static void a_job_on_two_or_four_of_eight_rails(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 2, 14 * GB);
	trial_ports(trial, 6, 0);
	trial_job(trial, 100, 2);
	assert_no_warning(trial, 10);
	assert_int_equal(trial->report.findings.count, 6);
	trial->rates[2] = trial->rates[3] = 14 * GB;
	assert_no_warning(trial, 10);
	assert_int_equal(trial->report.findings.count, 4);
	trial->rates[4] = trial->rates[5] = 14 * GB;
	assert_no_warning(trial, 10);
	*vec_push(&trial->options->rails) = "mlx5_*";
	assert_findings(trial, 10, "warning rail-idle mlx5_6; warning rail-idle mlx5_7");
}

static void one_light_rail_warns_and_two_are_a_job(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 6, 14 * GB);
	trial_ports(trial, 2, 3 * GB);
	assert_findings(trial, 10, "info rail-skew mlx5_6; info rail-skew mlx5_7");
	trial->rates[6] = 14 * GB;
	assert_findings(trial, 10, "warning rail-skew mlx5_7");
}

static void the_jobs_qps_show_a_fault_that_most_rails_share(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 2, 14 * GB);
	trial_ports(trial, 3, 2 * GB);
	assert_no_warning(trial, 10);
	trial_job(trial, 100, 5);
	assert_findings(
		trial, 10,
		"warning rail-skew mlx5_2; warning rail-skew mlx5_3; warning rail-skew mlx5_4");
}

static struct consumer *add_rank(struct trial *trial, uint32_t rank, size_t rail)
{
	struct consumer *process = scene_process(trial->scene, "python3", 100 + rank);

	TEXT_COPY(process->identity.job, "81234");
	scene_rail(process, trial->ports[rail]);
	return trial->users[rail] = process;
}

static void only_a_job_with_a_rank_for_every_rail_must_use_them_all(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 3, 14 * GB);
	trial_ports(trial, 1, 0);
	for (uint32_t rank = 0; rank < 3; rank++)
		add_rank(trial, rank, rank);
	assert_findings(trial, 10, "info rail-idle mlx5_3");
	add_rank(trial, 3, 0);
	*vec_push(&trial->options->ignored) = "job-stalled"; /* of the rank that it relieves */
	assert_findings(trial, 10, "warning rail-idle mlx5_3");
}

static void a_rail_that_starts_late_is_healthy_and_one_that_dies_late_is_not(void **state)
{
	struct trial *trial = *state;

	three_rails(trial, 14, 14, 0);
	for (int second = 0; second < 5; second++)
		trial_step(trial, 1);
	trial->rates[2] = 14 * GB;
	assert_findings(trial, 5, "");
	for (int second = 0; second < 7; second++)
		trial_step(trial, 1);
	trial->rates[2] = 0;
	assert_findings(trial, 3, IDLE_THIRD);
}

static void a_small_job_with_stuck_qps_on_a_rail(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 1, 14 * GB);
	trial_ports(trial, 2, 0);
	trial_job(trial, 100, 2);
	assert_findings(trial, 10, "warning rail-idle mlx5_1; info rail-idle mlx5_2");
	trial_says(trial, "QPs on it that are not moving (");
	assert_int_equal(trial->report.findings.items[0].pid, 100);
	trial->rates[1] = GB / 100;
	assert_findings(trial, 10, "warning rail-idle mlx5_1; info rail-idle mlx5_2");
	trial_says(trial, "QPs on it that are not moving, or barely (");
}

static void ranks_of_one_job_claim_rails_and_strangers_do_not(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 1, 14 * GB);
	trial_ports(trial, 1, 0);

	struct consumer *busy = trial_job(trial, 100, 1);
	struct consumer *still = scene_process(trial->scene, "python3", 101);

	scene_rail(still, trial->ports[1]);
	TEXT_COPY(busy->identity.job, "81234");
	TEXT_COPY(still->identity.job, "81235");
	assert_findings(trial, 10, "info rail-idle mlx5_1");
	TEXT_COPY(still->identity.job, "81234");
	assert_findings(trial, 10, "warning rail-idle mlx5_1");
}

static void datagram_qps_and_standby_paths_claim_nothing(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 1, 14 * GB);
	trial_ports(trial, 1, 0);
	scene_rail(trial_job(trial, 100, 2), trial->ports[1])->unmeasured = true;
	assert_findings(trial, 10, "info rail-idle mlx5_1");
	trial->users[0] = trial->users[1] = scene_kernel(trial->scene, "nvme_rdma");
	trial->scene->consumers.items[0]->gone = true;
	assert_findings(trial, 10, "info rail-idle mlx5_1");
}

static void storage_adapters_on_another_subnet(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 6, 14 * GB);
	trial_ports(trial, 1, 0)->link.sm_lid = figure_of(7);
	assert_findings(trial, 10, "");
	trial->ports[6]->link.sm_lid = figure_of(1);
	assert_findings(trial, 10, "warning rail-idle mlx5_6");
}

static void other_boards_and_link_layers_are_no_peers(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 5, 14 * GB);
	TEXT_COPY(trial_ports(trial, 1, 0)->adapter.board_id, "MT_0000000834");
	trial_ports(trial, 1, 0)->link.layer = LINK_ETHERNET;
	assert_findings(trial, 10, "");
	*vec_push(&trial->options->rails) = "mlx5_[0-5]";
	assert_findings(trial, 10, "warning rail-idle mlx5_5");
}

static void two_like_adapters_beside_eight_busy_rails(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 8, 14 * GB);
	trial_ports(trial, 2, 0);
	trial_job(trial, 100, 8);
	assert_findings(trial, 10, "info rail-idle mlx5_8; info rail-idle mlx5_9");
	*vec_push(&trial->options->rails) = "mlx5_[0-7]";
	assert_findings(trial, 10, "");
	trial->options->rails.items[0] = "mlx5_[0-8]";
	assert_findings(trial, 10, "warning rail-idle mlx5_8");
}

static void networks_of_three_speeds(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 4, 0);
	trial_ports(trial, 8, 60 * GB);
	trial_ports(trial, 1, 0);
	for (size_t i = 0; i < 12; i++)
		trial->ports[i]->link.bytes_per_second =
			figure_of(i < 4 ? 12500000000 : 100000000000);
	assert_no_warning(trial, 10);
	assert_null(strstr(trial->summary, "rail-"));
}

/* `together` of the rails are busy at a time, for `phase` seconds; a report comes each second. */
static void take_turns(size_t count, size_t together, unsigned int phase)
{
	void *state = NULL;

	trial_setup(&state);

	struct trial *trial = state;

	trial_ports(trial, count, 0);
	trial_job(trial, 100, count);
	for (unsigned int second = 0; second < 60; second++) {
		for (size_t i = 0; i < count; i++)
			trial->rates[i] =
				(i + second / phase * together) % count < together ? 14 * GB : 0;
		assert_no_warning(trial, 1);
	}
	trial_teardown(&state);
}

static void rails_that_burst_out_of_phase(void **state)
{
	(void)state;
	for (unsigned int phase = 1; phase <= 2; phase++) {
		take_turns(2, 1, phase);
		take_turns(3, 1, phase);
		take_turns(3, 2, phase);
		take_turns(8, 1, phase);
		take_turns(8, 4, phase);
	}
}

static void a_rail_with_a_shorter_turn_is_not_skewed(void **state)
{
	struct trial *trial = *state;

	three_rails(trial, 14, 14, 0);
	for (int second = 0; second < 8; second++)
		trial_step(trial, 1);
	trial->rates[0] = trial->rates[1] = 0;
	trial->rates[2] = 14 * GB;
	assert_findings(trial, 2, "");
}

static void a_dead_rail_among_rails_that_take_turns(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 3, 0);
	for (int second = 0; second < 10; second++) {
		trial->rates[second % 2] = 14 * GB;
		trial->rates[1 - second % 2] = 0;
		trial_step(trial, 1);
	}
	assert_string_equal(trial_judge(trial), IDLE_THIRD);
}

static void virtual_functions_count_for_their_parent(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 3, 0);
	for (size_t i = 0; i < 9; i++)
		make_virtual(trial_ports(trial, 1, i < 3 ? 14 * GB : 0), trial->ports[i % 3]);
	assert_findings(trial, 10, "");
	trial->rates[5] = 0;
	assert_findings(trial, 10, IDLE_THIRD);
}

static void a_spare_function_without_its_parent(void **state)
{
	struct trial *trial = *state;

	three_rails(trial, 14, 14, 0);
	for (size_t i = 0; i < 3; i++)
		TEXT_FORMAT(trial->ports[i]->adapter.physical_function, "0000:a%zu:00.0", i);
	assert_findings(trial, 10, "info rail-idle mlx5_2");
}

static void unknown_traffic_is_not_idleness(void **state)
{
	struct trial *trial = *state;

	three_rails(trial, 14, 14, 0);
	trial->ports[2]->stale = true;
	assert_findings(trial, 10, "warning port-unreadable mlx5_2");
	trial->ports[2]->stale = false;
	trial->ports[2]->traffic[TX].bytes.status = COUNTER_NO_PMA;
	assert_findings(trial, 10, "");
}

static void an_ignored_finding_is_dropped(void **state)
{
	struct trial *trial = *state;

	three_rails(trial, 14.1, 13.9, 0.2);
	*vec_push(&trial->options->ignored) = "rail-skew";
	assert_findings(trial, 10, IDLE_THIRD);
	*vec_push(&trial->options->ignored) = "rail-idle";
	assert_findings(trial, 10, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TRIAL(idle_rail_beside_busy_peers),
		TRIAL(uneven_but_healthy_rails),
		TRIAL(skew_below_half),
		TRIAL(no_skew_above_half),
		TRIAL(one_heavy_rail_does_not_set_the_pace),
		TRIAL(nothing_below_the_floor),
		TRIAL(idle_node),
		TRIAL(one_second_is_info_and_three_a_warning),
		TRIAL(a_window_of_two_seconds_may_warn),
		TRIAL(short_windows_add_up),
		TRIAL(a_window_of_an_hour_sees_a_job_that_ended_long_ago),
		TRIAL(a_finding_outlasts_pauses_and_goes_once),
		TRIAL(a_rail_that_hovers_at_the_threshold_does_not_flicker),
		TRIAL(a_job_on_two_or_four_of_eight_rails),
		TRIAL(one_light_rail_warns_and_two_are_a_job),
		TRIAL(the_jobs_qps_show_a_fault_that_most_rails_share),
		TRIAL(only_a_job_with_a_rank_for_every_rail_must_use_them_all),
		TRIAL(a_rail_that_starts_late_is_healthy_and_one_that_dies_late_is_not),
		TRIAL(a_small_job_with_stuck_qps_on_a_rail),
		TRIAL(ranks_of_one_job_claim_rails_and_strangers_do_not),
		TRIAL(datagram_qps_and_standby_paths_claim_nothing),
		TRIAL(storage_adapters_on_another_subnet),
		TRIAL(other_boards_and_link_layers_are_no_peers),
		TRIAL(two_like_adapters_beside_eight_busy_rails),
		TRIAL(networks_of_three_speeds),
		cmocka_unit_test(rails_that_burst_out_of_phase),
		TRIAL(a_rail_with_a_shorter_turn_is_not_skewed),
		TRIAL(a_dead_rail_among_rails_that_take_turns),
		TRIAL(virtual_functions_count_for_their_parent),
		TRIAL(a_spare_function_without_its_parent),
		TRIAL(unknown_traffic_is_not_idleness),
		TRIAL(an_ignored_finding_is_dropped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
