// SPDX-License-Identifier: Apache-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "collect/user/coverage.h"

static void time_off_counts_from_the_request_and_between_windows(void **state)
{
	struct qp_coverage qp = { 0 };

	(void)state;
	assert_int_equal(coverage_off_ns(&qp, TIER_POSTS, 90), 0);
	coverage_ask(&qp, TIER_POSTS, 100);
	assert_int_equal(coverage_off_ns(&qp, TIER_POSTS, 120), 20);
	coverage_switch(&qp, TIER_POSTS, 130, 130);
	coverage_ask(&qp, TIER_POSTS, 100);
	assert_int_equal(coverage_off_ns(&qp, TIER_POSTS, 190), 30);
	coverage_switch(&qp, TIER_POSTS, 0, 200);
	coverage_switch(&qp, TIER_POSTS, 0, 300);
	coverage_switch(&qp, TIER_POSTS, 500, 500);
	assert_int_equal(coverage_off_ns(&qp, TIER_POSTS, 900), 330);
	assert_false(qp.tiers[TIER_POLLS].ever_on);
}

static void a_qp_probed_before_it_could_send_has_lost_no_time(void **state)
{
	struct qp_coverage prompt = { .empty_ns = 130 }, late = prompt;

	(void)state;
	coverage_ask(&prompt, TIER_POSTS, 100);
	coverage_switch(&prompt, TIER_POSTS, 130, 130);
	assert_int_equal(coverage_off_ns(&prompt, TIER_POSTS, 200), 0);
	coverage_ask(&late, TIER_POSTS, 100);
	coverage_switch(&late, TIER_POSTS, 150, 150);
	assert_int_equal(coverage_off_ns(&late, TIER_POSTS, 200), 50);
}

static void an_ended_qp_is_kept_while_it_is_still_reported(void **state)
{
	struct qp_coverage qp = { 0 };
	struct coverage coverage;
	serial_list gone = { 0 };

	(void)state;
	coverage_init(&coverage);
	coverage_publish(&coverage, 7, &qp);
	coverage_publish(&coverage, 8, &qp);
	coverage_end(&coverage, 7);
	for (int sample = 0; sample < 3; sample++) {
		coverage_sweep(&coverage, &gone);
		assert_true(coverage_read(&coverage, 7, &qp));
	}
	coverage_sweep(&coverage, &gone);
	coverage_sweep(&coverage, &gone);
	assert_int_equal(gone.count, 1);
	assert_false(coverage_read(&coverage, 7, &qp));
	assert_true(coverage_read(&coverage, 8, &qp));
	vec_free(&gone);
	coverage_free(&coverage);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(time_off_counts_from_the_request_and_between_windows),
		cmocka_unit_test(a_qp_probed_before_it_could_send_has_lost_no_time),
		cmocka_unit_test(an_ended_qp_is_kept_while_it_is_still_reported),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
