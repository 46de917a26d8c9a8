#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# The scene that `make run` shows on a machine without adapters.

load helpers

teardown() {
	stop_background
	lab-reset
}

# bats test_tags=slow
@test "demo: emulated rails carry a lock-step job, UCX and NVMe-oF, and the slow one is named" {
	background "$BATS_TEST_TMPDIR/output" demo
	finish $! || fail "$(<"$BATS_TEST_TMPDIR/output")"
	run cat "$BATS_TEST_TMPDIR/output"
	assert_line --partial 'LAB: emulated ConnectX'
	assert_line --regexp 'mlx5_3.*lockstep'
	assert_line --regexp 'mlx5_4.*ucx_perftest'
	assert_line --partial nvme_rdma
	assert_line --regexp 'warning rail-slow: mlx5_2'
	refute_line --regexp '(warning|critical) [a-z-]*: mlx5_[0134]'
}
