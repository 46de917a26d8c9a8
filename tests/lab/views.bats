#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# The views over real traffic. Their layout and keys are tested on the host.

# bats file_tags=once

load helpers
load user
load ../support/screen

setup_file() {
	rails 2
	nvme-target 0
}

@test "views: procs totals a probed command to the byte" {
	start_server 1 ib_write_bw -s 65536 -n 100
	"$IBTRACE" procs --exact --budget 100 --qps -o "$BATS_TEST_TMPDIR/out" -- "${CLIENT[@]}"
	run cat "$BATS_TEST_TMPDIR/out"
	assert_line --regexp '^ib_write_bw\[[0-9]+\] +RX'
	assert_line --regexp '^rxe1a +0 +6,553,600 .* 100 write'
}

# bats test_tags=slow
@test "views: top shows who sends, and probes a process only between two presses of x" {
	start_pair 1 ib_write_bw -s 65536 -D 600
	open_screen 170x40 env LANG=C.UTF-8 "$IBTRACE" -d 'rxe[01]?' --budget 100
	see "rxe1a +Active .* ~[0-9.]+[kM] [^"$'\n'"]*ib_write_bw\\[$CLIENT_PID\\]"
	press 2 / "$CLIENT_PID" Enter
	see "▌ib_write_bw\\[$CLIENT_PID\\]"
	wait_until lacks_breakpoints "$CLIENT_PID"
	press x
	see 'probed 100%'
	has_breakpoints "$CLIENT_PID"
	press x
	see_no 'probed [0-9]'
	wait_until lacks_breakpoints "$CLIENT_PID"
	press 3
	storage_is_timed() {
		dd if=/dev/nvme-rail0 of=/dev/null bs=64k count=5 iflag=direct
		screen_has 'nvmet_rdma +send +rxe0b +[0-9]+ +[0-9.]+ [um]s'
	}
	wait_until storage_is_timed || fail "$(screen)"
	press q
	assert_left_cleanly 0
}
