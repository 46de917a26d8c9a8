#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0

# bats file_tags=once

load helpers
load mlx5

setup_file() {
	rails 3
}

teardown() {
	stop_background
	local rail
	for rail in 0 1 2; do
		tc qdisc del dev "r${rail}a" root 2>/dev/null || true
	done
	ip link delete flux1 2>/dev/null || true
	ip link delete flux2 2>/dev/null || true
	connectx unload
}

# doctor STATUS [ARGUMENT...]
doctor() {
	run --separate-stderr "$IBTRACE" doctor --json --no-bpf "${@:2}"
	((status == $1)) || fail "status $status: $(gojq -c .findings <<<"$output")"
}

# assert_faults TEXT: "ID DEVICE PID" of the warnings and worse.
assert_faults() {
	assert_equal "$(gojq -r '[.findings[] | select(.severity != "info")
		| "\(.id) \(.device) \(.pid)"] | join(", ")' <<<"$output")" "$1"
}

# One READ at a time, behind a delay: so the link sets the pace, and not the guest's CPUs.
start_paced_reader() {
	tc qdisc add dev "r$1a" root netem delay 50ms
	start_pair "$1" ib_read_bw -e -t 1 -s 131072 -n 100000 -u 22
	wait_for_traffic "r$1b" 300000
}

@test "three live rails are healthy until one is starved" {
	local rail
	for rail in 0 1 2; do
		start_paced_reader "$rail"
	done
	doctor 0 -d 'rxe[012]a' 2 1
	assert_equal "$(gojq '[.adapters[].ports[] | select(.rx_bytes_per_second > 1e6)] | length' \
		<<<"$output")" 3
	tc qdisc change dev r2a root netem delay 10s
	doctor 3 -d 'rxe[012]a' 2 1
	assert_faults "rail-idle rxe2a $CLIENT_PID"
	assert_output --partial 'QPs on it that are not moving'
}

has_finding() {
	grep -q "\"id\":\"$1\"[^}]*\"pid\":$2," "$REPORTS"
}

has_qp_in_error() {
	[[ $(rdma resource show qp link "$1/1") == *"state ERR"* ]]
}

# bats test_tags=slow
@test "a busy process that is stopped has stalled" {
	start_paced_reader 0
	start_ibtrace doctor --no-bpf -d rxe0a 1
	wait_for_reports 2
	run ! has_finding job-stalled "$CLIENT_PID"
	kill -STOP "$CLIENT_PID"
	wait_until -t 30 has_finding job-stalled "$CLIENT_PID"
}

@test "a QP whose peer is silent ends in error" {
	tc qdisc add dev r0a root netem loss 100%
	background "$BATS_TEST_TMPDIR/log" "$PROGRAMS/unanswered_writer" rxe0a rxe0b
	local writer=$!
	wait_until -t 20 has_qp_in_error rxe0a || fail "$(<"$BATS_TEST_TMPDIR/log")"
	doctor 3 -d rxe0a 2 1
	assert_faults "qp-error rxe0a $writer"
}

# bats test_tags=slow
@test "a recording tells of a job that died of a QP error, and keeps its slow completions" {
	local run=$BATS_TEST_TMPDIR/run.zst
	# Soft-RoCE takes perftest's seven retries for "without end".
	connectx load 2
	connectx set 0 rate=1000000
	start_paced_reader 0
	start_ibtrace record -o "$run" --exact --slow 20ms -p "$CLIENT_PID" 1
	wait_for_reports 2
	start_pair ib ib_write_bw -n 100000000 -u 12
	wait_for_bytes 0 100000
	wait_for_reports 2
	connectx set 0 blackhole=1
	wait_until -t 30 has_exited "$CLIENT_PID"
	finish "$CLIENT_PID" || true
	wait_for_reports 3
	stop_ibtrace
	stop_background
	connectx unload
	run -3 --separate-stderr "$IBTRACE" doctor --json --from "$run" -d mlx5_0
	assert_equal "$(gojq -c '[.findings[] | select(.id == "qp-error") | .pid, .until > .since]' <<<"$output")" \
		"[$CLIENT_PID,true]"
	run -0 "$IBTRACE" events --from "$run" --json
	assert_line --regexp '"event":"completion-slow".*"consumer":"ib_read_bw"'
}

@test "interfaces in one subnet are noted until their ARP settings suit that" {
	local flux='[.findings[] | select(.id == "arp-flux").device]'
	local end
	for end in 1 2; do
		ip link add flux$end up mtu 9000 type veth peer name far$end mtu 9000
		ip link set far$end up
		ip address add 198.51.100.$end/24 dev flux$end
		rdma link add rxe_flux$end type rxe netdev flux$end
	done
	doctor 0 0.1 1
	assert_equal "$(gojq -c "$flux" <<<"$output")" '["rxe_flux1","rxe_flux2"]'
	echo 1 | tee /proc/sys/net/ipv4/conf/flux[12]/arp_ignore
	doctor 0 0.1 1
	assert_equal "$(gojq -c "$flux" <<<"$output")" '[]'
}

@test "an mlx5 port in Init has no subnet manager" {
	connectx load 1
	doctor 0 -d mlx5_0 0.2 1
	connectx set 0 sm_lid=0
	doctor 3 -d mlx5_0 0.2 1
	assert_faults "no-subnet-manager mlx5_0 null"
}
