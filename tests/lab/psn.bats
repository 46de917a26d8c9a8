#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# Accounting from PSNs alone, by an ordinary user. The truth is each workload's size times count.

load helpers

setup_file() {
	rails 2
}

teardown() {
	stop_background
	tc qdisc del dev r0a root 2>/dev/null || true
}

# watch_rails [OPTION...]: as start_ibtrace, without BPF and as nobody.
watch_rails() {
	IBTRACE=$(unprivileged_ibtrace) start_ibtrace procs --no-bpf "$@" 1
}

# paced MEGABYTES_PER_SECOND: perftest's options for a steady rate.
paced() {
	echo "--rate_limit=$1" --rate_units=M --rate_limit_type=SW --burst_size=2
}

# measured LABEL ACTUAL TRUTH PERCENT: asserts, and leaves the figure in the log.
measured() {
	echo "# $1: $2 of $3" >&3
	assert_near "$2" "$3" "$4"
}

@test "two writers at 3:1 on one rail are each within 5%, at sender and receiver" {
	local big_server big_client figures
	watch_rails
	# shellcheck disable=SC2046
	start_pair 0 ib_write_bw -s 65536 -n 450 $(paced 6)
	big_server=$SERVER_PID big_client=$CLIENT_PID
	# shellcheck disable=SC2046
	run_pair 0 ib_write_bw -s 65536 -n 150 $(paced 2)
	finish "$big_client"
	stop_ibtrace
	read -ra figures < <(total "process($big_client) | rail(\"rxe0a\").tx_bytes" \
		"process($big_server) | rail(\"rxe0b\").rx_bytes" \
		"process($CLIENT_PID) | rail(\"rxe0a\").tx_bytes" \
		"process($SERVER_PID) | rail(\"rxe0b\").rx_bytes" \
		'.consumers[].rails[] | .tx_bytes - .tx_estimated_bytes' '.lost.qp_queries_failed')
	measured "larger, sent" "${figures[0]}" $((450 * 65536)) 5
	measured "larger, received" "${figures[1]}" $((450 * 65536)) 5
	measured "smaller, sent" "${figures[2]}" $((150 * 65536)) 5
	measured "smaller, received" "${figures[3]}" $((150 * 65536)) 5
	assert_equal "${figures[*]:4}" "0 0"
}

@test "a reader shows as RX, and 64-byte messages on another rail are within 25%" {
	local reader source figures
	watch_rails
	# shellcheck disable=SC2046
	start_pair 1 ib_read_bw -s 65536 -n 200 $(paced 4)
	source=$SERVER_PID reader=$CLIENT_PID
	run_pair 0 ib_write_bw -s 64 -n 15000
	finish "$reader"
	stop_ibtrace
	read -ra figures < <(total "process($reader).rails[] | .rx_bytes" "process($source).rails[] | .tx_bytes" \
		"process($reader).rails[] | .tx_bytes" \
		"process($CLIENT_PID).rails[] | .tx_bytes" "process($SERVER_PID).rails[] | .rx_bytes")
	measured "read" "${figures[0]}" $((200 * 65536)) 10
	measured "served" "${figures[1]}" $((200 * 65536)) 10
	assert_equal "${figures[2]}" 0
	measured "64 bytes, sent" "${figures[3]}" $((15000 * 64)) 25
	measured "64 bytes, received" "${figures[4]}" $((15000 * 64)) 25
}

@test "2% packet loss leaves totals within 10%, and within their bounds" {
	local figures least most
	watch_rails
	tc qdisc add dev r0a root netem loss 2%
	# shellcheck disable=SC2046
	run_pair 0 ib_write_bw -s 65536 -n 250 $(paced 5)
	stop_ibtrace
	read -ra figures < <(total "process($CLIENT_PID).rails[].tx_bytes" \
		"process($SERVER_PID).rails[].rx_bytes" 'port("rxe0a").window.tx_packets')
	measured "sent" "${figures[0]}" $((250 * 65536)) 10
	measured "received" "${figures[1]}" $((250 * 65536)) 10
	read -r least most < <(total "process($CLIENT_PID).rails[] | "{.tx_bytes_min,.tx_bytes_max})
	((least <= 250 * 65536 && most >= 250 * 65536)) || fail "between $least and $most"
	((figures[2] > 250 * 16 * 105 / 100)) || fail "only ${figures[2]} packets: nothing was resent"
}

@test "a 64-byte writer beside a flood gets its packets, bounds that hold, and none of the flood" {
	local figures
	start_pair 0 ib_write_bw -s 65536 -n 100000000 -u 0
	watch_rails
	run_pair 0 ib_write_bw -s 64 -n 2000 -u 0 -t 16
	stop_ibtrace
	read -ra figures < <(total "process($CLIENT_PID).rails[] | "{.tx_packets,.tx_bytes,.tx_bytes_min,.tx_bytes_max})
	echo "# small: ${figures[*]:1} of $((2000 * 64))" >&3
	# Without BPF, what a QP sends after its last sample is in the upper bound alone.
	((figures[0] > 1000 && figures[0] <= 2000)) || fail "${figures[0]} packets"
	((figures[1] <= 2 * 2000 * 64 && figures[2] <= 2000 * 64 && figures[3] >= 2000 * 64))
}

@test "a fi_pingpong receiver's bytes are within its bounds" {
	local server figures
	watch_rails
	next_pair
	background "$SERVER_LOG" fi_pingpong -p verbs -e msg -d rxe0b -S 65536 -I 100 -B "$PAIR_PORT"
	server=$!
	wait_until is_listening "$PAIR_PORT"
	fi_pingpong -p verbs -e msg -d rxe0a -S 65536 -I 100 -P "$PAIR_PORT" 192.0.2.2
	stop_ibtrace
	read -ra figures < <(total "process($server).rails[] | "{.rx_bytes_min,.rx_bytes_max})
	((figures[0] <= 100 * 65536 + 4 && figures[1] >= 100 * 65536 + 4)) || fail "${figures[*]}"
}

@test "a reader beside a writer is right or flagged" {
	local reader
	start_pair 0 ib_read_bw -s 65536 -n 100000000
	reader=$CLIENT_PID
	start_pair 0 ib_write_bw -s 65536 -n 100000000
	wait_until moves_both_ways
	watch_rails
	stop_ibtrace
	run reports "first | [(process($reader).rails[0] | .direction_assumed or .tx_packets == 0 and .rx_packets > 0),
		(process($CLIENT_PID).rails[0] | .direction_assumed or .rx_packets == 0 and .tx_packets > 0)]"
	assert_output "[true,true]"
}

moves_both_ways() {
	wait_for_traffic r0a 2000000 && wait_for_traffic r0b 2000000
}

@test "bulk that no QP explains is unattributed, and a 64-byte sender beside it gets none of it" {
	local figures
	start_pair 0 ib_write_bw -s 64 -D 600
	wait_for_traffic r0a
	watch_rails
	"$PROGRAMS/udp_bulk" 192.0.2.1 192.0.2.2 5000
	stop_ibtrace
	read -ra figures < <(total 'port("rxe0a").ledger.tx.unattributed_bytes' \
		"process($CLIENT_PID).rails[] | .tx_bytes" "process($CLIENT_PID).rails[] | .tx_packets" \
		"process($CLIENT_PID).rails[] | .tx_unsized_packets")
	echo "# unattributed ${figures[0]}; sender ${figures[1]} bytes in ${figures[2]} packets" >&3
	((figures[0] >= 5000 * 8000 * 99 / 100))
	((figures[2] > 0 && figures[3] > 0 && figures[1] <= figures[2] * 80))
	assert_equal "$(last_report "port(\"rxe0a\").ledger.candidates | index($CLIENT_PID) != null")" true
}

@test "the NVMe-oF client, which posts no data, is shown receiving it" {
	nvme-target 1
	watch_rails -d 'rxe1?'
	dd if=/dev/nvme-rail1 of=/dev/null bs=64k count=100 iflag=direct status=none
	stop_ibtrace
	measured "read" "$(total 'consumer("nvme_rdma") | rail("rxe1a").rx_bytes')" 6553600 5
}

@test "more QPs than --qp-rate reaches: the rate holds, and the report says so" {
	local tracing=/sys/kernel/tracing queries seconds
	background "$(scratch)/qps.log" "$PROGRAMS/orphan_qps" rxe0a 400
	wait_until grep -q ready "$(scratch)/qps.log"
	echo 'p:query ib_query_qp' >$tracing/kprobe_events
	echo 1 >$tracing/events/kprobes/query/enable
	watch_rails -d rxe0a --qp-rate 100
	wait_for_reports 4
	stop_ibtrace
	read -r _ queries _ <$tracing/kprobe_profile
	echo 0 >$tracing/events/kprobes/query/enable
	: >$tracing/kprobe_events
	seconds=$(reports 'total(.seconds) | ceil')
	echo "# $queries queries in $seconds s" >&3
	# It starts with one second's queries in hand, and a dump runs a batch of 40 ahead.
	((queries >= 400 && queries <= 100 * (seconds + 1) + 80))
	run last_report '.evidence.psn | .state, .reason'
	assert_line --index 0 partial
	assert_line --index 1 --partial --qp-rate
	(($(last_report '[.consumers[].rails[].qp_count] | add') >= 400))
}
