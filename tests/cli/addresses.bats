#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# GIDs, partition keys, and the Ethernet interfaces under RoCE ports. Each fault follows its healthy twin.

# shellcheck disable=SC2034 # assert_findings reads OPTIONS

load helpers
load host

NO_GID=0000:0000:0000:0000:0000:0000:0000:0000

roce_rails() {
	local n
	add_adapters "$1"
	for ((n = 0; n < $1; n++)); do make_roce "mlx5_$n" "eth$n" 9000 "0a00:0${n}01"; done
}

# move_gid DEVICE FROM [TO]: leaves a hole.
move_gid() {
	local folder
	locate_port "$1"
	for folder in ${3:+gids gid_attrs/types gid_attrs/ndevs}; do cp "$PORT_DIR/$folder/$2" "$PORT_DIR/$folder/$3"; done
	echo $NO_GID >"$PORT_DIR/gids/$2"
	rm "$PORT_DIR"/gid_attrs/{types,ndevs}/"$2"
}

@test "a rail without an IP address warns beside peers that have one, of either family" {
	roce_rails 3
	set_port mlx5_0 gids/2 fd00:0000:0000:0000:0000:0000:0000:0001 gids/3 fd00:0000:0000:0000:0000:0000:0000:0001
	assert_findings 0
	assert_equal "$(json '[.adapters[].ports[0].framing]')" '["RoCE v2 IPv6","RoCE v2 IPv4","RoCE v2 IPv4"]'
	move_gid mlx5_2 2 && move_gid mlx5_2 3
	assert_findings 3 'warning address-missing mlx5_2'
}

@test "a pod may lack GIDs on most devices, but not on all" {
	local n index
	roce_rails 3
	for n in 0 1; do for index in 0 1 2 3; do move_gid mlx5_$n $index; done; done
	assert_findings 0
	for index in 0 1 2 3; do move_gid mlx5_2 $index; done
	assert_findings 3 'warning address-missing mlx5_'{0,1,2}
}

@test "a GID that has moved is a remark, and a table that starts high is read" {
	local index
	roce_rails 3
	move_gid mlx5_1 3 4
	assert_findings 0 'info gid-index mlx5_1'
	assert_output --partial 'at index 4, and at 3 on 2 of 3 rails'
	for index in {4..59}; do set_port mlx5_0 "gids/$index" $NO_GID; done
	for index in 0 1 2 3; do move_gid mlx5_0 $index $((60 + index)); done
	OPTIONS=(-d mlx5_0)
	assert_findings 0 'info gid-index mlx5_0'
	assert_equal "$(json '.adapters[0].ports[0] | [.interface, .mtu, .gids[-1].index]')" '["eth0",4096,63]'
}

@test "two rails with one IP address warn" {
	roce_rails 2
	make_roce mlx5_1 eth1 9000 0a00:0001
	assert_findings 3 'warning address-duplicate mlx5_1'
}

# set_pkeys FIRST SECOND NUMBER...
set_pkeys() {
	local n
	for n in "${@:3}"; do
		mkdir -p "$(port_dir "mlx5_$n")/pkeys"
		set_port "mlx5_$n" pkeys/0 "$1" pkeys/1 "$2" pkeys/2 0x0000
	done
}

@test "a rail outside its peers' partition warns, and a limited first key is a remark" {
	add_adapters 3
	set_pkeys 0x8003 0x7fff 0 1 2
	assert_findings 0
	assert_equal "$(json '.adapters[0].ports[0].pkeys')" '8003 7fff'
	set_pkeys 0x7fff 0x0000 2
	assert_findings 3 'warning pkey-mismatch mlx5_2'
	set_pkeys 0x7fff 0x8003 0 1 2
	assert_findings 0 'info pkey-mismatch mlx5_'{0,1,2}
}

@test "CRC errors and carrier changes of a RoCE port's interface count when they rise" {
	roce_rails 1
	local interface=$SYSFS/class/net/eth0
	mkdir "$interface/statistics"
	echo 912 >"$interface/statistics/rx_crc_errors"
	echo 2 >"$interface/carrier_changes"
	assert_findings 0
	doctor_around write_in_place "$interface/statistics/rx_crc_errors" 2000
	assert_told 'warning errors-rising mlx5_0'
	doctor_around write_in_place "$interface/carrier_changes" 4
	assert_told 'warning link-flapping mlx5_0'
}

# set_member NAME STATUS STATE BYTES
set_member() {
	mkdir -p "$SYSFS/class/net/$1"/{bonding_slave,statistics}
	write_in_place "$SYSFS/class/net/$1/bonding_slave/mii_status" "$2"
	write_in_place "$SYSFS/class/net/$1/bonding_slave/state" "$3"
	write_in_place "$SYSFS/class/net/$1/statistics/tx_bytes" "$4"
}

add_bond() {
	add_adapter mlx5_bond_0
	make_roce mlx5_bond_0 bond0 9000 0a00:0001
	mkdir "$SYSFS/class/net/bond0/bonding"
	echo 'eth0 eth1' >"$SYSFS/class/net/bond0/bonding/slaves"
	echo "$1" >"$SYSFS/class/net/bond0/bonding/mode"
	set_member eth0 up active 0
	set_member eth1 up active 0
}

@test "a bond's member that is down, or outside the aggregate, warns; a standby does not" {
	add_bond '802.3ad 4'
	assert_findings 0
	set_member eth1 down backup 0
	assert_findings 3 'warning bond-degraded mlx5_bond_0'
	assert_output --partial 'member eth1 is down'
	set_member eth1 up backup 0
	assert_findings 3 'warning bond-degraded mlx5_bond_0'
	echo 'active-backup 1' >"$SYSFS/class/net/bond0/bonding/mode"
	assert_findings 0
}

send_through_members() {
	set_member eth0 up active "$1"
	set_member eth1 up active "$2"
}

@test "each member's traffic is shown, an uneven split is a remark, and unknown is not zero" {
	add_bond '802.3ad 4'
	doctor_around send_through_members 9000000000 8000000000
	assert_told
	assert_near "$(json '.adapters[0].ports[0].bond_members | 900 * .[1].tx_bytes_per_second / .[0].tx_bytes_per_second | round')" 800 2
	doctor_around send_through_members 19000000000 8100000000
	assert_told 'info bond-degraded mlx5_bond_0'
	drive mlx5_bond_0=20000000000:0
	run -0 ibtrace --json 0.3 1
	assert_equal "$(json '.adapters[0].ports[0].bond_members | map(.tx_bytes_per_second)')" '[null,null]'
}
