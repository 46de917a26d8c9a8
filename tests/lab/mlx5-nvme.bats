#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# NVMe-oF through the real mlx5_ib from end to end, by both attach methods at once.

load helpers
load kernel
load mlx5

setup_file() {
	local method
	connectx load
	nvme-target ib
	for method in "${METHODS[@]}"; do
		start_tracer "$method" '' latency --attach "$method" -d 'mlx5_*' 0.5
	done
	wait_for_tracers 1
	connectx set 1 delay_us=30000
	read_and_write_disk ib
	stop_tracers
}

teardown_file() {
	stop_background
	connectx set 1 delay_us=0
	nvme-target -d ib
	connectx unload
}

@test "NVMe-oF on mlx5: the target's WRITEs and READs are exact" {
	for method in "${METHODS[@]}"; do
		use_tracer "$method"
		assert_equal "$(total 'consumer("nvmet_rdma") | rail("mlx5_1").ops.'{write,read}.{count,bytes})" \
			"100 6553600 50 3276800"
	done
}

@test "NVMe-oF on mlx5: its READs take the delay that the adapter was given" {
	local count median
	for method in "${METHODS[@]}"; do
		use_tracer "$method"
		# shellcheck disable=SC2016
		read -r count median < <(reports '[.[] | consumer("nvmet_rdma").rails[].ops.read.latency_ns.buckets[]? |
			range(.count) as $_ | (.min + .max) / 2] | sort | [length, (.[length / 2 | floor] | floor)] | @tsv')
		echo "# $method: 30 ms measured as $median ns" >&3
		assert_equal "$count" 50
		assert_near "$median" 30000000 15
	done
}

has_datagram_qp() {
	[[ $(rdma resource show qp link mlx5_0/1) == *"type UD"*"comm $1"* ]]
}

# bats test_tags=slow
@test "ibacm shows with its datagram QP" {
	local daemon
	modprobe ib_umad
	background "$(scratch)/ibacm.log" ibacm -P
	daemon=$!
	wait_until has_datagram_qp ibacm
	REPORTS=$(scratch)/report.json
	"$IBTRACE" procs --qps --json 0.2 1 >"$REPORTS"
	assert_equal "$(last_report "process($daemon) | [.name, rail(\"mlx5_0\").qps[].type]")" '["ibacm","UD"]'
}
