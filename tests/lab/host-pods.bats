#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# Exclusive namespace mode. Soft-RoCE cannot change namespaces, so the emulated ConnectX does.

load helpers

POD=0b1c2d3e-4f50-6172-8394-a5b6c7d8e9f0
CGROUP=/sys/fs/cgroup/kubepods/pod$POD

# The kernel changes the mode only while there is no other namespace, and frees those lazily.
set_mode() {
	wait_until rdma system set netns "$1"
}

setup() {
	modprobe rdma_ucm
	connectx load
	set_mode exclusive
	ip netns add cni-1
	mkdir -p "$CGROUP"
	spawn ip netns exec cni-1 sleep 600
	POD_PID=$!
	echo "$POD_PID" >"$CGROUP/cgroup.procs"
	rdma dev set mlx5_0 netns cni-1
}

teardown() {
	stop_background
	[ ! -e /run/netns/cni-1 ] || ip netns delete cni-1
	rmdir "$CGROUP" "${CGROUP%/*}"
	set_mode shared
	connectx unload
}

@test "a pod's device is shown with its pod and its traffic, and returns when the pod ends" {
	local sent view
	[ ! -e /sys/class/infiniband/mlx5_0 ]
	rig connect writer
	start_ibtrace procs -d mlx5_0 0.3
	rig post writer op=write count=100 size=65536
	wait_for_reports 2
	sent=$(connectx totals 0 tx_bytes)
	assert_equal "$(reports '[total(port("mlx5_0").window.tx_bytes),
		total(consumer("writer") | rail("mlx5_0").tx_bytes), ([.[].adapters[].pod] | unique[])]')" \
		"[$sent,6553600,\"$POD\"]"

	for view in ports procs compare doctor; do
		run -0 "$IBTRACE" "$view" --no-bpf -d mlx5_0 0.1 1
		assert_output --partial "${POD:0:8}"
		refute_output --partial stack-incomplete
	done

	# ibtrace still runs, and must not keep the namespace alive.
	kill "$POD_PID"
	ip netns delete cni-1
	wait_until -t 20 test -e /sys/class/infiniband/mlx5_0
	stop_ibtrace
}
