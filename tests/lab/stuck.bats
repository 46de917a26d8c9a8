#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# A rank that holds its mmap lock: whoever reads its environ or cmdline waits with it.

# bats file_tags=once

load helpers

DISK=/run/frozen

setup() {
	rails 1
	modprobe -a loop ext4
	mkdir -p $DISK
	truncate -s 8M $DISK.image
	mkfs.ext2 -q $DISK.image
	mount -o loop $DISK.image $DISK
	truncate -s 4096 $DISK/file
}

teardown() {
	fsfreeze -u $DISK 2>/dev/null || true
	stop_background
	umount -l $DISK
	rm $DISK.image
}

is_stuck() {
	! timeout --foreground -s KILL 1 cat "/proc/$1/cmdline" >/dev/null
}

stuck_threads() {
	grep -l '^State:.D' "/proc/$IBTRACE_PID/task"/*/status | wc -l
}

has_rank() {
	[ "$(last_report "process($1).rank")" = 5 ]
}

@test "a stuck rank costs one thread and its rank, and only until it moves again" {
	local rank
	exec 7<>$DISK/file
	fsfreeze -f $DISK
	spawn env RANK=5 "$PROGRAMS/stuck_rank"
	rank=$!
	exec 7>&-
	wait_until is_stuck $rank

	start_ibtrace doctor 0.5
	wait_for_reports 4
	assert_equal "$(last_report "[([.adapters[].ports[].stale] | any), (process($rank) | .name, .rank)]")" \
		'[false,"stuck_rank",null]'
	assert_equal "$(stuck_threads)" 1
	run -0 "$IBTRACE" procs --json --no-bpf 0.1 1

	fsfreeze -u $DISK
	wait_until has_rank $rank
}
