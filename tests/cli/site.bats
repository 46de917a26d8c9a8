#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# job, diff, bundle, --csv and the scripts for Slurm.
# shellcheck disable=SC2154,SC2016 # run sets stderr; jq's variables

load helpers
load fleet
load ../support/schema

setup_file() {
	make_template
	# Job 81234: 16 ranks on 8 rails for 200 s, which hang from the 100th on for 73.
	export NODE=$BATS_FILE_TMPDIR/node.zst RUN=$ROOT/tests/cli/recordings/version-1.zst
	"$ROOT/build/tests/unit/recording_size" 200 "$NODE" &>/dev/null
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# recorded FILTER: over the last snapshot of $NODE, as jq rebuilds it.
recorded() {
	zstdcat "$NODE" | jq -n "$(sed 's/^foreach\(.*\)/[foreach\1/' "$ROOT/packaging/totals.jq")] | $1"
}

@test "job: its ranks' bytes are what the recording holds, and its hang is an incident" {
	"$IBTRACE" job 81234 --from "$NODE" --json >job.json
	assert_valid job.json job
	assert_equal "$(gojq -c '[.ranks[].tx_bytes]' job.json)" "$(recorded '[first, last | [.consumers[].rails[0].flow.tx.bytes]]
		| [range(16) as $i | .[1][$i] - .[0][$i]]' | gojq -c .)"
	assert_equal "$(gojq -c '[.user, .end, [.ranks[].rank] == [range(16)], .tx_bytes == ([.rails[].tx_bytes] | add),
		([.findings[].id] | unique)]' job.json)" '["alice",null,true,true,["job-stalled"]]'
	run -0 "$IBTRACE" job 81234 --from "$NODE"
	assert_line --partial 'Job 81234 of alice on gpu-07'
	assert_line --regexp '^python3\[400105\] +15 '
	assert_output --partial '15 more of its job'
}

@test "job: one that outlives its recorder has no end, and a later run does not give it one" {
	"$IBTRACE" record --from "$NODE" --until +20s -o part.zst
	cat part.zst "$RUN" >two-runs.zst
	run -0 --separate-stderr "$IBTRACE" job 81234 --from two-runs.zst --json
	assert_equal "$(json '[.end, .time[:19]]')" '[null,"2026-01-15T10:30:21"]'
	"$IBTRACE" bundle --from two-runs.zst -o both.tar
	assert_equal "$(tar -xOf both.tar ibtrace-bundle/doctor.json | jq -r .hostname | xargs)" 'gpu-07 lab'
}

@test "job: a recording is taken whole, and an INTERVAL or COUNT for it gets a warning" {
	run -0 --separate-stderr "$IBTRACE" job 81234 --from "$NODE" --json 5 2
	assert_equal "$stderr" "$(printf 'ibtrace: job ignores %s\n' COUNT 'INTERVAL for a recording: give --since and --until')"
	assert_equal "$(json '.time[:19]')" 2026-01-15T10:33:20 # the 200th sample
}

@test "the help of a command that only reads recordings offers no way to measure" {
	run -0 "$IBTRACE" procs --help
	assert_output --partial --no-bpf
	for command in replay export; do
		run -0 "$IBTRACE" $command --help
		refute_output --partial --no-bpf
	done
}

@test "job: a wrong id fails, and names the jobs that there are" {
	run -1 --separate-stderr "$IBTRACE" job 8123 --from "$NODE" --csv
	assert_output ''
	assert_regex "$stderr" 'job 8123: .*jobs seen: 81234'
	run -0 --separate-stderr "$IBTRACE" procs --job 8123 --from "$NODE"
	assert_regex "$stderr" 'job 8123: none of its processes'
	run -2 "$IBTRACE" job
}

# cells FILE: its rows as JSON, by Python's reader.
cells() {
	/usr/bin/python3 -c 'import csv, json, sys; print(json.dumps(list(csv.reader(sys.stdin, strict=True))))' <"$1"
}

@test "csv: every table is rectangular, and has the workload's bytes" {
	local view
	for view in ports latency compare procs; do
		"$IBTRACE" $view --csv --from "$RUN" 5 >table.csv
		assert_equal "$(cells table.csv | jq -c '[length > 2, (map(length) | unique | length)]')" '[true,1]'
	done
	"$IBTRACE" job 81234 --from "$NODE" --csv >table.csv
	assert_equal "$(cells table.csv | jq -c '[length, (map(length) | unique | length)]')" '[26,1]'
	"$IBTRACE" procs --csv --from "$RUN" >table.csv
	assert_equal "$(cells table.csv | jq -r '(.[0] | index("rx_bytes")) as $at | .[] | select(index("ib_write_bw"))[$at]')" 65536000
	run -2 "$IBTRACE" ports --csv --json
}

@test "csv: text from outside is never a formula" {
	local hostile
	report gpu-1 1 >before.json
	for hostile in '=1+1' '+x' '-x' '@SUM(A1)' ' =1' 'a;=1' '"=1' $'\t=1' $'a\n=1'; do
		report gpu-1 1 | jq -c --arg text "$hostile" '.adapters[0].firmware = $text' >after.json
		"$IBTRACE" diff --csv before.json after.json >table.csv
		assert_equal "$(cells table.csv | jq -c '[length, any(.[1][]; test("(^|;)[\\s\"]*[-=+@]"))]')" '[2,false]'
	done
}

@test "diff: rates, errors and settings that differ, the largest first" {
	report good '39 39 39' >before.json
	report bad '38 13.5 30' '.adapters[0].firmware = "28.1.1" | .adapters[2].ports[0].health.symbol_error.change = 50' >after.json
	run -0 "$IBTRACE" diff before.json after.json --json
	assert_equal "$(json '[.differences[] | select(.what != "rx") | "\(.device) \(.kind) \(.after)"] | join(", ")')" \
		'mlx5_2 errors 50, mlx5_1 rate 13500000000, null rate 81500000000, mlx5_2 rate 30000000000, mlx5_0 setting 28.1.1'
	echo "$output" >diff.json
	assert_valid diff.json diff
	run -0 "$IBTRACE" diff before.json after.json
	assert_line --regexp '^mlx5_1/1 +rate: tx +39\.0 GB/s +13\.5 GB/s +-65%$'
}

@test "diff: reads recordings and files as they are saved, and names one that is no report" {
	run -0 "$IBTRACE" diff "$RUN" "$RUN"
	assert_line --partial 'Nothing differs'
	"$IBTRACE" --json --from "$RUN" >before.json
	jq '(.consumers[].rails[].ops.send.latency_ns.sum | numbers) *= 3' before.json | sed 's/$/\r/' | iconv -t UTF-16 >after.json
	run -0 "$IBTRACE" diff "$RUN" after.json --json
	assert_equal "$(json '[.differences[] | [.kind, .ratio]] | unique')" '[["latency",3]]'
	echo hello >text
	run -1 "$IBTRACE" diff before.json text
	assert_output --partial text
	healthy 1 2 >two.json
	run -1 "$IBTRACE" diff before.json two.json
	run -2 "$IBTRACE" diff before.json
	run -1 "$IBTRACE" diff before.json before.json -d nothing
}

@test "fleet: its JSON follows the schema" {
	{ healthy 1 2 && starved gpu-3 && echo 'pdsh@head: gpu-4: ssh exited with exit code 255'; } >nodes
	run -3 "$IBTRACE" fleet --json -o fleet.json nodes
	assert_valid fleet.json fleet
}

# everything ARCHIVE: all its text, the recording's too.
everything() {
	rm -rf ibtrace-bundle
	tar -xf "$1"
	cat ibtrace-bundle/*.{txt,json}
	zstdcat ibtrace-bundle/recording.zst
}

@test "bundle: tar opens it, and --redact leaves no name or address but the same figures" {
	local secret figures='[.adapters[].ports[].window, .findings[].id]'
	"$IBTRACE" bundle --from "$RUN" -o plain.tar.gz
	"$IBTRACE" bundle --from "$RUN" --redact -o redacted.tar.zst
	assert_equal "$(stat -c %a plain.tar.gz)" 600
	everything plain.tar.gz >plain
	everything redacted.tar.zst >redacted
	for secret in '"lab"' 192.0.2. $("$IBTRACE" --json --from "$RUN" |
		jq -r '.adapters[] | .node_guid[2:], (.ports[].gids[]?.gid | select(startswith("fe80"))[6:])'); do
		grep -qF -- "$secret" plain || fail "$secret is not in the plain one"
		refute grep -F -- "$secret" redacted
	done
	assert_equal "$("$IBTRACE" doctor --json --from ibtrace-bundle/recording.zst | jq -c "$figures")" \
		"$("$IBTRACE" doctor --json --from "$RUN" | jq -c "$figures")"
	"$IBTRACE" bundle --from "$NODE" --until +5s --job 81234 --redact -o job.tar.zst
	everything job.tar.zst >redacted
	refute grep -E 'alice|gpu-07|[^0-9]81234[^0-9]' redacted
	assert_equal "$(jq '.consumers | length' ibtrace-bundle/doctor.json)" 16
}

@test "bundle: it replaces no file unasked, and needs a name" {
	echo mine >ticket.tar.zst
	run -1 "$IBTRACE" bundle --from "$RUN" -o ticket.tar.zst
	assert_equal "$(<ticket.tar.zst)" mine
	run -2 "$IBTRACE" bundle --from "$RUN"
	run -2 "$IBTRACE" bundle --from "$RUN" -o ticket.zip
}

stand_in_for_slurm() {
	mkdir bin
	ln -s "$IBTRACE" bin/ibtrace
	printf '#!/bin/sh\necho "$@" >>scontrol.log\n' >bin/scontrol
	printf '#!/bin/sh\ncat >>logger.log\n' >bin/logger
	chmod +x bin/{scontrol,logger}
	PATH=$PWD/bin:$PATH
}

@test "slurm: the epilog prints and logs its job, and succeeds without one" {
	stand_in_for_slurm
	IBTRACE_RECORDINGS=$NODE SLURM_JOB_ID=81234 SLURM_JOB_START_TIME=1768473010 run -0 "$ROOT/packaging/slurm/epilog"
	assert_line --partial 'Job 81234 of alice'
	assert_equal "$(<logger.log)" "$output"
	IBTRACE_RECORDINGS=nowhere SLURM_JOB_ID=7 run -0 "$ROOT/packaging/slurm/epilog"
	assert_output ''
}

@test "slurm: the health check drains for a link that is down, and not for an idle rail or its own failure" {
	stand_in_for_slurm
	add_adapters 4
	export SLURMD_NODENAME=gpu-07 IBTRACE_HEALTH_OPTIONS="--sysfs $SYSFS --rails mlx5_* 3 1"
	drive mlx5_{0,1,2}=20000000000
	run -0 "$ROOT/packaging/slurm/health-check"
	IBTRACE_HEALTH_OPTIONS=--nonsense run -2 "$ROOT/packaging/slurm/health-check"
	refute [ -e scontrol.log ]
	unplug mlx5_3
	IBTRACE_HEALTH_OPTIONS="--sysfs $SYSFS 0.1 1" run -3 "$ROOT/packaging/slurm/health-check"
	assert_equal "$(<scontrol.log)" 'update NodeName=gpu-07 State=DRAIN Reason=ibtrace: warning link-down on mlx5_3/1'
}
