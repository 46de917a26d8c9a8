#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# doctor's checks of the host, on generated trees of an eight-GPU node.

# shellcheck disable=SC2034 # assert_findings reads OPTIONS

load helpers
load host

# Links into the first tree stay valid, and no test changes what they lead to.
setup_file() {
	new_sysfs "$BATS_FILE_TMPDIR/healthy"
	add_gpu_node
}

setup() {
	cp -a "$BATS_FILE_TMPDIR/healthy" "$BATS_TEST_TMPDIR/sys"
	new_sysfs
}

@test "a healthy node is quiet, and its report has the topology" {
	assert_findings 0
	assert_equal "$(json '.adapters[5].pci | [.address, .link, .numa_node, .iommu, .nearest_gpus, .gpu_distance]')" \
		'["0000:53:00.0","32 GT/s x16",1,"identity",["0000:54:00.0"],"switch"]'
	assert_equal "$(json '.host | [(.gpus | length), .virtual_machine, .gpu_peer_memory]')" '[8,false,true]'
}

@test "the text has each adapter's place, interface and GID table" {
	make_roce mlx5_5 eth5 9000 c000:0205
	run -0 ibtrace doctor -d mlx5_5 0.05 1
	assert_line --regexp '^ +PCI address: +0000:53:00.0$'
	assert_line --regexp '^ +PCIe link: +32 GT/s x16$'
	assert_line --regexp '^ +NUMA node: +1$'
	assert_line --regexp '^ +Nearest GPUs: +0000:54:00.0 \(same PCIe switch\)$'
	assert_line --regexp '^ +Interface: +eth5, MTU 9000$'
	assert_line --regexp '^ +GID 3: +::ffff:192.0.2.5 \(RoCE v2 IPv4, eth5\)$'
	refute_output --partial 'GID 4'
	assert_line --regexp 'rdma-unused.*: a copied tree'
}

@test "a card that trained at half its width is degraded, unless it is a virtual function" {
	set_pci 0000:23:00.0 current_link_width 8
	set_pci 0000:22:00.0 current_link_width 8
	assert_findings 3 'warning pcie-degraded mlx5_2'
	assert_output --partial '32 GT/s x8 instead of 32 GT/s x16'
	set_pci 0000:23:00.0 device 0x101e
	assert_findings 0
}

@test "a slow link above the switch is found" {
	set_pci 0000:60:01.0 current_link_speed '8.0 GT/s PCIe'
	set_pci 0000:61:00.0 current_link_speed '8.0 GT/s PCIe'
	assert_findings 3 'warning pcie-degraded mlx5_6'
	assert_output --partial 'bridge 0000:61:00.0 runs at 8 GT/s x16'
}

@test "a link that reports nothing gives no finding" {
	set_pci 0000:23:00.0 current_link_speed Unknown
	set_pci 0000:23:00.0 current_link_width 0
	assert_findings 0
	assert_equal "$(json '.adapters[2].pci.link')" null
}

@test "ACS between a GPU and its adapter warns, and is info in a virtual machine" {
	set_acs 0000:32:01.0 1d
	assert_findings 3 'warning gpudirect-blocked mlx5_3'
	assert_output --regexp 'bridge 0000:32:01.0 .* GPU 0000:34:00.0 .* passthrough mode'
	echo QEMU >"$SYSFS/class/dmi/id/sys_vendor"
	assert_findings 0 'info gpudirect-blocked mlx5_3'
}

@test "config space that was read without privilege is said to be unchecked" {
	set_acs 0000:32:01.0 1d
	truncate -s 64 "$SYSFS/bus/pci/devices/0000:32:01.0/config"
	assert_findings 0
	assert_regex "$(json '.host.unchecked[] | select(.id == "gpudirect-blocked").reason')" 'ACS.*root'
}

@test "the proprietary GPU driver needs peer memory, and the open one does not" {
	rmdir "$SYSFS/module/nvidia_peermem"
	assert_findings 3 'warning gpudirect-blocked null'
	echo OE >"$SYSFS/module/nvidia/taint"
	assert_findings 0
}

@test "an adapter without an RDMA device is named, unless a guest or a pod has it" {
	local adapter=$SYSFS/bus/pci/devices/0000:73:00.0
	rm -r "$SYSFS/class/infiniband/mlx5_7"
	assert_findings 3 'warning stack-incomplete null'
	assert_output --partial 'the adapter at 0000:73:00.0 has no RDMA device'

	mkdir "$adapter/infiniband" "$SYSFS/module/ib_core/parameters"
	echo N >"$SYSFS/module/ib_core/parameters/netns_mode"
	assert_findings 0
	assert_output --partial 'devices in other network namespaces are not shown'

	rmdir "$adapter/infiniband"
	ln -sfn ../vfio-pci "$adapter/driver"
	assert_findings 0
}

@test "the second member of a bond needs no device of its own" {
	pci_function pci0000:00/0000:00:01.0/0000:01:00.0/0000:02:00.0/0000:03:00.1 \
		0x020000 0x15b3 mlx5_core 0
	assert_findings 0
	pci_function pci0000:00/0000:00:02.0 0x020000 0x15b3 mlx5_core 0
	assert_findings 3 'warning stack-incomplete null'
}

@test "an excluded adapter is neither missing nor read" {
	set_pci 0000:23:00.0 current_link_width 8
	run -0 strace -f -y -e trace=openat -o "$BATS_TEST_TMPDIR/opened" \
		"$ROOT/build/ibtrace" doctor --sysfs "$SYSFS" --json -x mlx5_2 0.05 1
	assert_equal "$(json .findings)" '[]'
	grep -q mlx5_3 "$BATS_TEST_TMPDIR/opened"
	run -1 grep mlx5_2 "$BATS_TEST_TMPDIR/opened"
}

@test "missing modules are named" {
	rmdir "$SYSFS/module/rdma_ucm"
	assert_findings 0 'info stack-incomplete null'
	assert_output --partial 'modprobe rdma_ucm'
	rmdir "$SYSFS/module/ib_uverbs"
	assert_findings 3 'warning stack-incomplete null'
	assert_output --partial 'modprobe ib_uverbs'
}

@test "with no RDMA device, one line names the module or says that there is no adapter" {
	rm -r "$SYSFS/class/infiniband" "$SYSFS/module/mlx5_ib"
	run -1 ibtrace ports
	assert_equal "${#lines[@]}" 1
	assert_output --partial 'the module mlx5_ib is not loaded'
	run -3 ibtrace doctor --json 0.05 1
	assert_output --partial 'modprobe mlx5_ib'

	rm "$SYSFS"/bus/pci/devices/0000:?3:00.0
	run -1 ibtrace ports
	assert_output --partial 'no RDMA adapter on its PCI bus'
}

@test "a RoCE port with a small MTU beside jumbo peers is low" {
	make_roce mlx5_0 eth0 1500 c000:0201
	make_roce mlx5_1 eth1 1500 c000:0202
	OPTIONS=(-d 'mlx5_[01]')
	assert_findings 0 'info mtu-low mlx5_0' 'info mtu-low mlx5_1'
	echo 9000 >"$SYSFS/class/net/eth1/mtu"
	assert_findings 3 'warning mtu-low mlx5_0'
	assert_equal "$(json '[.adapters[].ports[0].gid_layout] | unique[]')" \
		'0: RoCE v1 link-local, 1: RoCE v2 link-local, 2: RoCE v1 IPv4, 3: RoCE v2 IPv4'
}

@test "IPoIB's datagram mode is noted only where connected mode is available" {
	local interface=$SYSFS/class/net/ib0 guid=fe:80:00:00:00:00:00:00:a0:88:c2:03:00:01:00:00
	mkdir -p "$SYSFS/class/infiniband/mlx5_0/device/net/ib0" "$SYSFS/class/net"
	ln -s ../infiniband/mlx5_0/device/net/ib0 "$interface"
	echo 32 >"$interface/type"
	echo 0 >"$interface/dev_port"
	echo 2044 >"$interface/mtu"
	echo datagram >"$interface/mode"
	echo "00:00:10:49:$guid" >"$interface/address"
	assert_findings 0
	echo "80:00:10:49:$guid" >"$interface/address"
	assert_findings 0 'info ipoib-mode mlx5_0'
}

@test "a replay gives the findings and facts of the live run" {
	local filter='[(.findings | map(del(.since))), .host, [.adapters[] | .pci, .ports[].gids]]' live
	set_acs 0000:32:01.0 1d
	set_pci 0000:23:00.0 current_link_width 8
	make_roce mlx5_0 eth0 1500 c000:0201
	make_roce mlx5_1 eth1 9000 c000:0202
	assert_findings 3 'warning mtu-low mlx5_0' 'warning pcie-degraded mlx5_2' \
		'warning gpudirect-blocked mlx5_3' 'info rails-unlike mlx5_0' 'info rails-unlike mlx5_1'
	live=$(json "$filter")
	ibtrace record -o "$BATS_TEST_TMPDIR/run" 0.05 2
	run -3 "$IBTRACE" doctor --json --from "$BATS_TEST_TMPDIR/run"
	assert_equal "$(json "$filter")" "$live"
}

@test "fleet sees a node whose PCIe link or GID layout differs" {
	local node
	make_roce mlx5_0 eth0 9000 c000:0201
	for node in 1 2 3 4; do
		if ((node == 4)); then
			set_pci 0000:23:00.0 current_link_width 8
			mv "$PORT_DIR"/gids/{3,5}
			cp "$PORT_DIR"/gid_attrs/types/{3,5}
		fi
		ibtrace ports --json 0.05 1 | jq -c ".hostname = \"gpu-$node\""
	done >"$BATS_TEST_TMPDIR/reports"
	run "$IBTRACE" fleet --json "$BATS_TEST_TMPDIR/reports"
	run json '.findings[] | select(.id == "config-drift") | "\(.hostname) \(.message)"'
	assert_line --regexp '^gpu-4 .*PCIe'
	assert_line --regexp '^gpu-4 .*GID'
}
