#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# shellcheck disable=SC2016 # The dollars in quotes are jq's.
# The latency of kernel consumers, by both attach methods at once.

load helpers
load kernel

# Over an array of reports: the buckets of one operation, their count, and their median.
HISTOGRAM='
	def buckets(f): [.[] | f | .latency_ns.buckets[]?] | sort_by(.min);
	def timed(f): buckets(f) | map(.count) | add // 0;
	def median(f): [buckets(f)[] | range(.count) as $_ | (.min + .max) / 2] | .[length / 2 | floor] | floor;
	def sends($name): consumer($name).rails[].ops.send;
	def client($device): consumer("nvme_rdma") | rail($device).ops.send;'

# Prints how many nanoseconds dd says that 40 reads took.
read_disk() {
	[[ $(dd if="/dev/nvme-rail$1" of=/dev/null bs=4k count=40 iflag=direct 2>&1) =~ copied,\ ([0-9.]+) ]]
	printf '%.0f' "${BASH_REMATCH[1]}e9"
}

# Notes how many reports there are once all that has happened is in them.
mark() {
	local method
	wait_for_tracers 2
	for method in "${METHODS[@]}"; do
		wc -l <"$BATS_FILE_TMPDIR/$method.json" >"$BATS_FILE_TMPDIR/$method.$1"
	done
}

# Last, since the client polls in a softirq, where the kernel may skip a probe now and then.
delay_one_rail() {
	mark rig
	read_disk 0 >/dev/null
	UNDELAYED_DD_NS=$(read_disk 1)
	mark undelayed
	tc qdisc add dev r1a root netem delay 20ms
	read_disk 0 >/dev/null
	DD_NS=$(read_disk 1)
	export DD_NS UNDELAYED_DD_NS
	tc qdisc del dev r1a root
}

# Eight requests of `flying` were posted before the tracers, and all have one id.
finish_flying_requests() {
	rig post flying count=8 ids=1 wait=0
	connectx set 1 blackhole=0
	rig drain flying
	rig post flying count=48 window=8 ids=1
}

delay_completions() {
	connectx set 0 delay_us=50000
	rig connect delayed
	rig post delayed count=15 window=1 size=1000
	connectx set 0 delay_us=0
}

post_patterns() {
	rig connect sparse
	rig post sparse count=6400 chain=64 signal=64 ids=1
	rig post signals_all count=500 chain=4 signal=0 ids=1
	rig connect refused
	rig post refused count=80 chain=8 bad=5 ids=1
}

hang_a_deep_queue() {
	rig connect deep depth=8192 sges=1
	connectx set 1 blackhole=1
	rig post deep count=8192 chain=64 ids=1 wait=0
	wait_for_tracers 3
	connectx set 1 blackhole=0
	rig drain deep
}

setup_file() {
	local method
	nvme-target 0
	nvme-target 1
	connectx load
	rig connect flying
	rig connect signals_all sig_all=1
	connectx set 0 delay_us=20000
	connectx set 1 blackhole=1
	rig post flying count=8 ids=1 wait=0
	for method in "${METHODS[@]}"; do
		start_tracer "$method" '' latency --attach "$method" 0.5
	done
	wait_for_tracers 1
	finish_flying_requests
	delay_completions
	post_patterns
	hang_a_deep_queue
	delay_one_rail
	stop_tracers
}

teardown_file() {
	tc qdisc del dev r1a root 2>/dev/null || true
	stop_background
	connectx unload
}

@test "netem's 20 ms raise NVMe-oF's p50 on that rail alone, by peer, and agree with dd" {
	local rise other count sum peer true_rise=$(((DD_NS - UNDELAYED_DD_NS) / 40))
	# A busy host wakes the guest late, which really lengthens the delay: dd sees that too.
	((true_rise > 20000000)) || true_rise=20000000
	for method in "${METHODS[@]}"; do
		use_tracer "$method"
		read -r rise other count sum peer < <(reports "$HISTOGRAM"'
			'"$(<"$BATS_FILE_TMPDIR/$method.undelayed")"' as $split |
			def rise($device): (.[$split:] | median(client($device))) - (.[:$split] | median(client($device)));
			[rise("rxe1a"), (rise("rxe0a") | fabs), (.[$split:] |
			 timed(client("rxe1a")), total(client("rxe1a").latency_ns.sum),
			 ([.[] | consumer("nvme_rdma") | rail("rxe1a").peers[].peer] | unique[]))] | join(" ")')
		echo "# $method: p50 rose by $rise ns and $other ns; $sum of dd's $DD_NS ns" >&3
		assert [ "$rise" -ge 17000000 ]
		assert [ "$rise" -le $((true_rise * 115 / 100)) ]
		assert [ "$other" -lt 3000000 ]
		assert [ "$count" -ge 35 ]
		assert_near "$sum" "$DD_NS" 25
		assert_equal "$peer" 192.0.2.6
	done
}

@test "mlx5: a set completion delay is measured within 10%, with the requests' size" {
	local median count bytes
	for method in "${METHODS[@]}"; do
		use_tracer "$method"
		read -r median count bytes < <(reports "$HISTOGRAM"'
			[median(sends("delayed")), timed(sends("delayed")),
			 total(sends("delayed").size_bytes.sum)] | join(" ")')
		echo "# $method: 50 ms measured as $median ns" >&3
		assert_near "$median" 50000000 10
		assert_equal "$count $bytes" "15 15000"
	done
}

@test "mlx5: with one id, all that is signalled is timed: 1 in 64, sq_sig_all, refusals, 8,192 deep" {
	for method in "${METHODS[@]}"; do
		use_tracer "$method"
		assert_equal "$(reports "$HISTOGRAM"'
			[("sparse", "signals_all", "refused", "deep") as $name | timed(sends($name))] | join(" ")')" \
			"100 500 40 8192"
	done
}

@test "mlx5: requests in flight at attach leave a constant id untimed until the QP drains" {
	local timed lost fastest
	for method in "${METHODS[@]}"; do
		use_tracer "$method"
		read -r timed lost fastest < <(reports "$HISTOGRAM"'
			[timed(sends("flying")),
			 (.[:'"$(<"$BATS_FILE_TMPDIR/$method.rig")"'] | total(.lost.unmatched_completions)),
			 (buckets(sends("flying"))[0].max)] | join(" ")')
		assert_equal "$timed $lost" "48 16"
		assert [ "$fastest" -ge 20000000 ]
	done
}

@test "mlx5: the oldest request's age grows while a QP hangs, and is 0 afterwards" {
	for method in "${METHODS[@]}"; do
		use_tracer "$method"
		# A sample during the drain sees a younger request.
		assert_equal "$(reports '[.[] | consumer("deep").rails[].oldest_outstanding_ns] |
			[(map(select(. > 0)) | .[:index(max) + 1] | length >= 2, . == sort, last > 500000000), last]')" \
			'[true,true,true,0]'
	done
}
