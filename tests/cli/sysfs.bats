#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# What real nodes put in sysfs. In each case the healthy adapter beside it is reported in full.

load helpers

setup() {
	add_adapters 2
	set_traffic mlx5_1 8192 4096
	P=$(port_dir mlx5_0)
}

# first_port FILTER, and the check of the healthy adapter, on one short report.
first_port() {
	run -0 --separate-stderr ibtrace ports --json 0.01 1
	assert_equal "$(json '.adapters[] | select(.name == "mlx5_1") | .ports[0] |
		[.state, .counters.tx_bytes, .window.rx_bytes, .health.symbol_error.total]')" '["Active",8192,0,0]'
	output=$(json "(.adapters[0].ports[0] | $1)")
}

watch() {
	start_ibtrace ports --sysfs "$SYSFS" 0.1
}

# A directory in a file's place opens, and then fails to read.
break_file() {
	local file
	for file; do
		rm "$file" && mkdir "$file"
	done
}

# Lists what ibtrace opens and reads, by path, in $CALLS.
traced() {
	CALLS=$BATS_TEST_TMPDIR/calls
	strace -f -qq -y -e trace=openat,pread64,read -o "$CALLS" "$IBTRACE" ports --sysfs "$SYSFS" --json "$@" >/dev/null
}

@test "data counters count four octets" {
	watch
	set_counter mlx5_0 port_xmit_data 250
	stop_ibtrace
	assert_equal "$(total 'port("mlx5_0").window.tx_bytes' 'port("mlx5_0").window.rx_bytes')" "1000 0"
	assert_equal "$(last_report 'port("mlx5_0") | [.counters.tx_bytes, .counter_source]')" '[1000,"counters"]'
}

@test "a file that is replaced, not rewritten, is followed" {
	watch
	echo 250 >"$P/new" && mv "$P/new" "$P/counters/port_rcv_data"
	stop_ibtrace
	assert_equal "$(total 'port("mlx5_0").window.rx_bytes')" 1000
}

@test "N/A (no PMA) is null, with the reason on view" {
	set_counter mlx5_0 port_xmit_data 'N/A (no PMA)'
	first_port '[.counters.tx_bytes, .counters.rx_bytes, .tx_bytes_per_second]'
	assert_output '[null,0,null]'
	run ibtrace ports 0.01 1
	assert_output --partial 'no PMA'
}

@test "a rate of 0, or one that cannot be read, is null" {
	set_port mlx5_0 rate '0 GB/sec'
	first_port '[.state, .rate, .rate_bytes_per_second]'
	assert_output '["Active",null,null]'
	break_file "$P/rate"
	first_port '[.state, .rate, .rate_bytes_per_second]'
	assert_output '["Active",null,null]'
}

@test "Init and Armed are told from Unknown" {
	local state
	for state in '2: INIT=Init' '3: ARMED=Armed' '1: DOWN=Down' '0: NOP=Unknown'; do
		set_port mlx5_0 state "${state%=*}"
		first_port .state
		assert_output "${state#*=}"
	done
}

@test "one unreadable counter is null, and the rest are read" {
	break_file "$P/counters/port_rcv_errors" "$P/counters/port_xmit_packets"
	first_port '.counters | [.rx_errors, .tx_packets, .tx_errors, .tx_bytes]'
	assert_output '[null,null,0,0]'
}

# bats test_tags=once
@test "a port whose every counter fails is tried once, and then left alone" {
	break_file "$P"/counters/*
	traced 0.05 20
	assert_equal "$(grep -c "pread64([0-9]*<$P/counters/port_xmit_data>" "$CALLS")" 1
	assert_equal "$(grep -c "pread64([0-9]*<$P/counters/symbol_error>" "$CALLS")" 1
	first_port '.counters | [.[]] | unique'
	assert_output '[null]'
}

@test "a read that fails for a while gives no rate, and no spike after it" {
	watch
	break_file "$P/counters/port_xmit_data"
	wait_for_reports 2
	echo 250000000000 >"$P/new" && rmdir "$P/counters/port_xmit_data" && mv "$P/new" "$P/counters/port_xmit_data"
	wait_for_reports 3
	stop_ibtrace
	assert_equal "$(reports 'map(port("mlx5_0").tx_bytes_per_second) | [unique, last]')" '[[null,0],0]'
	assert_equal "$(last_report 'port("mlx5_0").counters.tx_bytes')" 1000000000000
}

@test "a read that blocks makes its port stale, and holds up neither the others nor the exit" {
	watch
	mkfifo "$P/new" && mv "$P/new" "$P/counters/port_xmit_data"
	wait_for_reports 2
	set_counter mlx5_1 port_xmit_data 3048
	wait_for_reports 10
	stop_ibtrace
	assert_equal "$(last_report '[port("mlx5_0") | .stale, .state, .tx_bytes_per_second], port("mlx5_1").stale, .evidence.counters.state' | xargs)" \
		'[true,Active,null] false partial'
	assert_equal "$(total 'port("mlx5_1").window.tx_bytes')" 4000
	assert_equal "$(reports 'map(select(.seconds > 0.8)) | length <= 2')" true
}

@test "a counter that falls gives no rate for that window" {
	set_counter mlx5_0 port_xmit_data 9000
	watch
	set_counter mlx5_0 port_xmit_data 1000
	wait_for_reports 2
	set_counter mlx5_0 port_xmit_data 1250
	stop_ibtrace
	assert_equal "$(reports 'map(port("mlx5_0").window.tx_bytes | select(. != 0))')" '[null,1000]'
}

@test "narrow counters saturate at their own maximum, and wide ones pass it" {
	set_port mlx5_0 counters/port_xmit_wait 4294967295 counters/port_xmit_discards 65535 \
		counters/link_downed 255 counters/symbol_error 255 counters/port_xmit_data 4294967295 \
		hw_counters/out_of_buffer 65535
	first_port '[(.saturated | sort), .health.link_downed.total, .health.link_downed.change, .window.tx_bytes]'
	assert_output '[["link_downed","port_xmit_discards","port_xmit_wait"],255,null,0]'
	rm "$P"/counters/*cast_*
	first_port '[(.saturated | index("port_xmit_data") != null), .window.tx_bytes, .window.rx_bytes]'
	assert_output '[true,null,0]'
}

@test "bytes come from hw_counters where there is no counters/, and are not multiplied" {
	rm -r "$P/counters"
	set_port mlx5_0 hw_counters/ip4OutOctets 1000 hw_counters/ip6OutOctets 234 \
		hw_counters/ip4InOctets 50 hw_counters/ip6InOctets 6
	first_port '[.counter_source, .counters.tx_bytes, .counters.rx_bytes, .counters.tx_packets]'
	assert_output '["hw_counters",1234,56,null]'
	rm "$P"/hw_counters/ip*
	set_port mlx5_0 hw_counters/tx_bytes 77 hw_counters/rx_bytes 88 hw_counters/tx_pkts 2
	first_port '[.counter_source, .counters.tx_bytes, .counters.rx_bytes, .counters.tx_packets]'
	assert_output '["hw_counters",77,88,2]'
}

@test "a 64-bit counter under counters_ext wins" {
	mkdir "$P/counters_ext"
	set_port mlx5_0 counters/port_xmit_data 4294967295 counters_ext/port_xmit_data_64 5000000000 \
		counters_ext/port_rcv_data_64 7
	first_port '[.counter_source, .counters.tx_bytes, .counters.rx_bytes, .saturated]'
	assert_output '["counters_ext",20000000000,28,[]]'
}

add_interface() {
	mkdir -p "$SYSFS/class/net/eth0/statistics" "$P/gid_attrs/ndevs"
	echo eth0 >"$P/gid_attrs/ndevs/0"
	echo 1500 >"$SYSFS/class/net/eth0/mtu"
	echo 4321 | tee "$SYSFS"/class/net/eth0/statistics/{tx,rx}_{bytes,packets} >/dev/null
	set_port mlx5_0 link_layer Ethernet
}

@test "a software device takes its bytes from its interface" {
	rm -r "$P/counters"
	add_interface
	echo rxe >"$P/../../node_desc"
	first_port '[.counter_source, .counters.tx_bytes, .mtu]'
	assert_output '["netdev",4321,1024]'
}

@test "an Ethernet port has its interface's speed where its driver rounds the rate" {
	add_interface
	set_port mlx5_0 rate '100 Gb/sec (4X EDR)'
	echo 400000 >"$SYSFS/class/net/eth0/speed"
	first_port .rate_bytes_per_second
	assert_output 12500000000
	bind_to bnxt_en
	first_port '[.rate_bytes_per_second, (.counter_note | test("once a second"))]'
	assert_output '[50000000000,true]'
	echo -1 >"$SYSFS/class/net/eth0/speed"
	first_port .rate_bytes_per_second
	assert_output 12500000000
}

bind_to() {
	mkdir -p "$SYSFS/bus/pci/drivers/$1"
	ln -sfn "../../../bus/pci/drivers/$1" "$P/../../device/driver"
}

@test "PSM: the port's traffic shows, with the processes that hold the device" {
	local holder
	bind_to hfi1
	mkdir "$BATS_TEST_TMPDIR/dev"
	mv "$SYSFS"/class/infiniband/{mlx5,hfi1}_0
	spawn sleep 60 5>"$BATS_TEST_TMPDIR/dev/hfi1_0"
	holder=$!
	spawn sleep 60 5>"$BATS_TEST_TMPDIR/dev/hfi1_1"
	drive hfi1_0=1000000000
	run -0 --separate-stderr ibtrace --json 0.3 1
	assert_equal "$(json '.adapters[0].ports[0].ledger | [.candidates, .tx.unattributed_bytes > 100000000]')" "[[$holder],true]"
}

@test "inside a pod counters are null, not the interface's, and a hint says why" {
	rm -r "$P/counters" "$P/hw_counters"
	add_interface
	first_port '[.counter_source, .counters.tx_bytes]'
	assert_output '[null,null]'
	run ibtrace ports 0.01 1
	assert_output --regexp 'host networking.*--sysfs'
}

@test "IPoIB is attributed from its interface" {
	local statistics=$SYSFS/class/net/ib0/statistics
	mkdir -p "$statistics" "$P/../../device/net/ib0"
	echo 0 | tee "$statistics"/{tx,rx}_{bytes,packets} >/dev/null
	watch
	write_in_place "$statistics/tx_packets" 100
	write_in_place "$statistics/tx_bytes" 200000
	# Each datagram gains a local route, transport and datagram header, and a checksum.
	set_port mlx5_0 counters/port_xmit_packets 100 counters/port_xmit_data $(((200000 + 100 * 32) / 4))
	stop_ibtrace
	assert_equal "$(total 'consumer("ib_ipoib").rails[].tx_bytes' 'port("mlx5_0").ledger.tx.unattributed_bytes')" "200000 0"
}

@test "ports and adapters come in numeric order" {
	add_adapter mlx5_10 12
	add_adapter mlx5_2
	unplug mlx5_10/1
	set_traffic mlx5_10/12 4096 0
	run -0 --separate-stderr ibtrace --json 0.01 1
	assert_equal "$(json '[.adapters[].name]')" '["mlx5_0","mlx5_1","mlx5_2","mlx5_10"]'
	assert_equal "$(json '.adapters[3].ports | [map(.port_number), .[0].state, .[11].counters.tx_bytes]')" \
		'[[1,2,3,4,5,6,7,8,9,10,11,12],"Down",4096]'
}

# bats test_tags=once
@test "nothing under an excluded device or port is opened" {
	add_adapter mlx4_0 2
	traced -x 'mlx5_[0]' -x mlx4_0/2 0.01 1
	run -1 grep -E 'mlx5_0[/">]|mlx4_0/ports/2' <(grep -v "= -1 " "$CALLS")
	grep -q mlx4_0/ports/1/counters/port_xmit_data "$CALLS"
}

# bats test_tags=once
@test "at most 8 reads under counters/ per port and second, and everything first and last" {
	local reads
	traced 1 6
	reads=$(grep -c "pread64([0-9]*<$P/counters/" "$CALLS")
	# 4 traffic and 13 error counters at each end, and five samples between.
	((reads > 2 * 17 + 5 * 2 && reads <= 2 * 17 + 5 * 8))
	assert_equal "$(grep -c 'openat(.*mlx5_0/ports/1>, "counters/port_xmit_data"' "$CALLS")" 1
}

@test "an error counter's changes add up, and are null where it was not read" {
	watch
	set_counter mlx5_0 symbol_error 7
	set_counter mlx5_0 packet_seq_err 9
	stop_ibtrace
	assert_equal "$(total 'port("mlx5_0").health.symbol_error.change' 'port("mlx5_0").health.packet_seq_err.change')" "7 9"
	assert_equal "$(reports 'first | port("mlx5_0").health.packet_seq_err | [.total, .change]')" '[0,null]'
}

@test "without any device: --json lists none, and the views explain" {
	rm -r "$SYSFS/class/infiniband"
	run -0 --separate-stderr ibtrace --json 0.01 1
	assert_equal "$(json .adapters)" '[]'
	run -1 --separate-stderr ibtrace ports
	refute_output
	# shellcheck disable=SC2154
	assert_regex "$stderr" '^ibtrace: no RDMA device[^'$'\n'']*$'
}

@test "INFINIBAND_PATH names the class directory" {
	INFINIBAND_PATH=$SYSFS/class/infiniband run -0 --separate-stderr "$IBTRACE" --json 0.01 1
	assert_equal "$(json '[.adapters[].name, .evidence.kernel.state]')" '["mlx5_0","mlx5_1","off"]'
}
