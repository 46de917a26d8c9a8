#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# The short suite, for each further kernel, set of modules and architecture. It needs no test module.

# shellcheck disable=SC2030,SC2031,SC2153 # the helpers set and read these

load ../lab/helpers
load ../lab/user
load ../lab/kernel

setup_file() {
	nvme-target
}

@test "kernel bytes are exact, and timed" {
	start_ibtrace latency 1
	read_and_write_disk
	stop_ibtrace
	assert_equal "$(total 'consumer("nvmet_rdma") | rail("rxe0b").ops | '{.write.count,.write.bytes,.read.bytes})" \
		'100 6553600 3276800'
	assert_equal "$(last_report '.evidence.kernel | [.state, .reason]')" '["on",null]'
	(($(total 'consumer("nvme_rdma") | rail("rxe0a").ops.send.latency_ns.count') >= 100))
}

@test "--exact is equal to the workload" {
	add_client 0 write 100 65536 ib_write_bw -s 65536 -n 100
	add_client 0 send 50 3000 ibv_rc_pingpong -e -n 50 -s 3000 -N
	assert_clients_are_exact rxe0a
}

@test "an application's latency is the delay that it was given" {
	local median own
	tc qdisc add dev r0a root netem delay 50ms
	start_server 0 ib_write_bw -s 4096 -t 1 -n 20
	trace_command latency --budget 100 -- "${CLIENT[@]}"
	median=$(total '.consumers[] | rail("rxe0a").ops.write.latency_ns.p50')
	own=$(awk '$1 == 4096 { printf "%d", 1000 / $5 }' "$COMMAND_LOG")
	assert [ "$median" -ge 50000000 ]
	assert_near "$median" "$own" 20
}

@test "PSNs alone bound a writer's bytes" {
	local least most
	start_ibtrace procs --no-bpf 1
	run_pair 0 ib_write_bw -s 65536 -n 200 --rate_limit=4 --rate_units=M --rate_limit_type=SW --burst_size=2
	stop_ibtrace
	read -r least most < <(total "process($CLIENT_PID).rails[] | "{.tx_bytes_min,.tx_bytes_max})
	((least > 100 * 65536 && least <= 200 * 65536 && most >= 200 * 65536)) || fail "$least to $most"
}

fails_to_register() {
	prlimit --memlock=1048576 setpriv --bounding-set -ipc_lock \
		ibv_rc_pingpong -d rxe0b -g 1 -s 4194304 &>/dev/null
	grep -q registration-failed "$REPORTS"
}

@test "events show a failed registration and a rejected connection" {
	REPORTS=$(scratch)/events.json IBTRACE_LOG=$(scratch)/events.log
	spawn "$IBTRACE" events --json >"$REPORTS" 2>"$IBTRACE_LOG"
	export IBTRACE_PID=$!
	wait_until -t 120 fails_to_register || fail "$(<"$IBTRACE_LOG")"
	run ! rping -c -I 192.0.2.1 -a 192.0.2.2 -p 7999 -C 1
	stop_ibtrace
	refute grep -E 'partial|cannot' "$IBTRACE_LOG"
	assert_equal "$(reports 'map(select(.event == "registration-failed") | [.what, .device, .bytes]) | unique')" \
		'[["ENOMEM","rxe0b",4194304]]'
	assert_equal "$(reports 'map(select(.event == "connection-failed").what)')" '["rejected"]'
}

@test "every driver that this kernel has takes its probes" {
	local module
	for module in mlx5_ib irdma bnxt_re ionic_rdma; do
		! modinfo "$module" &>/dev/null || modprobe "$module"
	done
	run -0 --separate-stderr "$IBTRACE" features --json
	assert_equal "$(gojq -c '.kernel | [.state, .reason]' <<<"$output")" '["on",null]'
	assert_output --partial mlx5
}

@test "doctor finds no fault, and then a rail that is missing" {
	run -0 "$IBTRACE" doctor 1 1
	run -3 "$IBTRACE" doctor --expect 3x10 1 1
	assert_output --partial link-degraded
}
