#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# Port counters and the ledger, against the kernel's own counters.

load helpers

setup_file() {
	rails 2
}

teardown() {
	stop_background
	ip link del spare 2>/dev/null || true
}

kernel_counters() {
	local name
	for name in tx_bytes rx_bytes tx_packets rx_packets; do
		netdev_counter r0a $name
	done
}

@test "bytes and packets lie between two readings of the kernel's counters" {
	local before after totals index sent
	sent=$(</sys/class/infiniband/rxe0a/ports/1/hw_counters/sent_pkts)
	start_ibtrace ports -d rxe0a 0.5
	run_pair 0 ib_write_bw -s 65536 -n 100
	mapfile -t before < <(kernel_counters)
	stop_ibtrace
	mapfile -t after < <(kernel_counters)
	mapfile -t totals < <(last_report 'port("rxe0a") | (.counters | .tx_bytes, .rx_bytes, .tx_packets, .rx_packets), .counter_source')
	for index in 0 1 2 3; do
		((before[index] <= totals[index] && totals[index] <= after[index]))
	done
	assert_equal "${totals[4]}" netdev
	assert_near "$(total 'port("rxe0a").window.tx_packets')" \
		$(($(</sys/class/infiniband/rxe0a/ports/1/hw_counters/sent_pkts) - sent)) 1
	assert_equal "$(last_report 'port("rxe0a").health.duplicate_request.total')" \
		"$(</sys/class/infiniband/rxe0a/ports/1/hw_counters/duplicate_request)"
}

# shows DEVICES: the spare link's rows, with their states, two reports from now.
shows() {
	wait_for_reports 2
	assert_equal "$(last_report '[.adapters[] | select(.name | startswith("rxe") | not) |
		.name, .ports[0].state] | join(" ")')" "$1"
}

add_spare_link() {
	ip link add spare mtu 9000 type veth peer name spare-end mtu 9000
	ip link set spare up
	ip link set spare-end up
	ip addr add 198.51.100.1/30 dev spare
	ip neigh add 198.51.100.2 lladdr 02:00:00:00:00:02 dev spare
	# The interface has a past, which must not show as a rate.
	dd if=/dev/zero bs=8000 count=500 status=none >/dev/udp/198.51.100.2/9
	rdma link add "$1" type rxe netdev spare
}

@test "a link is added, renamed, downed, deleted and made anew: no spike and no stale row" {
	start_ibtrace ports -x 'mlx5*' 0.2
	add_spare_link extra0
	shows "extra0 Active"
	rdma dev set extra0 name extra1
	shows "extra1 Active"
	ip link set spare down
	shows "extra1 Down"
	rdma link delete extra1
	shows ""
	ip link set spare up
	rdma link add extra1 type rxe netdev spare
	shows "extra1 Active"
	ip link del spare
	wait_until test ! -e /sys/class/infiniband/extra1
	shows ""
	stop_ibtrace
	run reports '[.[].adapters[] | select(.name | startswith("extra")) | .ports[0]] |
		(map(.counters.tx_bytes) | max > 4000000), (map(.tx_bytes_per_second) | max < 100000)'
	assert_output $'true\ntrue'
}

@test "a link that is deleted while a process holds it open loses its row at once" {
	add_spare_link extra0
	background "$(scratch)/qps.log" "$PROGRAMS/orphan_qps" extra0 1
	wait_until grep -q ready "$(scratch)/qps.log"
	start_ibtrace ports -x 'mlx5*' 0.2
	shows "extra0 Active"
	background /dev/null rdma link delete extra0
	wait_until bash -c '! rdma link show extra0/1 2>/dev/null'
	shows ""
}

# balances DEVICE DIRECTION PAYLOAD: exact or estimated, and under 1% is left over.
balances() {
	local figures
	read -ra figures < <(total "port(\"$1\").ledger.$2 | .wire_bytes" "port(\"$1\").ledger.$2.unattributed_bytes" \
		"port(\"$1\").ledger.$2.exact_bytes")
	echo "# $1 $2: ${figures[1]} of ${figures[0]} unattributed" >&3
	((${figures[1]#-} * 100 < figures[0]))
	assert_near "${figures[2]}" "$3" 1
}

# bats test_tags=slow
@test "the ledger of NVMe-oF balances at 4 KiB and 64 KiB, and then shows 10 MB of UDP" {
	local size
	nvme-target 1
	for size in 4096 65536; do
		start_ibtrace compare -d 'rxe1?' 1
		dd if=/dev/nvme-rail1 of=/dev/null bs=$size count=200 iflag=direct status=none
		stop_ibtrace
		balances rxe1b tx $((200 * size))
	done
	start_ibtrace compare -d 'rxe1?' 1
	dd if=/dev/nvme-rail1 of=/dev/null bs=64k count=200 iflag=direct status=none
	"$PROGRAMS/udp_bulk" 192.0.2.6 192.0.2.5 1250
	stop_ibtrace
	assert_near "$(total 'port("rxe1b").ledger.tx.unattributed_bytes')" 10000000 5
}

# bats test_tags=slow
@test "the ledger of exactly traced perftest balances at 4 KiB and 64 KiB" {
	local size
	REPORTS=$(scratch)/report.json
	for size in 4096 65536; do
		# Timeout 0 keeps Linux 6.1 from resending packets that were never lost.
		start_server 0 ib_write_bw -s $size -n 200 -u 0
		"$IBTRACE" compare --exact --budget 100 --json -o "$REPORTS" -- "${CLIENT[@]}"
		balances rxe0a tx $((200 * size))
	done
}
