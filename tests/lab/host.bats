#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# doctor's checks of the host, on Soft-RoCE.

# bats file_tags=once

load helpers

setup_file() {
	rails 2
}

teardown() {
	stop_background
	ip link set r1a mtu 9000
	ip link set r1b mtu 9000
}

# doctor [OPTION...]: a report over two seconds of rails 0 and 1, in $REPORTS; its status in $status.
doctor() {
	REPORTS=$BATS_TEST_TMPDIR/doctor.json
	run "$IBTRACE" doctor --json -o "$REPORTS" -d 'rxe[01]?' "$@" 2 1
}

# The host's findings, as "severity id device: message. hint", in $output.
host_findings() {
	output=$(last_report '.findings[] | select(.id | test("^(stack|rdma|memlock|gid|mtu)-")) |
		"\(.severity) \(.id) \(.device): \(.message). \(.hint)"')
	mapfile -t lines <<<"$output"
}

# start_tcp PORT [VARIABLE=VALUE...]: streams over rail 1 from a root that holds only busybox.
start_tcp() {
	local root=$BATS_TEST_TMPDIR/root port=$1
	shift
	if [ ! -d "$root" ]; then
		mkdir -p "$root/dev"
		cp "$(command -v busybox)" "$root/busybox"
		mknod "$root/dev/zero" c 1 5
	fi
	spawn busybox nc -l -p "$port" -e busybox dd of=/dev/null bs=1M
	wait_until is_listening "$port"
	spawn env "$@" chroot "$root" /busybox nc 192.0.2.6 "$port" -e /busybox dd if=/dev/zero bs=1M
}

is_connected() {
	[[ $(rdma res show qp link "$1/1") == *RC*RTS* ]]
}

@test "a healthy set-up gives no warning, and without privilege says what it could not look at" {
	SLURM_NNODES=2 start_pair 0 ibv_rc_pingpong -e -s 65536 -n 100000000
	wait_for_traffic r0a
	doctor -x 'rxe1?'
	assert_equal "$(last_report '[[.findings[] | select(.severity != "info")],
		(port("rxe0a") | .interface_mtu, .gids[1])]')" \
		'[[],9000,{"gid":"::ffff:192.0.2.1","index":1,"interface":"r0a","roce_version":2}]'
	assert_success

	cp "$IBTRACE" /dev/shm/ibtrace
	run setpriv --reuid 65534 --regid 65534 --clear-groups /dev/shm/ibtrace doctor -d 'rxe0?' 0.2 1
	rm /dev/shm/ibtrace
	assert_line --regexp '^  rdma-unused.*takes root$'
	assert_line --regexp '^  gid-mismatch.*root$'
}

@test "a missing provider is named with its package" {
	local providers=(/usr/lib/*/libibverbs)
	# shellcheck disable=SC2016
	run -3 unshare -m sh -c 'mount -t tmpfs none "$1" && exec "$0" doctor --no-bpf -d rxe0a 0.1 1' \
		"$IBTRACE" "${providers[0]}"
	assert_output --regexp 'warning stack-incomplete.*provider for rxe.*ibverbs-providers'
}

@test "a rank that sends over TCP from a root without libibverbs is named, and no other process" {
	local rank
	start_tcp 18001 SLURM_NNODES=1
	start_tcp 18002 SLURM_NNODES=2
	rank=$!
	spawn env SLURM_NNODES=2 sleep 60
	wait_until eval "ss -Htn state established 'dport = :18002' | grep -q ."
	wait_for_traffic r1a 1000000
	doctor --no-bpf
	assert_failure 3
	host_findings
	assert_equal "${#lines[@]}" 1
	assert_output --regexp "^warning rdma-unused .*\(pid $rank\) .* r1a .* its root file system lacks libibverbs.so.1"
}

@test "GID index 0, a 1,500-byte interface and a small memlock limit are each found" {
	local limited=(prlimit --memlock=8388608 setpriv --bounding-set=-ipc_lock) client
	ip link set r1a mtu 1500
	# The server has the same limit, and CAP_IPC_LOCK.
	spawn prlimit --memlock=8388608 ibv_rc_pingpong -d rxe0b -g 0 -p 18003 -e -n 100000000
	wait_until is_listening 18003
	spawn "${limited[@]}" ibv_rc_pingpong -d rxe0a -g 0 -p 18003 -e -n 100000000 127.0.0.1
	client=$!
	wait_until is_connected rxe0a
	doctor
	assert_failure 3
	host_findings
	assert_line --regexp "^warning gid-mismatch rxe0a: .*\(pid $client\) uses GID index 0 .*link-local.*GID_INDEX=1"
	assert_line --regexp '^warning gid-mismatch rxe0b: '
	assert_line --regexp '^warning mtu-low rxe1a: its RDMA MTU is 1024 because r1a has an MTU of 1500'
	assert_line --regexp "^warning memlock-low .*\(pid $client\) may lock only 8192 KiB"
	assert_equal "${#lines[@]}" 4
}
