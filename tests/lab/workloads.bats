#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# Unmodified applications are found, named and attributed with nothing placed in them.

# bats file_tags=once

load helpers

setup_file() {
	rails 1
}

# moved NAME: the payload that processes of that name sent from the a end and the b end received.
moved() {
	total "consumer(\"$1\") | rail(\"rxe0a\").tx_bytes" "consumer(\"$1\") | rail(\"rxe0b\").rx_bytes"
}

listens_on_rdma() {
	[[ $(rdma resource show cm_id) == *LISTEN*"$1"* ]]
}

@test "a two-rank Open MPI job over UCX shows each rank on its rail" {
	local figures
	hostname localhost
	start_ibtrace procs 1
	# shellcheck disable=SC2016
	UCX_UD_VERBS_ETH_DGID_CHECK=n UCX_TLS=rc_verbs,ud_verbs,self timeout 120 mpirun \
		--allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo --mca btl self \
		--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any -np 2 \
		bash -c 'ends=(a b); UCX_NET_DEVICES=rxe0${ends[OMPI_COMM_WORLD_RANK]}:1 exec "$0" 300' \
		"$PROGRAMS/mpi_exchange" 3>&-
	stop_ibtrace
	read -ra figures < <(total '.consumers[] | select(.rank == 0) | rail("rxe0a") | .tx_bytes + .rx_bytes' \
		'.consumers[] | select(.rank == 1) | rail("rxe0b") | .tx_bytes + .rx_bytes')
	echo "# rank 0 ${figures[0]}, rank 1 ${figures[1]} of $((300 * 65536))" >&3
	assert_near "${figures[0]}" $((300 * 65536)) 15
	assert_near "${figures[1]}" $((300 * 65536)) 15
}

# bats test_tags=slow
@test "rping, qperf and fi_pingpong are attributed" {
	local name sent received
	start_ibtrace procs 1
	background "$(scratch)/rping.log" rping -s -a 192.0.2.2 -S 32768 -C 400
	wait_until listens_on_rdma rping
	rping -c -I 192.0.2.1 -a 192.0.2.2 -S 32768 -C 400
	background "$(scratch)/qperf.log" qperf
	wait_until is_listening 19765
	qperf 192.0.2.2 -cm1 -t 2 rc_bw
	background "$(scratch)/fi.log" fi_pingpong -p verbs -e msg -S 32768 -I 400 -d rxe0b
	wait_until is_listening 47592
	fi_pingpong -p verbs -e msg -S 32768 -I 400 -d rxe0a 192.0.2.2
	stop_ibtrace
	# These start and stop at full speed, so what they send before and after a sample is missed.
	for name in rping qperf fi_pingpong; do
		read -r sent received < <(moved $name)
		echo "# $name: $sent sent, $received received" >&3
		((sent > 400 * 32768 / 2 && received > 400 * 32768 / 2))
		[ $name = qperf ] || ((sent < 400 * 32768 * 11 / 10))
	done
}

# on_the_wire: what rail 0 has carried, both ways.
on_the_wire() {
	echo $(($(netdev_counter r0a tx_bytes) + $(netdev_counter r0a rx_bytes)))
}

# assert_ranks_moved BYTES: each of the two, both ways together.
assert_ranks_moved() {
	local rank bytes
	for rank in 0 1; do
		bytes=$(total ".consumers[] | select(.rank == $rank).rails[] | .tx_bytes + .rx_bytes")
		echo "# rank $rank: $bytes of $1" >&3
		assert_near "$bytes" "$1" 15
	done
}

# bats test_tags=slow
@test "Open MPI over libfabric shows each rank" {
	hostname localhost
	start_ibtrace procs 1
	# libfabric sizes its CQ for 256 peers, which is more than Soft-RoCE allows.
	# shellcheck disable=SC2016
	FI_UNIVERSE_SIZE=2 timeout 120 mpirun --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo \
		--mca btl self --mca pml cm --mca mtl ofi --mca mtl_ofi_provider_include verbs -np 2 \
		bash -c 'ends=(a b); FI_VERBS_IFACE=r0${ends[OMPI_COMM_WORLD_RANK]} exec "$0" 300' "$PROGRAMS/mpi_exchange" 3>&-
	stop_ibtrace
	assert_ranks_moved $((300 * 65536))
}

# bats test_tags=slow
@test "MPICH over UCX shows each rank" {
	local before
	hostname localhost
	cd "$BATS_TEST_TMPDIR"
	start_ibtrace procs 1
	before=$(on_the_wire)
	# shellcheck disable=SC2016
	MPIR_CVAR_NOLOCAL=1 UCX_UD_VERBS_ETH_DGID_CHECK=n UCX_TLS=rc_verbs,ud_verbs,self timeout 120 mpiexec.mpich -n 2 \
		bash -c 'ends=(a b); UCX_NET_DEVICES=rxe0${ends[PMI_RANK]}:1 exec NPmpich2 -l 65536 -u 65536 -p 0 -n 50' 3>&-
	stop_ibtrace
	assert_ranks_moved $(($(on_the_wire) - before))
}

# bats test_tags=slow
@test "DAPL's writes are exact" {
	cd "$BATS_TEST_TMPDIR"
	echo 'rail u2.0 nonthreadsafe default libdaplofa.so.2 dapl.2.0 "r0b 0" ""' >dat.conf
	export DAT_OVERRIDE=$PWD/dat.conf
	background server.log dtest -P rail -b 65536 -B 100
	wait_until is_listening 15828 || fail "$(<server.log)"
	REPORTS=report.json
	"$IBTRACE" procs --exact --budget 100 --json -o $REPORTS -- dtest -P rail -h 192.0.2.2 -b 65536 -B 100
	assert_equal "$(last_report 'consumer("dtest") | rail("rxe0b").ops.write | [.count, .bytes]')" '[100,6553600]'
}

@test "a QP whose thread has exited keeps its process, with job, rank, user and any name" {
	local group=/sys/fs/cgroup/slurmstepd.scope/job_81234/step_0 program pid
	program=/run/$'a"b\n\e[2J\xff'
	cp "$PROGRAMS/orphan_qps" "$program"
	mkdir -p $group
	RANK=3 API_TOKEN=hunter2 background "$(scratch)/qps.log" "$program" rxe0a 3
	pid=$!
	echo "$pid" >$group/cgroup.procs
	wait_until grep -q ready "$(scratch)/qps.log"

	run -0 --separate-stderr "$IBTRACE" procs --json --qps --job 81234 0.1 1
	refute_output --partial hunter2
	run gojq -c '.consumers[] | [.pid, .name, .user, .job, .rank, [.rails[] | .device, .qps[].state]]' <<<"$output"
	assert_output "[$pid,"'"a\"b\n\u001b[2J�","root","81234",3,["rxe0a","INIT","INIT","INIT"]]'

	run -0 --separate-stderr "$IBTRACE" procs --json --by job -p "$pid" 0.1 1
	run gojq -c '.consumers[] | [.kind, .name, .rails[0].qp_count]' <<<"$output"
	assert_output '["group","81234",3]'

	run -0 "$IBTRACE" procs -p "$pid" 0.1 1
	assert_output --partial '\x1b[2J\xff'
	refute_output --partial $'\e'
}

@test "after a command, its totals per rail go to standard error" {
	start_server 0 ib_write_bw -s 65536 -n 400
	run -0 --separate-stderr "$IBTRACE" procs --json -- "${CLIENT[@]}"
	assert_output --partial "BW average"
	# shellcheck disable=SC2154
	run gojq -r '.consumers[] | "\(.name) \(.rails[] | "\(.device) \(.tx_bytes)")"' <<<"${stderr_lines[-1]}"
	assert_output --regexp '^ib_write_bw rxe0a [0-9]+$'
	assert_near "${output##* }" $((400 * 65536)) 10
}
