#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# shellcheck disable=SC2154 # run sets $stderr

load helpers
load ../support/schema

setup() {
	add_adapters 2
	OUT=$BATS_TEST_TMPDIR/out
	RECORDING=$ROOT/tests/cli/recordings/version-1.zst
	# As a COMMAND, this sends exactly 10 MB on mlx5_1 within the report's window.
	SEND=(sh -c "echo 2500000 1<>$(port_dir mlx5_1)/counters/port_xmit_data")
}

@test "ports: a row for each port, and what is missing once on standard error" {
	set_traffic mlx5_1 2000000000000 3000000000
	set_counter mlx5_1 symbol_error 12
	unplug mlx5_0
	run -0 --separate-stderr ibtrace ports 0.1 2
	assert_line --regexp '^mlx5_0 +Down +- IB +- '
	assert_line --regexp '^mlx5_1 +Active +400G IB +0% +0 B/s +0 B/s +- +- +3\.00 GB +2\.00 TB +12 '
	assert_equal "$(grep -c '^total' <<<"$output")" 2
	assert_equal "$(grep -c 'kernel probes.* off: ' <<<"$stderr")" 1
	refute_output --partial $'\e'
}

@test "ports: is what top prints without a terminal, in bits on request" {
	run -0 --separate-stderr ibtrace --bits 0.1 1
	assert_line --regexp '^mlx5_0 +Active .* 0 b/s'
}

@test "procs: totals a command on standard error, and leaves it standard output" {
	run -0 --separate-stderr ibtrace procs -- "${SEND[@]}"
	assert_output ''
	assert_regex "$stderr" $'unattributed +RX +0 B +0 B +0 B\n +TX +0 B +10\\.0 MB +10\\.0 MB'
	assert_regex "$stderr" 'No QP of the selected processes'
}

@test "compare: bytes that nothing explains are unattributed, with a sentence" {
	ibtrace compare -o "$OUT" -- "${SEND[@]}"
	run cat "$OUT"
	assert_line --regexp '^ +TX +10\.0 MB +0 B +0 B +0 B +10\.0 MB +0% +0%$'
	assert_line --regexp '^mlx5_1: 10\.0 MB of TX is unattributed'
	refute_line --regexp '^mlx5_0: '
}

@test "latency: without probes it says so and shows no figure" {
	run -0 --separate-stderr ibtrace latency 0.1 1
	assert_line 'No work request was timed in this window.'
	assert_regex "$stderr" 'kernel probes.* off: '
}

@test "every view passes a finding on" {
	set_port mlx5_1 state '2: INIT' sm_lid 0x0
	local view
	for view in ports procs latency compare events; do
		run -0 ibtrace "$view" 0.2 1
		assert_line --regexp '(warning|critical) no-subnet-manager: mlx5_1/1: '
	done
}

@test "events: a port's fall and return are a line each, as text and as JSON" {
	spawn ibtrace events 0.05 >"$OUT" 2>"$OUT.log"
	spawn ibtrace events --json -d mlx5_1 0.05 >"$OUT.json" 2>"$OUT.json.log"
	wait_until test -s "$OUT.log" -a -s "$OUT.json.log"
	unplug mlx5_0
	unplug mlx5_1
	wait_until grep -q 'port-state  *mlx5_1/1: Down' "$OUT"
	wait_until grep -q Down "$OUT.json"
	set_port mlx5_1 state '4: ACTIVE'
	wait_until grep -q Active "$OUT.json"
	assert_equal "$(jq -c 'select(.event == "port-state") | [.device, .port, .what, .consumer]' "$OUT.json")" \
		$'["mlx5_1",1,"Down",null]\n["mlx5_1",1,"Active",null]'
	assert_valid "$OUT.json" event
}

@test "features: says why each kind of evidence is off, also with no device" {
	run -0 ibtrace features
	assert_line --regexp '^counters +on '
	assert_line --regexp '^kernel +off '
	ibtrace features --json >"$OUT"
	assert_valid "$OUT" evidence
	assert_equal "$(jq -c '[.[] | [.state, .reason != null]]' "$OUT")" \
		'[["on",false],["off",true],["off",true],["off",true],["off",true],["off",true]]'
	new_sysfs "$BATS_TEST_TMPDIR/empty"
	run -0 ibtrace features
	assert_line --regexp '^counters +off '
}

@test "a hostile device name stays text in every view" {
	add_adapter $'a\e[31m"\n\xff'
	local view
	for view in ports procs compare; do
		run -0 ibtrace "$view" 0.05 1
		assert_output --partial 'a\x1b[31m"\x0a\xff'
		refute_output --partial $'\e'
	done
	run -0 ibtrace --json 0.05 1
	assert_equal "$(json '.adapters[0].name | @json')" '"a\u001b[31m\"\n�"'
}

@test "the report of every view follows the schema, whatever the ports are like" {
	add_adapter mlx4_0 2
	unplug mlx4_0/2
	set_counter mlx5_0 link_downed 255
	set_port mlx5_0 counters/port_xmit_data 'N/A (no PMA)' rate '0 GB/sec'
	mkdir -p "$SYSFS/class/infiniband/bare/ports/1"
	local view
	for view in top ports procs latency compare doctor; do
		ibtrace "$view" --json 0.05 1 || [ "$view $?" = 'doctor 3' ]
	done >"$OUT"
	assert_equal "$(wc -l <"$OUT")" 6
	assert_valid "$OUT"
}

@test "the schema refuses a report with a field missing, mistyped or unlisted" {
	ibtrace --json 0.05 1 >"$OUT"
	local change
	for change in 'del(.lost)' '.adapters[0].ports[0].mtu = "4096"' '.adapters[0].extra = 1'; do
		jq -c "$change" "$OUT" >"$OUT.bad"
		run -1 assert_valid "$OUT.bad"
		assert_output --regexp 'lost|mtu|extra'
	done
}

@test "the binary prints the schema" {
	"$IBTRACE" schema | cmp - "$ROOT/packaging/report.schema.json"
}

@test "real traffic, with its QPs, latencies and events, follows the schema" {
	"$IBTRACE" latency --qps --json --from "$RECORDING" 5 >"$OUT"
	assert_equal "$(jq -cs '[.[].consumers[].rails[]] | [any(.peers != []), any(.qps != [])]' "$OUT")" \
		'[true,true]'
	assert_valid "$OUT"
	"$IBTRACE" events --json --from "$RECORDING" >"$OUT"
	assert_valid "$OUT" event
}

@test "a hostile process name stays text, and the NVMe target's bytes are those that dd read" {
	run -0 "$IBTRACE" procs --from "$RECORDING"
	assert_line --regexp '^a"b\\x0a\\xff\[221\] +RX'
	run -0 "$IBTRACE" compare --from "$RECORDING" -d rxe0b
	assert_line --regexp '^ +TX +3\.40 MB +3\.28 MB '
}

@test "events: a loss that goes on is told in a few lines that add up" {
	run -0 --separate-stderr "$IBTRACE" events --from "$RECORDING"
	local told
	told=$(grep -o '[0-9]* QP queries' <<<"$stderr" | jq -Rcs '[scan("[0-9]+") | tonumber] | [add, length <= 4]')
	assert_equal "$told" "$(zstdcat "${RECORDING%.zst}-live.json.zst" | jq -cs '[([.[].lost.qp_queries_failed] | add), true]')"
}
