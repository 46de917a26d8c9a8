#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# The events that kernel probes see, by both attach methods at once.

load helpers
load kernel
load mlx5

# The subtypes of mlx5's port event.
LID=6 PKEY=7 REREGISTER=9

# The stream prints nothing at its start, so an event is provoked until every tracer has shown it.
all_have_shown() {
	local method
	connectx set 0 event="$1"
	for method in "${METHODS[@]}"; do
		grep -q "$2" "$BATS_FILE_TMPDIR/$method.json" || return
	done
}

provoke_completions() {
	rig connect failing mtu=2048 timeout=10
	FAILING_QPN=$(qpn_of failing)
	export FAILING_QPN
	connectx set 1 blackhole=1
	rig post failing op=write size=777 count=8 chain=8
	connectx set 1 blackhole=0
	rig destroy failing
	rig connect slow
	rig connect storm depth=4096 sges=1
	rig post slow op=write count=3 window=1
	connectx set 0 delay_us=400000
	rig post slow op=read size=555
	wait_until all_have_shown $PKEY completion-slow
	rig post storm op=write count=4096 chain=64
}

provoke_applications() {
	run ! rping -c -I 192.0.2.1 -a 192.0.2.2 -p 7999 -C 1
	run ! prlimit --memlock=1048576 setpriv --bounding-set -ipc_lock \
		ibv_rc_pingpong -d rxe0b -g 1 -s 4194304
}

setup_file() {
	local method
	rails 1
	connectx load
	for method in "${METHODS[@]}"; do
		start_tracer "$method" '' events --slow 300ms --attach "$method"
	done
	wait_until -t 120 all_have_shown $REREGISTER client-reregister
	provoke_applications
	ip address add 198.51.100.1/32 dev r0a
	wait_until all_have_shown $PKEY gid-change
	ip address del 198.51.100.1/32 dev r0a
	provoke_completions
	connectx set 0 event=$LID
	rig event mlx5_0 type=sm
	connectx set 0 link=0
	connectx set 0 link=1
	rig event mlx5_0 type=fatal
	wait_until all_have_shown $PKEY '"Active"'
	stop_tracers
}

teardown_file() {
	stop_background
	connectx unload
}

# assert_events FILTER: each tracer's events give the lines on standard input.
assert_events() {
	local expected method
	expected=$(cat)
	for method in "${METHODS[@]}"; do
		use_tracer "$method"
		assert_equal "$(reports "$1")" "$expected"
	done
}

@test "a failed completion names consumer, QP, peer and request; its flushes collapse" {
	assert_events 'map(select(.consumer == "failing")) |
		(.[] | select(.status == 12) | [.what, .device, .qpn, .peer, .mtu, .operation, .bytes]),
		(map(select(.status == 5)) | [length <= 2, (map(.count) | add)]),
		map(select(.status == null) | .event)' <<-EXPECTED
			["retry exceeded","mlx5_0",$FAILING_QPN,"lid 2",2048,"write",777]
			[true,7]
			["qp-created","qp-state","qp-destroyed"]
		EXPECTED
}

@test "only completions slower than --slow are events" {
	assert_events '.[] | select(.event == "completion-slow" and .consumer == "slow") |
		[.operation, .bytes, .latency_ns >= 400000000]' <<<'["read",555,true]'
}

@test "a storm of events is limited, and what is dropped is counted" {
	local shown dropped count
	for method in "${METHODS[@]}"; do
		use_tracer "$method"
		shown=$(grep -c '"completion-slow".*"storm"' "$REPORTS") dropped=0
		for count in $(tr -d , <"$IBTRACE_LOG" | grep -oP '\d+(?= events over)'); do
			dropped=$((dropped + count))
		done
		assert [ "$dropped" -gt 0 ]
		assert_equal $((shown + dropped)) 4096
	done
}

@test "port and device events are shown" {
	assert_events 'map(select(.device == "mlx5_0" and .qpn == null) | [.event, .what]) |
		unique[] | join(" ")' <<-EXPECTED
			device fatal
			port-change client-reregister
			port-change lid-change
			port-change pkey-change
			port-change sm-change
			port-state Active
			port-state Down
		EXPECTED
	assert_events 'map(select(.what == "gid-change") | [.event, .device, .port]) | unique[]' \
		<<<'["port-change","rxe0a",1]'
}

@test "an application's rejected connection, short-lived QP and failed registration are shown" {
	assert_events '
		(.[] | select(.event == "connection-failed") | [.what, .status, .device, .peer, .consumer]),
		map(select(.consumer == "rping" and .qpn) | .event | select(. != "qp-state")),
		(.[] | select(.event == "registration-failed") | [.what, .device, .bytes, .consumer])' <<-EXPECTED
			["rejected",8,"rxe0a","192.0.2.2","rping"]
			["qp-created","qp-destroyed"]
			["ENOMEM","rxe0b",4194304,"ibv_rc_pingpong"]
		EXPECTED
}
