#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# InfiniBand port counters and QP queries, through the kernel's real sysfs and netlink code.

load helpers

teardown() {
	stop_background
	rig unload
}

# check_port METHOD
check_port() {
	rig add mlx5_0 port_xmit_data=5000000000000 port_rcv_data=3 port_rcv_errors=7 symbol_error=9
	rig qp mlx5_0 qpn=17
	start_ibtrace ports --attach "$1" -d mlx5_0 0.5
	rig post mlx5_0 qpn=17 op=write count=1000 size=65536
	stop_ibtrace

	assert_equal "$(last_report 'port("mlx5_0") | [.state, .phys_state, .link_layer, .rate,
		.rate_bytes_per_second, .counter_source, .counters.rx_errors, .health.symbol_error.total]')" \
		'["Active","LinkUp","InfiniBand","400 Gb/sec",50000000000,"counters",7,9]'
	assert_equal "$(last_report 'port("mlx5_0").counters | [.tx_bytes, .rx_bytes, .tx_packets, .rx_packets] |
		join(" ")')" "$(rig totals mlx5_0 {tx,rx}_bytes {tx,rx}_packets)"
	# Each WRITE is 16 packets with 24 bytes of headers and one RETH, and a 28-byte acknowledgement.
	assert_equal "$(total 'port("mlx5_0").'{window.{tx,rx}_bytes,ledger.tx.{exact,header}_bytes})" \
		"$((1000 * (65536 + 400))) 28000 65536000 400000"
}

@test "mlx5 port, fentry: ACTIVE at 400 Gb/sec, and four-octet counters come out as bytes" {
	check_port fentry
}

@test "mlx5 port, kprobes: the same" {
	check_port kprobe
}

# check_saturation METHOD
check_saturation() {
	rig add mlx5_0 counter_bits=32 port_xmit_data=$((2 ** 32 - 1000)) symbol_error=65535
	rig add mlx5_1 port_xmit_data=$((2 ** 32 - 1))
	rig qp mlx5_0 qpn=17
	start_ibtrace ports --attach "$1" -d 'mlx5_*' 0.3
	rig post mlx5_0 qpn=17 op=write count=10 size=4096
	wait_for_reports 2
	stop_ibtrace

	assert_equal "$(reports '[(first, last | port("mlx5_0") | .saturated | sort),
		(last | port("mlx5_0") | .tx_bytes_per_second, .window.tx_bytes, .health.symbol_error.change),
		total(port("mlx5_0").window.rx_bytes), (last | port("mlx5_1") | .saturated, .window.tx_bytes)]')" \
		'[["symbol_error"],["port_xmit_data","symbol_error"],null,null,null,280,[],0]'
	# The probes still count what the counter cannot.
	assert_equal "$(total 'consumer("mlx5_rig").rails[].ops.write.bytes')" $((10 * 4096))
}

@test "mlx5 port, fentry: 32-bit counters that stick at their maximum show as saturated, with no rate" {
	check_saturation fentry
}

@test "mlx5 port, kprobes: 32-bit counters saturate in the same way" {
	check_saturation kprobe
}

@test "mlx5 port: at most 8 counter queries a second, and none of an excluded port" {
	rig add mlx5_0 tx_rate=14000000000 rx_rate=14000000000
	rig add mlx5_1
	rig qp mlx5_0 qpn=17
	background "$BATS_TEST_TMPDIR/traffic" rig post mlx5_0 qpn=17 count=100000 pause_ms=50
	start_ibtrace ports -d 'mlx5_*' -x mlx5_1 1
	started=${EPOCHREALTIME/./}
	before=$(rig totals mlx5_0 counter_queries)
	wait_for_reports 10
	queries=$(($(rig totals mlx5_0 counter_queries) - before))
	milliseconds=$(((${EPOCHREALTIME/./} - started) / 1000))
	stop_ibtrace

	echo "# $queries counter queries in $milliseconds ms" >&3
	assert [ "$queries" -ge 20 ]
	assert [ $((queries * 1000)) -le $((8 * milliseconds)) ]
	assert_equal "$(rig totals mlx5_1 counter_queries qp_queries)" "0 0"
}

make_qps_around_a_failing_one() {
	rig add mlx5_0
	rig add mlx5_1
	rig qp mlx5_0 qpn=17 owner=before
	rig qp mlx5_0 qpn=18 owner=failing
	rig qp mlx5_0 qpn=19 owner=after
	rig qp mlx5_1 qpn=17 owner=elsewhere
}

# A peer's WRITEs leave no post or completion here, so only QP queries can see them.
receive_writes() {
	run ! rdma res show qp link mlx5_0/1
	rig passive mlx5_0 qpn=17 count=100 size=65536
	rig passive mlx5_0 qpn=19 count=200 size=65536
	rig passive mlx5_1 qpn=17 count=300 size=65536
	wait_for_reports 2
	stop_ibtrace
	assert_equal "$(total 'consumer("'{before,after,elsewhere}'").rails[].rx_packets')" "1600 3200 4800"
	assert [ "$(total .lost.qp_queries_failed)" -gt 0 ]
}

@test "mlx5 QPs: a query that begins to fail costs no other QP or device" {
	make_qps_around_a_failing_one
	start_ibtrace procs --no-bpf -d 'mlx5_*' 0.3
	rig modify mlx5_0 qpn=18 query_fails=1
	wait_for_reports 2
	receive_writes
}

@test "mlx5 QPs: nor does one that failed before ibtrace started" {
	make_qps_around_a_failing_one
	rig modify mlx5_0 qpn=18 query_fails=1
	start_ibtrace procs --no-bpf -d 'mlx5_*' 0.3
	wait_for_reports 2
	receive_writes
}
