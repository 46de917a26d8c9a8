#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# Linux 5.10, whose verifier is too old for the probes. All else must work.

load ../lab/helpers

setup_file() {
	rails 1
}

@test "features says why there are no probes" {
	run -0 "$IBTRACE" features
	assert_line --index 1 --regexp '^kernel +off'
	assert_line --index 2 --partial 'older than Linux 5.12'
	assert_line --regexp '^counters +on'
	assert_line --regexp '^psn +on'
}

@test "a writer's bytes come from its PSNs, also when --exact was asked for" {
	local figures
	start_ibtrace procs --exact 1
	run_pair 0 ib_write_bw -s 65536 -n 200 --rate_limit=4 --rate_units=M --rate_limit_type=SW --burst_size=2
	stop_ibtrace
	read -ra figures < <(total "process($CLIENT_PID).rails[] | "{.tx_estimated_bytes,.tx_bytes_min,.tx_bytes_max})
	assert_near "${figures[0]}" $((200 * 65536)) 10
	((figures[1] <= 200 * 65536 && figures[2] >= 200 * 65536)) || fail "${figures[*]}"
}

@test "doctor finds no fault, and then a link that is down" {
	run -0 "$IBTRACE" doctor 1 1
	ip link set r0a down
	run -3 "$IBTRACE" doctor --rails 'rxe*' 1 1
	assert_output --partial link-down
}
