#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# A task that is preempted inside a probe keeps that probe from running on its CPU.

load helpers

PREEMPT=/sys/kernel/debug/sched/preempt

setup() {
	USUAL=$(grep -oP '\(\K\w+' $PREEMPT)
}

teardown() {
	stop_background
	echo "$USUAL" >$PREEMPT
}

@test "under full preemption 2,000 parallel reads are counted, or lie inside the bounds" {
	local reader pids=() count missed least most truth=$((2000 * (4096 + 16)))
	nvme-target
	echo full >$PREEMPT
	start_ibtrace procs 1
	wait_for_reports 1
	for reader in 0 1 2 3; do
		background "$(scratch)/dd$reader" dd if=/dev/nvme-rail0 of=/dev/null bs=4k count=500 iflag=direct
		pids+=($!)
	done
	for reader in "${pids[@]}"; do finish "$reader"; done
	wait_for_reports 2
	stop_ibtrace
	read -r count least most missed < <(total \
		'consumer("nvmet_rdma") | rail("rxe0b") | '{.ops.write.count,.tx_bytes_min,.tx_bytes_max} .lost.post_misses)
	echo "# $count counted, $missed skipped; $least to $most of $truth bytes" >&3
	((count <= 2000 && count + missed >= 2000))
	((least <= truth && truth <= most))
}
