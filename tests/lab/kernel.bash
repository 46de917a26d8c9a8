# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# Several ibtraces watch one workload, which a file's setup_file runs; its tests judge what they saw.

METHODS=(fentry kprobe)
export METHODS

# start_tracer NAME FALLBACKS VIEW [OPTION...]: FALLBACKS is IBTRACE_FORCE, and may be empty.
start_tracer() {
	local files=$BATS_FILE_TMPDIR/$1
	spawn env IBTRACE_FORCE="$2" "$IBTRACE" "${@:3}" --json >"$files.json" 2>"$files.log"
	TRACERS+=("$1")
	TRACER_PIDS+=($!)
}

# Makes `reports` and `total` read that tracer's output.
use_tracer() {
	REPORTS=$BATS_FILE_TMPDIR/$1.json IBTRACE_LOG=$BATS_FILE_TMPDIR/$1.log
	echo "$REPORTS: $(<"$IBTRACE_LOG")"
}

# wait_for_tracers N: until each has printed N more reports.
wait_for_tracers() {
	local i wanted=()
	for i in "${!TRACERS[@]}"; do
		use_tracer "${TRACERS[i]}" >/dev/null
		wanted[i]=$(($(report_count) + $1))
	done
	for i in "${!TRACERS[@]}"; do
		use_tracer "${TRACERS[i]}" >/dev/null
		IBTRACE_PID=${TRACER_PIDS[i]}
		wait_until -t 120 has_reports_or_exited "${wanted[i]}" && ! has_exited "$IBTRACE_PID" ||
			fail "${TRACERS[i]} gave no report: $(<"$IBTRACE_LOG")" || return
	done
}

stop_tracers() {
	local pid
	kill -INT "${TRACER_PIDS[@]}"
	for pid in "${TRACER_PIDS[@]}"; do
		finish "$pid" || fail "a tracer ended with status $?" || return
	done
	TRACERS=() TRACER_PIDS=()
}

# read_and_write_disk [RAIL]: 100 reads and 50 writes of 64 KiB; default rail 0.
read_and_write_disk() {
	dd if="/dev/nvme-rail${1:-0}" of=/dev/null bs=64k count=100 iflag=direct status=none
	dd if=/dev/zero of="/dev/nvme-rail${1:-0}" bs=64k count=50 oflag=direct status=none
}

# assert_disk_traffic DETAIL: the target wrote what was read from the disk and read what was
# written, all on its own device, and the probes say that they worked this way.
assert_disk_traffic() {
	assert_equal "$(reports '
		def target(f): total(consumer("nvmet_rdma").rails[] | f);
		def own(f): target(select(.device == "rxe0b").ops | f);
		[own(.write.count), own(.write.bytes), own(.read.count), own(.read.bytes),
		 target(select(.device != "rxe0b").ops | .write.bytes, .read.bytes),
		 (last.evidence.kernel.detail | gsub(", mlx5"; ""))] | join(" ")')" \
		"100 6553600 50 3276800 0 $1"
}
