#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# scripts/check-hardware, with Soft-RoCE in place of two real ports.

load helpers

# A veth reorders packets between CPUs, unless one receives them all. The retransmissions that
# follow would rightly fail the check.
steer_rail() {
	echo "$1" | tee /sys/class/net/r0[ab]/queues/rx-0/rps_cpus >/dev/null
}

setup_file() {
	rails 1
	steer_rail 1
}

teardown_file() {
	steer_rail 0
}

# bats test_tags=slow
@test "check-hardware: everything agrees on a rail, and it reports PSN freshness and query cost" {
	run -0 "$ROOT/scripts/check-hardware" -n 100 rxe0a rxe0b/1
	assert_line --regexp '^ok +read: bytes against perftest +6553600 +6553600 '
	assert_equal "$(grep -c '^ok ' <<<"$output")" 14
	assert_line --regexp '^QP query: [1-9][0-9]* us each'
	assert_line --regexp '^PSN freshness: moved in [1-9][0-9]* of 199 queries'
	assert_line 'Result: everything agrees'
	run ! pgrep '^ib_.*_bw$'
}

@test "check-hardware: wrong figures and a failing ibtrace fail the check" {
	cat >"$BATS_TEST_TMPDIR/wrong" <<-'SCRIPT'
		#!/bin/bash
		[ "$1" = procs ] || exec echo '{}'
		[[ $* == *ib_write_bw* ]] || { echo "it broke" >&2 && exit 1; }
		echo '{"adapters": [], "consumers": [{"rails": [{"device": "rxe0a", "port": 1,
			"ops": {"write": {"count": 100, "bytes": 6553599}}}]}]}' >"$7"
	SCRIPT
	chmod +x "$BATS_TEST_TMPDIR/wrong"
	IBTRACE=$BATS_TEST_TMPDIR/wrong run -1 "$ROOT/scripts/check-hardware" -n 100 rxe0a rxe0b
	assert_line --regexp '^ok +write: requests against perftest'
	assert_line --regexp '^FAIL +write: bytes against perftest +6553599 +6553600 '
	assert_line --regexp '^FAIL +write: port bytes against sysfs +null '
	assert_line 'FAIL   could not run ib_read_bw under ibtrace'
	assert_line --partial 'it broke'
}

@test "check-hardware: bad arguments are named" {
	run -2 "$ROOT/scripts/check-hardware" rxe0a mlx5_9
	assert_output --partial 'no port mlx5_9/1'
	run -2 "$ROOT/scripts/check-hardware" rxe0a rxe0a/1
	assert_output --partial 'two different ports'
	run -2 "$ROOT/scripts/check-hardware" -n many rxe0a rxe0b
	assert_output --partial "'many'"
}
