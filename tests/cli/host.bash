# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# Generates the PCI side of a sysfs tree. The files are those of drivers/pci/pci-sysfs.c.

# pci_function PATH CLASS VENDOR DRIVER NUMA_NODE: PATH is under devices/; the link is Gen5 x16.
pci_function() {
	local dir=$SYSFS/devices/$1
	mkdir -p "$dir"
	echo "$2" >"$dir/class"
	echo "$3" >"$dir/vendor"
	echo "$5" >"$dir/numa_node"
	echo '32.0 GT/s PCIe' >"$dir/max_link_speed"
	echo '32.0 GT/s PCIe' >"$dir/current_link_speed"
	echo 16 >"$dir/max_link_width"
	echo 16 >"$dir/current_link_width"
	ln -s "$SYSFS/bus/pci/drivers/$4" "$dir/driver"
	ln -s "../../../devices/$1" "$SYSFS/bus/pci/devices/${1##*/}"
}

# set_pci ADDRESS FILE TEXT
set_pci() {
	echo "$3" >"$SYSFS/bus/pci/devices/$1/$2"
}

# set_acs ADDRESS CONTROL: a config space with AER at 0x100, and ACS at 0x140 with this control byte.
set_acs() {
	printf '%256s\x01\x00\x01\x14%60s\x0d\x00\x01\x00\x5f\x00%b\x00' '' '' "\\x$2" \
		>"$SYSFS/bus/pci/devices/$1/config"
}

# Rail N: a root port with ACS on, and a switch with mlx5_N at 0000:N3:00.0 behind 0000:N2:00.0 and
# a GPU at 0000:N4:00.0 behind 0000:N2:01.0. Its upstream port is 0000:N1:00.0.
add_gpu_rail() {
	local n=$1 node=$(($1 / 4)) bridge
	local root=pci0000:${n}0/0000:${n}0:01.0
	local switch=$root/0000:${n}1:00.0
	local adapter=$switch/0000:${n}2:00.0/0000:${n}3:00.0
	for bridge in "$root" "$switch" "$switch/0000:${n}2:00.0" "$switch/0000:${n}2:01.0"; do
		pci_function "$bridge" 0x060400 0x1000 pcieport "$node"
		set_acs "${bridge##*/}" 00
	done
	set_acs "${root##*/}" 1d
	pci_function "$adapter" 0x020700 0x15b3 mlx5_core "$node"
	pci_function "$switch/0000:${n}2:01.0/0000:${n}4:00.0" 0x030200 0x10de nvidia "$node"
	# An idle GPU slows its link.
	set_pci "0000:${n}4:00.0" current_link_speed '2.5 GT/s PCIe'
	set_pci "0000:${n}2:01.0" current_link_speed '2.5 GT/s PCIe'
	add_adapter "mlx5_$n"
	ln -sfn "../../../devices/$adapter" "$SYSFS/class/infiniband/mlx5_$n/device"
	ln -s "$SYSFS/kernel/iommu_groups/1" "$SYSFS/devices/$adapter/iommu_group"
}

# A healthy node of eight GPUs and eight adapters on two sockets.
add_gpu_node() {
	local rail
	mkdir -p "$SYSFS"/{bus/pci/devices,kernel/iommu_groups/1,class/dmi/id} \
		"$SYSFS"/module/{ib_core,ib_uverbs,rdma_ucm,mlx5_core,mlx5_ib,nvidia,nvidia_peermem}
	echo identity >"$SYSFS/kernel/iommu_groups/1/type"
	echo POE >"$SYSFS/module/nvidia/taint"
	echo Supermicro >"$SYSFS/class/dmi/id/sys_vendor"
	for rail in {0..7}; do
		add_gpu_rail "$rail"
	done
	# The board's management display is no GPU.
	pci_function pci0000:00/0000:00:1c.0 0x030000 0x1a03 ast 0
}

# make_roce DEVICE INTERFACE MTU ADDRESS: the GID table that mlx5 has with one IPv4 address.
make_roce() {
	local index gid
	locate_port "$1"
	mkdir -p "$PORT_DIR"/gid_attrs/{types,ndevs} "$SYSFS/class/net/$2"
	echo Ethernet >"$PORT_DIR/link_layer"
	echo "$3" >"$SYSFS/class/net/$2/mtu"
	for index in 0 1 2 3; do
		gid=fe80:0000:0000:0000:a288:c2ff:fe00:0001
		((index < 2)) || gid=0000:0000:0000:0000:0000:ffff:$4
		echo "$gid" >"$PORT_DIR/gids/$index"
		echo "$2" >"$PORT_DIR/gid_attrs/ndevs/$index"
		echo 'IB/RoCE v1' >"$PORT_DIR/gid_attrs/types/$index"
		((index % 2 == 0)) || echo 'RoCE v2' >"$PORT_DIR/gid_attrs/types/$index"
	done
	echo 0000:0000:0000:0000:0000:0000:0000:0000 >"$PORT_DIR/gids/4"
}

# assert_findings STATUS [FINDING...]: each is "severity id device". Leaves the report in $output.
# shellcheck disable=SC2153 # a test may set OPTIONS
assert_findings() {
	run "-$1" ibtrace doctor --json "${OPTIONS[@]}" 0.05 1
	assert_told "${@:2}"
}

# doctor_around COMMAND...: two reports, with COMMAND after the first. Leaves the last in $output.
doctor_around() {
	start_ibtrace doctor --sysfs "$SYSFS" 0.2
	"$@"
	wait_for_reports 2
	kill -INT "$IBTRACE_PID"
	finish "$IBTRACE_PID" || true
	run tail -1 "$REPORTS"
}

assert_told() {
	assert_equal "$(json '.findings[] | "\(.severity) \(.id) \(.device)"')" "$(printf '%s\n' "$@")"
}
