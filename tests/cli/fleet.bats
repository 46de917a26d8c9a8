#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0

load helpers
load fleet

setup_file() {
	make_template
}

@test "one rail on one node is named, and comes first" {
	{ healthy 1 2 && starved gpu-3 && healthy 4 4; } >"$BATS_TEST_TMPDIR/all"
	fleet 3 <"$BATS_TEST_TMPDIR/all"
	assert_verdict 'rail gpu-3 mlx5_2'
	assert_findings 'warning rail-idle gpu-3 mlx5_2'
	assert_equal "$(json '.nodes[0] | [.hostname, (.rails[2] | .outlier, .tx_bytes_per_second)]')" \
		'["gpu-3","idle",200000000]'
	run -3 "$IBTRACE" fleet --ascii "$BATS_TEST_TMPDIR/all"
	assert_line --index 5 --regexp '^NODE +mlx5_0 +mlx5_1 +mlx5_2$'
	assert_line --index 6 --regexp '^gpu-3 +14.1G ## +13.9G ## +!200M \.\. +rail-idle$'
	assert_line --index 0 'Verdict: one rail on one node: mlx5_2/1 on gpu-3 is idle'
	run -3 "$IBTRACE" fleet -q "$BATS_TEST_TMPDIR/all"
	assert_equal "${#lines[@]}" 4
}

@test "healthy nodes, and idle ones, are all alike" {
	fleet 0 < <(healthy 1 4)
	assert_verdict alike
	assert_findings ''
	fleet 0 < <(report gpu-1 '0.3 0.2 0' && report gpu-2 '0 0 0')
	assert_verdict alike
}

@test "one whole node is an outlier below half of the others" {
	fleet 3 < <(healthy 1 3 && report gpu-4 '5 5 5')
	assert_verdict 'node gpu-4'
	assert_findings 'warning node-outlier gpu-4'
	fleet 3 < <(healthy 1 3 && report gpu-4 '0 0 0')
	assert_verdict 'node gpu-4'
	fleet 3 < <(healthy 1 3 && report gpu-4 '13 0 0')
	assert_verdict 'node gpu-4'
	fleet 0 < <(healthy 1 3 && report gpu-4 '7 7 7')
	assert_verdict alike
}

@test "the same rail on many nodes is a plane, and different rails are not" {
	fleet 3 < <(healthy 1 5 && starved gpu-6 && starved gpu-7 && starved gpu-8)
	assert_verdict 'plane mlx5_2'
	fleet 3 < <(starved gpu-1 && starved gpu-2)
	assert_verdict 'plane mlx5_2'
	fleet 3 < <(healthy 1 5 && starved gpu-6 && report gpu-7 '3 13 13')
	assert_verdict scattered
	assert_findings 'warning rail-idle gpu-6 mlx5_2, warning rail-skew gpu-7 mlx5_0'
}

@test "a small job may use other rails on each node, but not fewer" {
	fleet 0 < <(report gpu-1 '9 9 0 0 0 0' && report gpu-2 '9 9 0 0 0 0' && report gpu-3 '0 0 0 0 9 9')
	assert_findings ''
	fleet 3 < <(report gpu-1 '9 9 0 0 0 0' && report gpu-2 '9 9 0 0 0 0' && report gpu-3 '9 0 0 0 0 0')
	assert_verdict 'rail gpu-3 mlx5_1'
}

@test "nodes are compared within their job" {
	{
		healthy 1 3 'job("81234")'
		report gpu-4 '1 1 1' 'job("900") | .adapters[].firmware = "28.41.1000"'
	} >"$BATS_TEST_TMPDIR/all"
	run -0 "$IBTRACE" fleet "$BATS_TEST_TMPDIR/all"
	assert_line --index 1 --partial 'Job 900, 1 node'
	assert_line --index 4 --partial 'Job 81234, 3 nodes'
	fleet 0 --job 900 <"$BATS_TEST_TMPDIR/all"
	assert_nodes 'gpu-4 ok'
	fleet 0 < <(healthy 1 3 'job("81234")' && report gpu-4 '0 0 0')
	assert_findings 'info node-outlier gpu-4'
}

@test "config-drift names the node whose setting is unlike the rest" {
	local base='.adapters[] |= (.pci = {link: "32 GT/s x16"} | .ports[0] += {mtu: 4096, gid_layout: "a"})'
	local change
	for change in '.ports[0].mtu = 1024' '.firmware = "28.36.1010"' '.ports[0].rate = "200 Gb/sec"' \
		'.pci.link = "16 GT/s x8"' '.ports[0].gid_layout = "b"'; do
		fleet 3 < <(healthy 1 3 "$base" && healthy 4 4 "$base | .adapters[1] |= ($change)")
		assert_findings 'warning config-drift gpu-4 mlx5_1'
		assert_equal "$(json .findings[0].message | cut -d '"' -f 2)" "$(tr -d '"' <<<"${change#*= }")"
	done
	fleet 3 < <(healthy 1 3 && report gpu-4 '13 13')
	assert_findings 'warning config-drift gpu-4'
}

@test "what is unknown has not drifted, and of two nodes neither is condemned" {
	fleet 0 < <(healthy 1 3 && healthy 4 4 '.adapters[] |= (.firmware = null | .ports[0].rate = null)')
	assert_findings ''
	fleet 0 < <(healthy 1 1 && healthy 2 2 '.adapters[].firmware = "28.36.1010"')
	assert_findings 'info config-drift gpu-2 mlx5_0'
}

@test "a port that is down on one node only is at fault, but not for its rate" {
	local down='.adapters[2].ports[0] += {state: "Down", rate: "10 Gb/sec"}'
	fleet 3 < <(healthy 1 3 && report gpu-4 '13 13 0' "$down")
	assert_findings 'warning link-down gpu-4 mlx5_2'
	assert_verdict 'rail gpu-4 mlx5_2'
	fleet 0 < <(healthy 1 4 "$down")
}

@test "a node's own warnings are carried over, once" {
	fleet 3 < <(healthy 1 2 && starved gpu-3 '.findings = [
		{id: "rail-idle", severity: "warning", device: "mlx5_2", port: 1, message: "m", hint: "h"},
		{id: "link-flapping", severity: "info", device: "mlx5_0", port: 1, message: "m", hint: "h"},
		{id: "memlock-low", severity: "critical", device: null, port: null, message: "m", hint: "h"}]')
	assert_findings 'critical memlock-low gpu-3, warning rail-idle gpu-3 mlx5_2'
}

@test "several reports of a node are averaged, so rails may take turns" {
	fleet 0 < <(report gpu-1 '12 12 0' && report gpu-1 '0 12 12' '.seconds = 2' && report gpu-1 '12 0 12')
	assert_equal "$(json '.nodes[] | [.reports, .seconds, .rails[].tx_bytes_per_second]')" \
		'[3,4,6000000000,9000000000,9000000000]'
}

@test "the options of findings and ports apply" {
	{ healthy 1 2 && starved gpu-3; } >"$BATS_TEST_TMPDIR/all"
	fleet 0 --ignore rail-idle <"$BATS_TEST_TMPDIR/all"
	assert_verdict alike
	fleet 0 --fail-on critical <"$BATS_TEST_TMPDIR/all"
	assert_verdict 'rail gpu-3 mlx5_2'
	fleet 0 -x mlx5_2 <"$BATS_TEST_TMPDIR/all"
	fleet 0 --rails 'mlx5_[01]' --expect 2x400 <"$BATS_TEST_TMPDIR/all"
	fleet 3 --expect 4x400 < <(healthy 1 1)
	assert_findings 'warning link-degraded gpu-1'
	run -3 "$IBTRACE" fleet --bits -o "$BATS_TEST_TMPDIR/out" "$BATS_TEST_TMPDIR/all"
	assert_output ''
	grep -q '1.6 Gb/s' "$BATS_TEST_TMPDIR/out"
	run -1 "$IBTRACE" fleet -o /dev/full "$BATS_TEST_TMPDIR/all"
	run -1 "$IBTRACE" fleet -o "$BATS_TEST_TMPDIR/all" "$BATS_TEST_TMPDIR/all"
}

@test "no file is wrong usage, and a pattern that leaves no rail is an error" {
	run -2 "$IBTRACE" fleet </dev/null
	assert_output --partial 'fleet needs a FILE'
	local option
	for option in --rails -d; do
		run -1 "$IBTRACE" fleet "$option" 'ibp*' - < <(healthy 1 2)
		assert_output --partial 'no rail of any node'
	done
}

@test "a node's name cannot command the terminal" {
	run -3 "$IBTRACE" fleet - < <(healthy 1 2 && starved $'gpu\e]0;x\a')
	refute_output --partial $'\e'
	assert_output --partial 'gpu\x1b]0;x\x07'
}

@test "4,096 nodes of 8 rails take under 3 s of CPU and 200 MB" {
	local all=$BATS_TEST_TMPDIR/all TIMEFORMAT='%U %S' user system
	report NAME '14 14 14 14 14 14 14 14' | awk -F NAME '{
		for (i = 1; i < 4096; i++) print "gpu-" i ": " $1 "gpu-" i $2 }' >"$all"
	report gpu-4096 '14 14 14 14 14 0.2 14 14' >>"$all"
	(
		# A sanitizer reserves terabytes of addresses.
		[[ $IBTRACE == */sanitize/* ]] || ulimit -v 195000
		time "$IBTRACE" fleet "$all" >"$all.out" || true
	) 2>"$all.time"
	assert_equal "$(grep -c '^gpu-' "$all.out")" 4096
	assert_equal "$(head -1 "$all.out")" 'Verdict: one rail on one node: mlx5_5/1 on gpu-4096 is idle'
	read -r user system <"$all.time"
	[[ $IBTRACE == */sanitize/* ]] || ((10#${user/./} + 10#${system/./} < 3000)) ||
		fail "it took $user s and $system s"
}

@test "cards are compared by their place when a missing one has shifted the names" {
	local unlike='.adapters[2] += {board_id: "OTHER", firmware: "22.1"}'
	fleet 3 < <(
		for host in gpu-1 gpu-2 gpu-3; do report "$host" '0 0 0 0' "$unlike"; done
		report gpu-4 '0 0 0 0' "$unlike"' | .adapters |= (.[1:] | to_entries | map(.value + {name: "mlx5_\(.key)"}))'
	)
	assert_findings 'warning config-drift gpu-4'
	assert_output --partial 'it lacks the one at 0000:11:00.0'
	fleet 3 < <(report gpu-1 '0 0 0' && report gpu-2 '0 0 0' 'del(.adapters[0])' && report gpu-3 '0 0 0' 'del(.adapters[1])')
	assert_findings 'warning config-drift gpu-2, warning config-drift gpu-3'
}

@test "of two nodes the one with less is at fault, and a link layer explains the rest" {
	fleet 3 < <(report gpu-1 0 '.adapters[0].ports[0].mtu = 4096' && report gpu-2 0 '.adapters[0].ports[0].mtu = 1024')
	assert_findings 'warning config-drift gpu-2 mlx5_0'
	fleet 0 < <(report gpu-1 0 && report gpu-2 0 '.adapters[0].firmware = "28.41.1000"')
	fleet 3 < <(
		healthy 1 2
		healthy 3 3 '.adapters[0].ports[0] += {link_layer: "Ethernet", rate: "100 Gb/sec"}'
	)
	assert_findings 'warning config-drift gpu-3 mlx5_0'
	assert_output --partial 'its link layer is'
}

@test "the two ends of a pipeline are no outliers, and nor is a job on part of a node" {
	fleet 0 < <(healthy 2 5 && report gpu-1 '6 5.5 6' && report gpu-6 '6 5.5 6')
	fleet 3 < <(healthy 2 6 && report gpu-1 '6 5.5 6')
	fleet 0 < <(report gpu-1 '14 14 14 14 14 14 0 0' && report gpu-2 '14 14 14 14 14 14 0 0')
}

@test "a node that sent nothing is listed, however its name is spelled" {
	local names first second dead
	for names in 'gpu-1.rack1 gpu-2.rack1 gpu-1.rack2' 'Alpha Beta Gamma' 'root@gpu-1 root@gpu-2 root@gpu-3' \
		'fd00::1 fd00::2 fd00::3' 'fe80::1%ib0 fe80::2%ib0 fe80::3%ib0' \
		'[fd00::1] [fd00::2] [fd00::3]' 'root@[fd00::1] root@[fd00::2] root@[fe80::3%ib0]'; do
		read -r first second dead <<<"$names"
		fleet 3 < <(
			echo "$first: $(report "${first#*@}" 0)"
			echo "$second: $(report "${second#*@}" 0)"
			echo "clush: $dead: exited with exit code 255"
		)
		assert_findings "warning node-failed $(tr -d '[]' <<<"${dead#*@}")"
	done
	fleet 3 < <(echo "gpu-1: $(healthy 2 2)" && echo 'gpu-2: ssh: No route' && echo 'Gamma: bash: ibtrace: not found')
	assert_nodes 'Gamma failed, gpu-1 ok, gpu-2 failed'
	fleet 3 < <(healthy 1 2 && echo 'srun: error: Node failure on gpu-3')
	assert_nodes 'gpu-1 ok, gpu-2 ok, gpu-3 failed'
}

@test "a port that counts far more retransmissions than on other nodes is an outlier" {
	local counts='job("81234") | .adapters[1].ports[0].health.packet_seq_err.change'
	fleet 0 < <(healthy 1 4 "$counts = 50000")
	fleet 3 < <(healthy 1 3 "$counts = 10" && healthy 4 4 "$counts = 50000")
	assert_findings 'warning node-outlier gpu-4 mlx5_1'
}

@test "a recording stands for its node's report" {
	new_sysfs
	add_adapters 3
	set_port mlx5_1 rate '200 Gb/sec (2X NDR)'
	ibtrace record -o "$BATS_TEST_TMPDIR/run.zst" 0.05 2
	run -3 --separate-stderr "$IBTRACE" fleet --json "$BATS_TEST_TMPDIR/run.zst"
	assert_findings "warning link-degraded $HOSTNAME mlx5_1"
	assert_equal "$(json '.findings[0] | [(.since | type), .until]')" '["string",null]'
}
