#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# Modules without BTF whose structures have moved, as OFED's have; and iWARP, which is built with them.

# shellcheck disable=SC2030,SC2031,SC2153 # the helpers set and read these

load ../lab/helpers
load ../lab/user
load ../lab/mlx5

setup_file() {
	connectx load 2
}

teardown_file() {
	connectx unload
	ip link delete w0
}

@test "the modules have no BTF, and the kernel's offsets do not fit them" {
	refute [ -e /sys/kernel/btf/ib_core ]
	refute [ -e /sys/kernel/btf/mlx5_ib ]
	IBTRACE_FORCE=no-survey run -0 "$IBTRACE" features
	assert_output --partial 'ib_core is laid out unlike its BTF'
}

@test "mlx5: --exact is equal to the workload" {
	add_client ib write 100 65536 ib_write_bw -s 65536 -n 100
	add_client ib read 100 8192 ib_read_bw -s 8192 -n 100
	assert_clients_are_exact mlx5_0
}

is_quiet() {
	local before
	before=$(connectx totals 0 tx_packets)
	sleep 0.3
	[ "$before" = "$(connectx totals 0 tx_packets)" ]
}

rest() {
	kill -STOP "$CLIENT_PID" "$SERVER_PID"
	wait_until is_quiet
}

@test "mlx5: a running DEVX job gets its bytes; with an offset made wrong, null and the reason" {
	local before right_pid right_reports
	connectx set 0 rate=10000000
	UCX_TLS=rc_x start_ucx_pair -t ucp_put_bw -s 65536 -n 1000000000 -O 32
	wait_for_bytes 0 1000000
	rest
	start_ibtrace procs -d mlx5_0 1
	right_pid=$IBTRACE_PID right_reports=$REPORTS
	IBTRACE_FORCE=wrong=mlx5_ib_qp.sq.offset start_ibtrace procs -d mlx5_0 1
	before=$(connectx totals 0 write_bytes)
	kill -CONT "$CLIENT_PID" "$SERVER_PID"
	wait_for_bytes 0 25000000
	rest
	stop_ibtrace
	assert_equal "$(reports "[.[] | process($CLIENT_PID).rails[].tx_bytes | select(. != 0)] | unique")" '[null]'
	assert_regex "$(last_report .evidence.objects.reason)" 'mlx5_ib_qp.sq.offset cannot be verified'
	IBTRACE_PID=$right_pid REPORTS=$right_reports
	stop_ibtrace
	assert_near "$(total "process($CLIENT_PID).rails[].tx_bytes")" $(($(connectx totals 0 write_bytes) - before)) 2
	assert_equal "$(last_report '[.evidence | .kernel, .objects, .rings | .state]')" '["on","on","on"]'
}

listens_on_rdma() {
	[[ $(rdma resource show cm_id) == *LISTEN* ]]
}

@test "iWARP: a writer's bytes are exact with probes" {
	local writer=(ib_write_bw -F -R -s 65536 -n 100)
	modprobe -a siw rdma_ucm
	ip link add w0 type dummy
	ip address add 203.0.113.1/24 dev w0
	ip link set w0 up
	rdma link add siw0 type siw netdev w0
	background "$(scratch)/server.log" "${writer[@]}" -d siw0
	wait_until listens_on_rdma
	trace_command procs --exact --budget 100 -d siw0 -- "${writer[@]}" -d siw0 203.0.113.1
	assert_equal "$(last_report '.consumers[].rails[].ops.write | [.count, .bytes]')" '[100,6553600]'
}
