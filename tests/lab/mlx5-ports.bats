#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# InfiniBand port counters and QP queries, through mlx5's real sysfs and netlink code.

load helpers
load mlx5
load ../support/serve

setup_file() {
	connectx load
}

teardown() {
	reset_adapters
}

teardown_file() {
	connectx unload
}

@test "mlx5 port: ACTIVE at 400 Gb/sec, and four-octet counters come out as bytes" {
	connectx set 0 tx_bytes=20000000000000 port_rcv_errors=7 symbol_error=9
	rig connect writer
	start_ibtrace ports -d mlx5_0 0.5
	rig post writer op=write count=1000 size=65536
	stop_ibtrace

	assert_equal "$(last_report 'port("mlx5_0") | [.state, .phys_state, .link_layer, .rate,
		.rate_bytes_per_second, .counter_source, .counters.rx_errors, .health.symbol_error.total]')" \
		'["Active","LinkUp","InfiniBand","400 Gb/sec",50000000000,"counters",7,9]'
	assert_equal "$(last_report 'port("mlx5_0").counters | [.tx_bytes, .rx_bytes, .tx_packets, .rx_packets] |
		join(" ")')" "$(connectx totals 0 {tx,rx}_bytes {tx,rx}_packets)"
	# Each WRITE is 16 packets with 24 bytes of headers and one RETH, and a 28-byte acknowledgement.
	assert_equal "$(total 'port("mlx5_0").'{window.{tx,rx}_bytes,ledger.tx.{exact,header}_bytes})" \
		"$((1000 * (65536 + 400))) 28000 65536000 400000"
}

@test "mlx5 port: an error counter at its maximum shows as saturated, with no change" {
	connectx set 0 symbol_error=65535
	run -0 "$IBTRACE" ports --json --no-bpf -d mlx5_0 0.2 1
	assert_equal "$(gojq -c '.adapters[].ports[] | [.saturated, .health.symbol_error.change]' <<<"$output")" \
		'[["symbol_error"],null]'
}

# bats test_tags=slow
@test "mlx5 port: an idle one costs at most 8 firmware commands a second, and an excluded one none" {
	local started before=() commands=() milliseconds adapter
	start_ibtrace ports -d 'mlx5_*' -x mlx5_1 1
	before[1]=$(firmware_commands 1)
	wait_for_reports 2
	assert_equal "$(firmware_commands 1)" "${before[1]}"

	start_serve "$IBTRACE" serve -d mlx5_1
	started=${EPOCHREALTIME/./} before=("$(firmware_commands 0)" "$(firmware_commands 1)")
	wait_for_reports 16
	commands=($(($(firmware_commands 0) - before[0])) $(($(firmware_commands 1) - before[1])))
	milliseconds=$(((${EPOCHREALTIME/./} - started) / 1000))
	echo "# ports and serve: ${commands[*]} commands in $milliseconds ms" >&3
	for adapter in 0 1; do
		assert [ "${commands[adapter]}" -ge 20 ]
		assert [ $((commands[adapter] * 1000)) -le $((8 * milliseconds)) ]
	done
}

is_active() {
	[ "$(last_report 'port("mlx5_0").state')" = Active ]
}

# Samples of an idle port are of two kinds in turn, so the link falls before one of each.
# bats test_tags=slow
@test "mlx5 port: an idle link that falls is Down in the very next report" {
	local reports
	start_ibtrace ports --no-bpf -d mlx5_0 1
	for reports in 2 3; do
		wait_for_reports $reports
		connectx set 0 link=0
		wait_for_reports 1
		assert_equal "$(last_report 'port("mlx5_0") | [.state, .phys_state]')" '["Down","Polling"]'
		connectx set 0 link=1
		wait_until is_active
	done
}

make_qps_around_a_failing_one() {
	rig connect before
	rig connect failing
	rig connect after
	rig connect elsewhere device=mlx5_1 peer=mlx5_0
}

# A peer's WRITEs leave no post or completion here, so only QP queries can see them.
receive_writes() {
	run ! rdma res show qp link mlx5_0/1
	rig post before from_peer=1 op=write count=100 size=65536
	rig post after from_peer=1 op=write count=200 size=65536
	wait_for_reports 2
	rig post elsewhere from_peer=1 op=write count=300 size=65536
	wait_for_reports 2
	stop_ibtrace
	assert_equal "$(total 'consumer("'{before,after,elsewhere}'").rails[].rx_packets')" "1600 3200 4800"
	assert [ "$(total .lost.qp_queries_failed)" -gt 0 ]
}

@test "mlx5 QPs: a query that begins to fail costs no other QP or device" {
	make_qps_around_a_failing_one
	start_ibtrace procs --no-bpf -d 'mlx5_*' 0.3
	connectx set 0 refuse_query="$(qpn_of failing)"
	wait_for_reports 2
	receive_writes
}

@test "mlx5 QPs: nor does one that failed before ibtrace started" {
	make_qps_around_a_failing_one
	connectx set 0 refuse_query="$(qpn_of failing)"
	start_ibtrace procs --no-bpf -d 'mlx5_*' 0.3
	wait_for_reports 2
	receive_writes
}
