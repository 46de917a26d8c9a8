#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# Latency and events of applications. The truth is netem's delay and the application's own clock.

# shellcheck disable=SC2030,SC2031,SC2153 # the helpers set and read these

load helpers
load user

setup_file() {
	rails 2
}

WRITES='.consumers[] | rail("rxe0a") | .ops.write'

@test "a delay on one rail raises its p50 alone, as perftest's own timing says" {
	local delayed plain own
	tc qdisc add dev r0a root netem delay 20ms
	start_server 0 ib_write_bw -s 4096 -t 1 -n 40
	delayed=${CLIENT[*]}
	start_server 1 ib_write_bw -s 4096 -t 1 -n 40
	trace_command latency --budget 100 -- bash -ec "$delayed; ${CLIENT[*]} >&2"

	read -r delayed plain < <(total '.consumers[] | rail("rxe'{0,1}'a") | .ops.write.latency_ns.p50')
	# At depth 1 a request takes the inverse of the message rate, which is in millions a second.
	own=$(awk '$1 == 4096 { printf "%d", 1000 / $5 }' "$COMMAND_LOG")
	# A busy host wakes the guest late, which lengthens the delay for perftest too.
	assert [ "$delayed" -ge 20000000 ]
	assert_near "$delayed" "$own" 15
	((plain > 0 && plain < delayed / 4))
}

@test "every signalled request is timed, and every receive counted, whatever the API" {
	local clients
	start_server 1 ibv_rc_pingpong -e -n 20 -s 3000
	clients=${CLIENT[*]}
	start_server 1 ibv_srq_pingpong -e -n 32 -q 1 -s 2000
	clients+="; ${CLIENT[*]}"
	start_server 1 ibv_ud_pingpong -e -n 40 -s 1000
	trace_command latency --budget 100 -- bash -ec "$clients; ${CLIENT[*]}
		$WRITER rxe0a rxe0b -n 50 --seccomp
		$WRITER rxe0a rxe0b -n 100 --signal-all --fork
		$WRITER rxe0a rxe0b -n 200 --extended-posts --extended-polls
		$WRITER rxe0a rxe0b -n 300 -d 3 --overrun
		$WRITER rxe0a rxe0b -n 1280 -s 64 -d 128 --signal-every 64
		$WRITER rxe0a rxe0b -n 8200 -s 8 -d 8192"
	run last_report "([$WRITES | [.count, .latency_ns.count]] | sort),
		([.consumers[] | rail(\"rxe1a\") | .ops.recv | [.count, .bytes]] | sort),
		.lost.unmatched_completions"
	assert_line -n 0 '[[50,50],[100,100],[200,200],[300,300],[1280,20],[8200,8200]]'
	assert_line -n 1 '[[20,60000],[32,64000],[40,40000]]'
	assert_line -n 2 0
}

has_timed() {
	(($(total "$WRITES.latency_ns.count") >= $1))
}

@test "in mid-flight at the default budget, slot ids give 100 samples and no wrong one" {
	local longest least most covered
	tc qdisc add dev r0a root netem delay 10ms
	start_gated slots "$WRITER" rxe0a rxe0b -s 64 -d 16 --slot-ids -g "$GATE"
	touch "$GATE"
	wait_for_traffic r0a 10000
	start_ibtrace latency -p "$PID" 0.5
	wait_until grep -q 'sampled in windows' "$IBTRACE_LOG"
	wait_until has_timed 100
	wait_for_reports 2
	stop_ibtrace
	kill -TERM "$PID"
	finish "$PID"

	read -r _ _ _ longest _ < <(tail -1 "$LOG")
	read -r least most covered < <(reports "[([.[] | $WRITES.latency_ns // empty] |
		([.[].buckets[].max] | min), ([.[].max] | max)),
		([.[].consumers[] | rail(\"rxe0a\").polled_fraction] | min * 100 | floor)] | @tsv")
	# A completion matched to a later use of its slot would be faster than the delay allows.
	((least >= 10000000 && most <= longest)) || fail "$least to $most; its own longest: $longest"
	((covered < 50)) || fail "polls were never probed less than $covered% of the time"
}

@test "in mid-flight, constant ids are timed only on a QP that was idle, or whose queue is full" {
	local busy full
	tc qdisc add dev r0a root netem delay 10ms
	start_gated busy "$WRITER" rxe0a rxe0b -s 64 -d 16 -g /
	busy=$PID
	start_gated full "$WRITER" rxe0a rxe0b -s 64 -d 1 -g /
	full=$PID
	start_gated idle "$WRITER" rxe0a rxe0b -s 64 -n 40 -g "$GATE"
	start_ibtrace latency --budget 100 -p "$busy" -p "$full" -p "$PID" 0.5
	wait_until_probed "$PID"
	wait_for_reports 1
	touch "$GATE"
	finish "$PID"
	stop_ibtrace
	run reports "def timed(\$pid): total(process(\$pid) | rail(\"rxe0a\") | .ops.write.latency_ns.count);
		[timed($busy), timed($PID), timed($full) > 0, total(.lost.unmatched_completions) > 0],
		(.[-2] | process($busy) | rail(\"rxe0a\") | [.ops.write.latency_ns, (.latency_reason | type)])"
	assert_line -n 0 '[0,40,true,true]'
	assert_line -n 1 '[null,"string"]'
}

@test "where seccomp could kill it for a return probe, a process is counted, not timed" {
	IBTRACE_FORCE=unsafe-returns trace_command latency --budget 100 -- "$WRITER" rxe0a rxe0b -n 50 --seccomp
	assert_equal "$(last_report '.consumers[] | rail("rxe0a") |
		[.ops.write.count, .ops.write.latency_ns, (.latency_reason | test("seccomp"))]')" '[50,null,true]'
}

@test "retry exceeded names process, rail and peer; its flushes are one line; slow ones show" {
	tc qdisc add dev r0a root netem loss 100%
	trace_command events --budget 100 --slow 15ms -- bash -ec "
		$WRITER rxe0a rxe0b -n 8 --retries 3
		tc qdisc change dev r0a root netem delay 20ms
		$WRITER rxe0a rxe0b -n 5"
	assert_equal "$(reports '[(.[] | select(.what == "retry exceeded") | .consumer, .device, .peer),
		total(select(.status_name == "WR_FLUSH_ERR").count),
		total(select(.event == "completion-slow" and .latency_ns >= 20000000).count)]')" \
		'["timed_writer","rxe0a","192.0.2.2",7,5]'
}

@test "with no probe in the application, the QP's move to error still names process and rail" {
	REPORTS=$BATS_TEST_TMPDIR/events.json
	tc qdisc add dev r0a root netem loss 100%
	start_gated failing "$WRITER" rxe0a rxe0b -n 1 --retries 3 -g "$GATE" --linger
	background "$BATS_TEST_TMPDIR/log" "$IBTRACE" events --json -o "$REPORTS"
	wait_until sees_a_new_qp
	touch "$GATE"
	wait_until grep -q qp-state "$REPORTS"
	run ! has_hit_a_probe "$PID"
	assert_equal "$(reports '[.[] | select(.event == "qp-state") | .pid, .device]')" "[$PID,\"rxe0a\"]"
}

sees_a_new_qp() {
	"$WRITER" rxe1a rxe1b -n 0 >/dev/null && grep -qs qp-created "$REPORTS"
}

@test "the age of a request that never completes grows" {
	tc qdisc add dev r0a root netem loss 100%
	start_gated hung "$WRITER" rxe0a rxe0b -n 1 -g "$GATE"
	start_ibtrace latency --budget 100 -p "$PID" 0.5
	wait_until_probed "$PID"
	touch "$GATE"
	wait_for_reports 7
	stop_ibtrace
	# By the time between the reports. Each reads the age a varying moment after its own clock.
	read -r grown passed < <(reports ".[-6:-1] | [(map(process($PID) | rail(\"rxe0a\").oldest_outstanding_ns) |
		last - first), (.[1:] | total(.seconds) * 1e9 | floor)] | @tsv")
	assert_near "$grown" "$passed" 25
}
