#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# Current hardware as sysfs shows it, and parts of it that are gone. Each fault follows its healthy twin.

# shellcheck disable=SC2034 # assert_findings reads OPTIONS

load helpers
load host

setup() {
	new_sysfs
	mkdir -p "$SYSFS"/bus/pci/{devices,drivers} "$SYSFS"/module/{ib_core,ib_uverbs,rdma_ucm,nvidia_peermem}
}

# add_card NAME BUS [FUNCTION]: at 0000:BUS:00.FUNCTION, under a root port of its own.
add_card() {
	local root=pci0000:00/0000:00:$2.0
	[ -d "$SYSFS/devices/$root" ] || pci_function "$root" 0x060400 0x8086 pcieport 0
	pci_function "$root/0000:$2:00.${3:-0}" 0x020000 0x15b3 mlx5_core 0
	attach "$1" "$root/0000:$2:00.${3:-0}"
}

# attach NAME PATH [PORTS]: a device of that PCI function.
attach() {
	add_adapter "$1" "${3:-1}"
	ln -sfn "../../../devices/$2" "$SYSFS/class/infiniband/$1/device"
	mkdir -p "$SYSFS/devices/$2/infiniband/$1"
}

@test "an adapter that goes away is critical, and an event" {
	add_adapters 3
	spawn "$IBTRACE" events --sysfs "$SYSFS" --json 0.1 >"$BATS_TEST_TMPDIR/events"
	doctor_around true
	assert_told
	doctor_around rm -r "$SYSFS/class/infiniband/mlx5_1"
	assert_told 'critical device-lost mlx5_1'
	wait_until grep -q '"event":"device","device":"mlx5_1".*"what":"removed"' "$BATS_TEST_TMPDIR/events"
}

@test "a port whose reads block warns" {
	add_adapters 2
	rm "$(port_dir mlx5_1)/counters/port_xmit_data"
	mkfifo "$(port_dir mlx5_1)/counters/port_xmit_data"
	assert_findings 3 'warning port-unreadable mlx5_1'
}

@test "a function without its device, and one that is gone from its card, warn" {
	local n
	for n in 0 1 2 3; do
		add_card mlx5_$n 0$((n / 2 + 1)) $((n % 2))
		make_roce mlx5_$n eth$n 9000 0a00:0${n}01
	done
	assert_findings 0
	rm -r "$SYSFS"/{class/infiniband/mlx5_3,bus/pci/devices/0000:02:00.1/infiniband}
	assert_findings 3 'warning stack-incomplete null'
	rm -r "$SYSFS"/{devices/pci0000:00/0000:00:02.0,bus/pci/devices}/0000:02:00.1
	assert_findings 3 'warning stack-incomplete mlx5_2'
}

@test "a device without its uverbs entry warns" {
	local n
	add_adapters 2
	for n in 0 1; do
		mkdir -p "$SYSFS/class/infiniband_verbs/uverbs$n"
		echo mlx5_$n >"$SYSFS/class/infiniband_verbs/uverbs$n/ibdev"
	done
	echo 6 >"$SYSFS/class/infiniband_verbs/abi_version"
	assert_findings 0
	rm -r "$SYSFS/class/infiniband_verbs/uverbs1"
	assert_findings 3 'warning stack-incomplete mlx5_1'
}

@test "older firmware and a zero GUID are remarks" {
	add_adapters 3
	echo 28.36.1010 >"$SYSFS/class/infiniband/mlx5_1/fw_ver"
	echo 0000:0000:0000:0000 >"$SYSFS/class/infiniband/mlx5_2/node_guid"
	assert_findings 0 'info rails-unlike mlx5_1' 'info address-missing mlx5_2'
}

total_sent() {
	json '[.adapters[].ports[].counters.tx_bytes] | add'
}

@test "XDR planes are no rails and repeat no traffic, but are compared with each other" {
	local plane
	add_card mlx5_0 01
	attach smi0 pci0000:00/0000:00:01.0/0000:01:00.0 4
	set_traffic mlx5_0 4000 0
	for plane in 1 2 3 4; do
		rm -r "$(port_dir smi0/$plane)/hw_counters"
		set_port smi0/$plane rate '200 Gb/sec (1X XDR)'
		set_traffic smi0/$plane 1000 0
	done
	assert_findings 0
	assert_equal "$(total_sent)" 4000
	set_port smi0/3 rate '100 Gb/sec (1X NDR)'
	assert_findings 3 'warning link-degraded smi0'
	OPTIONS=(--expect 2 -x smi0/3)
	assert_findings 3 'warning link-degraded null'
}

@test "a switchdev device counts once, and only its uplinks are judged" {
	local number
	add_adapter mlx5_0 6
	for number in 1 2 3 4 5 6; do
		set_traffic mlx5_0/$number 8000000000 0
		set_port mlx5_0/$number link_layer Ethernet
		((number % 3 == 0)) || unplug mlx5_0/$number
	done
	for number in 3 6; do
		make_roce mlx5_0/$number eth$number 9000 0a00:0${number}01
		echo p$((number / 3 - 1)) >"$SYSFS/class/net/eth$number/phys_port_name"
	done
	assert_findings 0
	assert_equal "$(total_sent) $(json '[.adapters[0].ports[].port_number]')" '8000000000 [3,6]'
	OPTIONS=(--rails 'mlx5_*')
	unplug mlx5_0/6
	assert_findings 3 'warning link-down mlx5_0'
}

refuse_error_counters() {
	local name
	for name in symbol_error link_downed; do
		rm "$(port_dir "$1")/counters/$name"
		mkdir "$(port_dir "$1")/counters/$name"
	done
}

@test "a function whose error counters fail manages switches, unless it is like the rails" {
	add_adapters 4
	refuse_error_counters mlx5_3
	set_port mlx5_3 rate '100 Gb/sec (2X HDR)'
	assert_findings 0
	assert_equal "$(json '.adapters[3].ports[0].role')" management
	refuse_error_counters mlx5_2
	assert_findings 3 'warning port-unreadable mlx5_2'
}

@test "a driver's own byte counters stand in for counters/ that are missing or fail" {
	add_adapter ionic_0
	add_adapter bnxt_re0
	rm -r "$(port_dir ionic_0)/counters" "$(port_dir bnxt_re0)/counters/port_xmit_data"
	mkdir "$(port_dir bnxt_re0)/counters/port_xmit_data"
	set_port ionic_0 hw_counters/tx_rdma_ucast_bytes 700 hw_counters/tx_rdma_mcast_bytes 7
	set_port bnxt_re0 hw_counters/tx_bytes 505
	run -0 ibtrace --json 0.05 1
	assert_equal "$(json '[.adapters[].ports[0].counters.tx_bytes]')" '[505,707]'
}

@test "one bad read of a counter is no traffic" {
	local truth=250000000000000
	add_adapters 2
	set_counter mlx5_0 port_xmit_data $truth
	set_counter mlx5_1 port_xmit_data $truth
	start_ibtrace ports --sysfs "$SYSFS" 0.1
	set_counter mlx5_0 port_xmit_data 0
	set_counter mlx5_1 port_xmit_data $((0x0deadbeefdeadbee))
	wait_for_reports 2
	set_counter mlx5_0 port_xmit_data $truth
	set_counter mlx5_1 port_xmit_data $((truth + 1000))
	wait_for_reports 2
	set_counter mlx5_0 port_xmit_data $((truth + 25))
	stop_ibtrace
	assert_equal "$(total 'port("mlx5_0").window.tx_bytes' 'port("mlx5_1").window.tx_bytes')" '100 0'
}

set_corrected() {
	printf 'RxErr %s\nBadTLP 0\nTOTAL_ERR_COR %s\n' "$2" "$2" >"$SYSFS/bus/pci/devices/$1/aer_dev_correctable"
}

@test "PCIe errors above an adapter warn when they rise" {
	add_card mlx5_0 01
	add_card mlx5_1 02
	set_corrected 0000:00:02.0 3
	doctor_around set_corrected 0000:00:02.0 4
	assert_told
	doctor_around set_corrected 0000:00:02.0 9000
	assert_told 'warning pcie-errors mlx5_1'
	assert_findings 0 'info pcie-errors mlx5_1'
}

@test "a slot that two busy ports fill is a remark" {
	add_card mlx5_0 01
	add_card mlx5_1 01 1
	drive mlx5_0=14000000000 mlx5_1=14000000000
	run -0 ibtrace doctor --json 0.5 1
	assert_told
	stop_background
	drive mlx5_0=27000000000 mlx5_1=27000000000
	run -0 ibtrace doctor --json 1 1
	assert_told 'info pcie-bottleneck mlx5_0'
}

@test "an IOMMU that translates is a remark on a node with GPUs" {
	mkdir -p "$SYSFS/kernel/iommu_groups/1"
	echo DMA-FQ >"$SYSFS/kernel/iommu_groups/1/type"
	add_gpu_rail 0
	assert_findings 0 'info iommu-translating null'
	set_pci 0000:04:00.0 vendor 0x1a03
	assert_findings 0
}

# A ConnectX-8 on Grace: its Data Direct function shares a switch with the GPU, in another domain.
add_grace_rail() {
	local root=pci0009:00/0009:00:00.0 bridge address
	local switch=$root/0009:01:00.0
	add_card mlx5_0 03
	set_port mlx5_0 rate '800 Gb/sec (4X XDR)'
	for bridge in "$root" "$switch" "$switch"/0009:02:0{0,1}.0; do pci_function "$bridge" 0x060400 0x10de pcieport 0; done
	pci_function "$switch/0009:02:00.0/0009:03:00.0" 0x080100 0x15b3 mlx5_ib 0
	pci_function "$switch/0009:02:01.0/0009:06:00.0" 0x030200 0x10de nvidia 0
	set_pci 0009:03:00.0 device 0x2100
	set_acs 0009:00:00.0 1c && set_acs 0009:01:00.0 00 && set_acs 0009:02:00.0 19 && set_acs 0009:02:01.0 15
	for address in 0000:03:00.0 0009:03:00.0; do set_pci $address vpd "V3 $(printf %032d 7)"; done
}

@test "Data Direct needs no wide slot, and its ACS partly on" {
	add_grace_rail
	assert_findings 0
	assert_equal "$(json '.adapters[0].pci.nearest_gpus')" '["0009:06:00.0"]'
	set_acs 0009:02:00.0 1d
	assert_findings 3 'warning gpudirect-blocked mlx5_0'
	assert_output --partial rdma_topo
	set_acs 0009:02:00.0 00
	assert_findings 3 'warning gpudirect-blocked mlx5_0'
}
