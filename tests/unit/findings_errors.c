// SPDX-License-Identifier: Apache-2.0
#include "base/text.h"
#include "support/trial.h"

/* A million packets of 4 KiB a second. */
#define LOAD 4.096e9

static const struct {
	enum health_id counter;
	double per_second;
	const char *findings;
} cases[] = {
	{ HEALTH_SYMBOL_ERROR, 1, "warning errors-rising mlx5_0" },
	{ HEALTH_PORT_RCV_ERRORS, 50, "warning errors-rising mlx5_0" },
	{ HEALTH_LINK_ERROR_RECOVERY, 1, "warning errors-rising mlx5_0" },
	{ HEALTH_PORT_XMIT_DISCARDS, 2, "warning errors-rising mlx5_0" },
	{ HEALTH_VL15_DROPPED, 1000, "" },
	{ HEALTH_RX_CRC_ERRORS, 2, "warning errors-rising mlx5_0" },
	{ HEALTH_RX_ROCE_DISCARDS, 2, "warning errors-rising mlx5_0" },
	{ HEALTH_IP4INDISCARDS, 2, "warning errors-rising mlx5_0" },
	{ HEALTH_REQ_REMOTE_ACCESS_ERRORS, 1, "info work-rejected mlx5_0" },
	{ HEALTH_REQ_CQE_ERROR, 1, "info work-rejected mlx5_0" },
	{ HEALTH_REQ_CQE_FLUSH_ERROR, 1000, "" },
	{ HEALTH_PORT_XMIT_WAIT, 9e6, "" },
	{ HEALTH_PORT_XMIT_WAIT, 45e6, "info congestion mlx5_0" },
	{ HEALTH_PORT_XMIT_WAIT, 55e6, "warning congestion mlx5_0" },
	{ HEALTH_RP_CNP_HANDLED, 9000, "" },
	{ HEALTH_RP_CNP_HANDLED, 45000, "info congestion mlx5_0" },
	{ HEALTH_NP_CNP_SENT, 55000, "warning congestion mlx5_0" },
	{ HEALTH_PACKET_SEQ_ERR, 9, "" },
	{ HEALTH_PACKET_SEQ_ERR, 900, "info retransmits mlx5_0" },
	{ HEALTH_PACKET_SEQ_ERR, 1100, "warning retransmits mlx5_0" },
	{ HEALTH_OUT_OF_SEQUENCE, 1100, "warning retransmits mlx5_0" },
	{ HEALTH_LOCAL_ACK_TIMEOUT_ERR, 9, "info retransmits mlx5_0" },
	{ HEALTH_LOCAL_ACK_TIMEOUT_ERR, 11, "warning retransmits mlx5_0" },
	{ HEALTH_RNR_NAK_RETRY_ERR, 900, "" },
	{ HEALTH_OUT_OF_BUFFER, 11000, "warning retransmits mlx5_0" },
	{ HEALTH_REQ_TRANSPORT_RETRIES_EXCEEDED, 1000, "info retransmits mlx5_0" },
};

static void each_counter_on_both_sides_of_its_thresholds(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 1, LOAD);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		trial->rises[cases[i].counter] = cases[i].per_second;
		assert_findings(trial, 10, cases[i].findings);
		if (cases[i].findings[0])
			trial_says(trial, health_kinds[cases[i].counter].name);
		trial->rises[cases[i].counter] = 0;
		assert_findings(trial, 10, "");
	}
}

static void soft_roce_warns_of_sequence_errors_but_not_of_duplicates(void **state)
{
	struct trial *trial = *state;
	struct port *port = trial_ports(trial, 1, LOAD);

	port->health[HEALTH_OUT_OF_SEQ_REQUEST].status = COUNTER_OK;
	trial->rises[HEALTH_DUPLICATE_REQUEST] = 10000;
	assert_findings(trial, 10, "warning retransmits mlx5_0");
	TEXT_COPY(port->adapter.driver, "rdma_rxe");
	assert_findings(trial, 10, "info retransmits mlx5_0");
	trial->rises[HEALTH_OUT_OF_SEQ_REQUEST] = 10000;
	assert_findings(trial, 10, "warning retransmits mlx5_0");
}

static void old_totals_and_stray_errors_say_nothing(void **state)
{
	struct trial *trial = *state;
	struct port *port = trial_ports(trial, 1, LOAD);

	scene_count(&port->health[HEALTH_SYMBOL_ERROR], 60000);
	trial_step(trial, 1);
	scene_count(&port->health[HEALTH_SYMBOL_ERROR], 9);
	scene_count(&port->health[HEALTH_LINK_ERROR_RECOVERY], 1);
	scene_count(&port->health[HEALTH_LOCAL_ACK_TIMEOUT_ERR], 4);
	assert_findings(trial, 9, "");
}

static void the_same_rise_matters_only_under_light_traffic(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 1, 10 * LOAD);
	trial->rises[HEALTH_PORT_XMIT_WAIT] = 6e7;
	trial->rises[HEALTH_PORT_XMIT_DISCARDS] = 5;
	assert_findings(trial, 10, "");
	trial->rates[0] = LOAD;
	assert_findings(trial, 10, "warning congestion mlx5_0; warning errors-rising mlx5_0");
}

static void one_second_proves_damage_but_not_congestion(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 1, LOAD);
	trial->rises[HEALTH_PORT_XMIT_WAIT] = 2e8;
	trial->rises[HEALTH_SYMBOL_ERROR] = 50;
	assert_findings(trial, 1, "warning errors-rising mlx5_0; info congestion mlx5_0");
}

static void sparse_readings_neither_flicker_nor_inflate(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 1, LOAD);
	trial->health_period = 7;
	trial->rises[HEALTH_SYMBOL_ERROR] = 20;
	trial->rises[HEALTH_PORT_XMIT_WAIT] = 45e6;
	trial_run(trial, 7);
	for (int second = 0; second < 40; second++)
		assert_findings(trial, 1, "warning errors-rising mlx5_0; info congestion mlx5_0");
}

static void waits_read_after_a_job_has_ended_belong_to_its_traffic(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 1, 0);
	trial->health_period = 7;
	for (int second = 0; second < 300; second++) {
		const bool busy = second % 40 < 20;

		trial->rates[0] = busy ? 10 * LOAD : 0;
		trial->rises[HEALTH_PORT_XMIT_WAIT] = busy ? 8e7 : 0;
		assert_findings(trial, 1, "");
	}
}

static void a_warning_stands_down_to_half_its_threshold(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 1, LOAD);
	trial->rises[HEALTH_PACKET_SEQ_ERR] = 1100;
	assert_findings(trial, 10, "warning retransmits mlx5_0");
	trial->rises[HEALTH_PACKET_SEQ_ERR] = 600;
	assert_findings(trial, 10, "warning retransmits mlx5_0");
	trial->rises[HEALTH_PACKET_SEQ_ERR] = 400;
	trial_run(trial, 10); /* which the warning lasts into */
	assert_findings(trial, 10, "info retransmits mlx5_0");
}

static void congestion_that_begins_late_is_not_diluted(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 1, LOAD);
	for (int second = 0; second < 6; second++)
		trial_step(trial, 1);
	trial->rises[HEALTH_PORT_XMIT_WAIT] = 100e6;
	assert_findings(trial, 4, "warning congestion mlx5_0");
}

static void flushed_work_is_no_failure(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 1, LOAD);
	trial->rises[HEALTH_REQ_CQE_ERROR] = trial->rises[HEALTH_REQ_CQE_FLUSH_ERROR] = 500;
	assert_findings(trial, 10, "");
	trial->rises[HEALTH_REQ_CQE_ERROR] = 550;
	assert_findings(trial, 10, "info work-rejected mlx5_0");
	trial_says(trial, "rose by 500 ");
}

static void a_finding_stands_down_to_half_its_least_rise(void **state)
{
	struct trial *trial = *state;

	trial_ports(trial, 1, LOAD / 100);
	trial->rises[HEALTH_PORT_XMIT_DISCARDS] = 1;
	assert_findings(trial, 10, "warning errors-rising mlx5_0");
	trial->rises[HEALTH_PORT_XMIT_DISCARDS] = 0;
	assert_findings(trial, 1, "warning errors-rising mlx5_0");
	trial_run(trial, 4);
	assert_findings(trial, 1, "");
}

static void a_saturated_counter_is_info(void **state)
{
	struct trial *trial = *state;
	struct port *port = trial_ports(trial, 1, LOAD);

	scene_count(&port->health[HEALTH_PORT_XMIT_WAIT], UINT32_MAX - 1);
	assert_findings(trial, 1, "");
	port->health[HEALTH_PORT_XMIT_WAIT].status = COUNTER_SATURATED;
	assert_findings(trial, 1, "info counter-saturated mlx5_0");
	trial_says(trial, "port_xmit_wait");
	trial_says(trial, "perfquery -R -C mlx5_0 -P 1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TRIAL(each_counter_on_both_sides_of_its_thresholds),
		TRIAL(old_totals_and_stray_errors_say_nothing),
		TRIAL(soft_roce_warns_of_sequence_errors_but_not_of_duplicates),
		TRIAL(the_same_rise_matters_only_under_light_traffic),
		TRIAL(one_second_proves_damage_but_not_congestion),
		TRIAL(sparse_readings_neither_flicker_nor_inflate),
		TRIAL(waits_read_after_a_job_has_ended_belong_to_its_traffic),
		TRIAL(a_warning_stands_down_to_half_its_threshold),
		TRIAL(congestion_that_begins_late_is_not_diluted),
		TRIAL(flushed_work_is_no_failure),
		TRIAL(a_finding_stands_down_to_half_its_least_rise),
		TRIAL(a_saturated_counter_is_info),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
