#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0

load helpers

GB=1000000000
FAULTS='[.findings[] | select(.severity != "info") | "\(.id) \(.device)"] | join(", ")'

starve_third_rail() {
	add_adapters 3
	drive mlx5_0=14100000000 mlx5_1=13900000000 mlx5_2=200000000
}

# busy FIRST LAST: drives those adapters at 14 GB/s.
busy() {
	local index rates=()
	for ((index = $1; index <= $2; index++)); do
		rates+=("mlx5_$index=$((14 * GB))")
	done
	drive "${rates[@]}"
}

assert_healthy() {
	run -0 --separate-stderr ibtrace doctor --json 2 1
	assert_equal "$(json "$FAULTS")" ""
}

@test "14.1, 13.9 and 0.2 GB/s give rail-idle on the third and exit 3, after ten seconds" {
	starve_third_rail
	run -3 --separate-stderr ibtrace doctor --json
	assert_equal "$(json "$FAULTS")" "rail-idle mlx5_2"
	assert_near "$(json '.seconds * 1000')" 10000 10
}

@test "13.7, 11.5 and 13.0 GB/s exit 0" {
	add_adapters 3
	drive mlx5_0=13700000000 mlx5_1=11500000000 mlx5_2=13000000000
	assert_healthy
}

@test "the text has ibstat's facts, then the finding with its next step" {
	starve_third_rail
	run -3 --separate-stderr ibtrace doctor 2 1
	local fact
	for fact in 'Type: +MT4129' 'Firmware: +28.39.1002' 'Node GUID: +0xa088c20300030000' \
		'State: +Active' 'Physical state: +LinkUp' 'Rate: +400 Gb/sec \(4X NDR\)' \
		'Base LID: +49' 'SM LID: +1' 'Link layer: +InfiniBand' 'Port GUID: +0xa088c20300030000'; do
		assert_line --regexp "^ +$fact\$"
	done
	assert_line 'warning rail-idle on mlx5_2/1'
	assert_line --regexp '^  Next: .*NCCL_IB_HCA'
	assert_line --regexp ': 1 warning$'
	refute_output --partial Watching
}

@test "other views carry the finding, and exit 0" {
	starve_third_rail
	run -0 --separate-stderr ibtrace ports --json 2 1
	assert_equal "$(json "$FAULTS")" "rail-idle mlx5_2"
}

@test "--ignore drops a finding, and --fail-on sets what fails" {
	add_adapters 3
	set_port mlx5_2 rate '200 Gb/sec (2X NDR)'
	run -3 --separate-stderr ibtrace doctor --json 0.1 1
	assert_equal "$(json "$FAULTS")" "link-degraded mlx5_2"
	run -0 ibtrace doctor --fail-on critical 0.1 1
	assert_line --partial link-degraded
	run -0 ibtrace doctor --ignore link-degraded 0.1 1
	refute_output --partial link-degraded
	set_counter mlx5_0 port_xmit_wait 4294967295
	run -0 ibtrace doctor --ignore link-degraded 0.1 1
	run -3 ibtrace doctor --ignore link-degraded --fail-on info 0.1 1
	assert_line 'info counter-saturated on mlx5_0/1'
	run -2 ibtrace doctor --ignore rail-idel
}

@test "--expect counts the rails and their speed, and --rails says which they are" {
	add_adapters 3
	run -0 ibtrace doctor --expect 3x400 0.1 1
	run -3 ibtrace doctor --expect 3x800 0.1 1
	assert_output --partial 'not at the expected 800 Gb/sec'
	run -3 ibtrace doctor --expect 3x400 --rails 'mlx5_[01]' 0.1 1
	assert_output --partial 'only 2 of the 3 expected rails'
}

@test "--rails that matches no port is a warning, not a clean bill of health" {
	add_adapters 3
	run -3 ibtrace doctor --rails mlx5_0,mlx5_1 0.1 1
	assert_output --partial 'no rail matches --rails mlx5_0,mlx5_1'
	run -0 ibtrace doctor --rails 'ibp*' --rails 'mlx5_*' 0.1 1
}

@test "no warning for an idle node, or for a job on two or four of eight rails" {
	add_adapters 8
	assert_healthy
	busy 0 1
	assert_healthy
	busy 2 3
	assert_healthy
	assert_equal "$(json '[.findings[] | select(.id == "rail-idle")] | length')" 4
}

@test "no warning for two idle storage adapters beside eight busy rails of the same type" {
	add_adapters 10
	busy 0 7
	assert_healthy
	run -3 --separate-stderr ibtrace doctor --json --rails 'mlx5_[0-8]' 2 1
	assert_equal "$(json "$FAULTS")" "rail-idle mlx5_8"
}

take_turns() {
	local turn sent=(0 0 0) rail
	for ((turn = 0; ; turn++)); do
		rail=$((turn / 7 % 3))
		sent[rail]=$((sent[rail] + GB))
		set_traffic "mlx5_$rail" "${sent[rail]}" "${sent[rail]}"
		sleep 0.1
	done
}

@test "no warning for rails that burst out of phase" {
	add_adapters 3
	spawn take_turns
	run -0 --separate-stderr ibtrace doctor --json 1 6
	assert_equal "$(jq -s '[.[].adapters[].ports[] | select(.tx_bytes_per_second > 1e9)] | length >= 6' \
		<<<"$output")" true
}

@test "no warning for spare virtual functions, or for a bond whose rate is one member's" {
	local index
	add_adapters 6
	for index in 3 4 5; do
		ln -s "../$(basename "$(readlink "$SYSFS/class/infiniband/mlx5_0/device")")" \
			"$SYSFS/class/infiniband/mlx5_$index/device/physfn"
	done
	unplug mlx5_5
	add_adapter mlx5_bond_0
	set_port mlx5_bond_0 rate '200 Gb/sec (4X HDR)'
	busy 0 2
	drive mlx5_bond_0=$((45 * GB))
	assert_healthy
	assert_equal "$(json '.findings | length')" 0
}

@test "idle 100G and 400G ports beside busy 800G ones are other networks" {
	local index rates=()
	add_adapters 13
	for index in 0 1 2 3; do
		set_port "mlx5_$index" rate '100 Gb/sec (2X HDR)'
	done
	for ((index = 4; index < 12; index++)); do
		set_port "mlx5_$index" rate '800 Gb/sec (4X XDR)'
	done
	busy 4 11
	assert_healthy
	refute_output --partial '"rail-'
}

@test "the placeholder rate of a down port gives no finding about its speed" {
	add_adapters 2
	unplug mlx5_1
	run -0 --separate-stderr ibtrace doctor --json 0.1 1
	assert_equal "$(json '[.findings[] | "\(.severity) \(.id)"] | join(", ")')" "info link-down"
}

@test "a port whose counters all fail is no rail" {
	local counter
	add_adapters 3
	for counter in "$(port_dir mlx5_2)"/counters/*; do
		rm "$counter" && mkdir "$counter"
	done
	rm -r "$(port_dir mlx5_2)/hw_counters"
	set_port mlx5_2 rate '100 Gb/sec (2X HDR)'
	run -0 ibtrace doctor 0.1 1
	refute_output --partial link-degraded
	run -3 ibtrace doctor --expect 3x100 0.1 1
}

@test "a port in Init has no subnet manager, unless it is RoCE" {
	add_adapter mlx5_0
	set_port mlx5_0 state '2: INIT' sm_lid 0x0
	run -3 --separate-stderr ibtrace doctor --json 0.1 1
	assert_equal "$(json "$FAULTS")" "no-subnet-manager mlx5_0"
	set_port mlx5_0 link_layer Ethernet
	run -0 ibtrace doctor 0.1 1
}

@test "errors that rise while COMMAND runs give 3, but a failed COMMAND keeps its status" {
	add_adapter mlx5_0
	local counter
	counter=$(port_dir mlx5_0)/counters/symbol_error
	run -0 ibtrace doctor -- true
	run -3 ibtrace doctor -- sh -c "echo 500 1<>'$counter'"
	assert_output --partial 'symbol_error rose by 500'
	run -7 ibtrace doctor -- sh -c "echo 999 1<>'$counter'; exit 7"
}

@test "a replay gives the findings of the run" {
	starve_third_rail
	run -0 ibtrace record -o "$BATS_TEST_TMPDIR/run.ibt" 1 3
	run -3 --separate-stderr "$IBTRACE" doctor --json --from "$BATS_TEST_TMPDIR/run.ibt"
	assert_equal "$(json "$FAULTS")" "rail-idle mlx5_2"
}

@test "no RDMA device is a finding" {
	new_sysfs
	run -3 --separate-stderr ibtrace doctor --json 0.1 1
	assert_equal "$(json '[.adapters, [.findings[].id]]')" '[[],["no-device"]]'
	run -3 ibtrace doctor 0.1 1
	assert_line 'warning no-device'
}

@test "a terminal shows progress" {
	add_adapter mlx5_0
	run -0 script -qec "'$IBTRACE' doctor --sysfs '$SYSFS' -o /dev/null 2 1" /dev/null
	assert_output --partial 'Watching the rails: 1 of 2 s'
}

@test "the verdict leads, and -q leaves out the inventory" {
	add_adapters 3
	unplug mlx5_1
	run -3 ibtrace doctor 0.05 1
	assert_line --index 0 --partial ': 1 warning'
	assert_line --index 1 'warning link-down on mlx5_1/1'
	assert_output --partial Firmware
	run -3 ibtrace doctor -q 0.05 1
	assert_equal "${#lines[@]}" 4
}

@test "a recording tells a link's fall after it has ended, and --since within it or after it is heeded" {
	local run=$BATS_TEST_TMPDIR/run.zst fall='.findings[] | select(.id == "link-down")' since until
	add_adapters 2
	start_ibtrace record --sysfs "$SYSFS" -o "$run" 0.25
	wait_for_reports 4
	since=$(last_report .time)
	unplug mlx5_1
	wait_for_reports 20
	until=$(last_report .time)
	set_port mlx5_1 state '4: ACTIVE' phys_state '5: LinkUp' rate '400 Gb/sec (4X NDR)'
	wait_for_reports 8
	stop_ibtrace
	run -3 "$IBTRACE" doctor --json --from "$run"
	assert_equal "$(json "[$fall | .device, .since >= \"$since\", .since < .until, .until <= \"$(last_report .time)\"]")" \
		'["mlx5_1",true,true,true]'
	run -3 "$IBTRACE" doctor --json --from "$run" --since +4s --until "$until"
	assert_equal "$(json "[$fall | .severity, .until]")" '["critical",null]'
	run -0 "$IBTRACE" doctor --from "$run" --since -1s
}
