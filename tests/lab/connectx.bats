#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# The emulated ConnectX itself, without ibtrace: other tests take their truth from it.

load helpers
load mlx5

setup_file() {
	connectx load
}

teardown() {
	reset_adapters
}

teardown_file() {
	nfs-mount -d
	connectx unload
}

# Prints the microseconds that a command takes.
time_of() {
	local started=${EPOCHREALTIME/./}
	"$@"
	echo $((${EPOCHREALTIME/./} - started))
}

@test "connectx: the payload arrives whole, and the totals count it" {
	run_pair ib ibv_rc_pingpong -c -e -s 65536 -n 50
	run ! grep 'invalid data' "$SERVER_LOG" "$CLIENT_LOG"
	run_pair ib ib_atomic_bw -n 50
	assert_equal "$(connectx totals 0 {send,recv,atomic}_{count,bytes})" "50 3276800 50 3276800 50 400"
}

@test "connectx: a port's rate is shared alike by large and small requests" {
	local large small
	rig connect large
	rig connect small depth=2048 sges=1
	connectx set 0 rate=2000000 blackhole=1
	rig post large op=write count=32 size=262144 wait=0
	rig post small op=write count=2048 chain=64 size=4096 wait=0
	large=$(qpn_of large) small=$(qpn_of small)
	connectx set 0 blackhole=0
	wait_for_bytes 0 2000000
	connectx set 0 blackhole=1
	assert_near "$(qp_totals 0 "$large" sq_psn)" "$(qp_totals 0 "$small" sq_psn)" 2
}

@test "connectx: the rate paces a port, and delays overlap at any depth" {
	rig connect paced
	connectx set 0 rate=4000000
	assert_near "$(time_of rig post paced op=write count=128 size=65536)" 2110000 20
	connectx set 0 rate=0 delay_us=500000
	assert_near "$(time_of rig post paced op=write count=4 window=1)" 2000000 20
	assert_near "$(time_of rig post paced op=write count=256 window=64)" 2000000 20
}

@test "connectx: a black hole leaves the port Active and raises the counters of a silent peer" {
	local port=/sys/class/infiniband/mlx5_0/ports/1
	rig connect lost timeout=10
	connectx set 1 blackhole=1
	rig post lost op=write count=3 chain=3
	assert_equal "$(<$port/state)" "4: ACTIVE"
	assert_equal "$(cat $port/hw_counters/{local_ack_timeout_err,req_cqe_error,req_cqe_flush_error} | xargs)" \
		"1 3 2"
}

@test "connectx: ssn, rmsn and last_acked_psn follow the messages, unless they are frozen" {
	local qpn
	rig connect counted
	qpn=$(qpn_of counted)
	rig post counted op=write count=10 size=8192
	rig post counted op=write count=3 from_peer=1
	assert_equal "$(qp_totals 0 "$qpn" sq_psn last_acked_psn ssn rmsn)" "20 19 10 3"
	connectx set 0 freeze=1
	rig post counted op=write count=10 size=8192
	rig post counted op=write count=3 from_peer=1
	assert_equal "$(qp_totals 0 "$qpn" sq_psn last_acked_psn ssn rmsn)" "40 19 10 3"
}

@test "connectx: UCX runs over DC" {
	local before
	before=$(connectx totals 0 write_bytes)
	UCX_TLS=dc_x start_ucx_pair -t ucp_put_bw -s 65536 -n 100 -w 0
	finish_pair
	assert [ $(($(connectx totals 0 write_bytes) - before)) -ge 6553600 ]
	run -0 connectx commands 1
	assert_line --partial CREATE_DCT
}

# bats test_tags=slow
@test "connectx: NFS and libfabric connect through rdma_cm" {
	local before
	nfs-mount ib
	head -c 1M /dev/urandom >/run/nfs-export/file
	before=$(connectx totals 1 write_bytes)
	cmp /run/nfs-export/file /run/nfs/file
	assert [ $(($(connectx totals 1 write_bytes) - before)) -ge 1000000 ]

	before=$(connectx totals 0 send_bytes)
	background "$BATS_TEST_TMPDIR/server" fi_pingpong -p verbs -d mlx5_1 -e msg -I 10 -S 4096 -c
	wait_until is_listening 47592
	fi_pingpong -p verbs -d mlx5_0 -e msg -I 10 -S 4096 -c 127.0.0.1
	assert [ $(($(connectx totals 0 send_bytes) - before)) -ge 40960 ]
}

@test "connectx: nothing was asked for that is not emulated" {
	run -0 dmesg
	refute_output --partial 'connectx: command'
	refute_output --regexp 'connectx: (register|WQE|an access)'
}
