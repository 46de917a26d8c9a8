#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# One long run under churn. `make soak` gives it ten minutes; here it makes the fewest rounds
# that can be compared.

load helpers

teardown() {
	stop_background
	[ -z "${CLOCK_AHEAD:-}" ] || date -s "@$((EPOCHSECONDS - CLOCK_AHEAD))" >/dev/null
}

reload_driver() {
	local device
	for device in /sys/class/infiniband/rxe*; do
		rdma link delete "${device##*/}"
	done
	wait_until rmmod rdma_rxe
	rails 2
	wait_for_reports 2
}

make_and_kill_qps() {
	local log pid
	log=$(scratch)/qps.log
	background "$log" "$PROGRAMS/orphan_qps" rxe1a 40
	pid=$!
	wait_until grep -q ready "$log"
	wait_for_reports 1
	kill -KILL "$pid"
	finish "$pid" 2>/dev/null || true
	: >"$log"
}

step_clock() {
	date -s "@$((EPOCHSECONDS + $1))" >/dev/null
	CLOCK_AHEAD=$((${CLOCK_AHEAD:-0} + $1))
	SECONDS=$((SECONDS - $1))
}

# Each round moves the same known bytes, and ends on a new driver whose QPs have no histogram yet.
round() {
	nvme-target 0
	start_pair 1 ib_write_bw -s 65536 -n 50
	kill -STOP "$IBTRACE_PID"
	dd if=/dev/nvme-rail0 of=/dev/null bs=64k count=50 iflag=direct status=none
	kill -CONT "$IBTRACE_PID"
	finish_pair
	step_clock $((ROUNDS % 2 ? -3600 : 3600))
	ip link set r1b down
	make_and_kill_qps
	ip link set r1b up
	nvme-target -d 0
	wait_for_reports 2
	reload_driver
	wait_for_reports 2
	ROUNDS=$((ROUNDS + 1))
}

map_entries() {
	local id
	sed -n 's/^map_id:\t//p' /proc/"$IBTRACE_PID"/fdinfo/* | sort -u | while read -r id; do
		[[ $(bpftool map show id "$id") != *': hash '* ]] || bpftool -j map dump id "$id"
	done | gojq -s 'map(length) | add'
}

# A sample opens a few for a moment, so those that are held are the fewest ever seen.
held_descriptors() {
	local open
	for _ in 1 2 3 4; do
		open=(/proc/"$IBTRACE_PID"/fd/*)
		echo ${#open[@]}
		sleep 0.1
	done | sort -n | sed -n 1p
}

# Prints resident kB, descriptors, threads and hash map entries.
footprint() {
	local threads=(/proc/"$IBTRACE_PID"/task/*)
	echo "$(awk '/^RssAnon/ { print $2 }' /proc/"$IBTRACE_PID"/status)" \
		"$(held_descriptors)" ${#threads[@]} "$(map_entries)"
}

# bats test_tags=slow
@test "under churn nothing grows, no total falls and no rate spikes" {
	local first last deadline
	lab-reset
	rails 2
	ROUNDS=0
	start_ibtrace latency --attach kprobe --exact 0.5
	round
	read -ra first < <(footprint)
	deadline=$((SECONDS + ${SOAK_SECONDS:-0}))
	round
	while ((SECONDS < deadline)); do
		round
	done
	read -ra last < <(footprint)
	stop_ibtrace
	echo "# $ROUNDS rounds; kB, descriptors, threads, map entries: ${first[*]} -> ${last[*]}" >&3

	# The allocator keeps some of what each loading of a driver's programs has freed.
	((last[0] <= first[0] + 4096 && last[1] <= first[1] && last[2] <= first[2] && last[3] <= first[3]))
	# shellcheck disable=SC2016 # The dollars are jq's.
	run reports '
		(total(consumer("nvmet_rdma").rails[].ops.write.bytes) / 65536 | floor),
		# Each window is the rise of its total, whatever the clock and the pauses did.
		([range(1; length) as $i | [.[$i - 1], .[$i]] | map([port("rxe0b")][0]) |
			select(all and (.[1].stale or .[0].stale | not) and .[1].window.tx_bytes != null) |
			select(.[1].counters.tx_bytes - .[0].counters.tx_bytes != .[1].window.tx_bytes)] | length),
		([.[].adapters[].ports[].tx_bytes_per_second] | max < 500e6),
		([.[] | .seconds as $s | .consumers[].rails[] | (.tx_bytes // 0) / $s] | max < 500e6),
		(map(.seconds) | min > 0 and max < 60)'
	# Connecting a disk reads a little of it too.
	assert_near "${lines[0]}" $((ROUNDS * 50)) 2
	assert_equal "${lines[*]:1}" "0 true true true"
}
