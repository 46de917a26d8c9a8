#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# shellcheck disable=SC2154

load helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	add_adapters 2
}

mode_of() {
	stat -c %a "$1"
}

@test "a recording gives the JSON that was printed live" {
	drive mlx5_0=14100000000:5000000 mlx5_1=1000000
	start_ibtrace record --sysfs "$SYSFS" -o run.zst 50ms
	set_counter mlx5_0 symbol_error 7
	unplug mlx5_1
	wait_for_reports 10
	stop_ibtrace
	assert_equal "$(last_report 'port("mlx5_0").health.symbol_error.total, port("mlx5_1").state')" $'7\nDown'

	run -0 --separate-stderr "$IBTRACE" ports --from run.zst --json 50ms
	assert_output "$(<"$REPORTS")"
	assert_equal "$stderr" ""
}

@test "without INTERVAL, --from gives one report over the whole recording" {
	start_ibtrace record --sysfs "$SYSFS" -o run.zst 50ms
	set_traffic mlx5_0 4096000 0
	wait_for_reports 2
	# The last sample reads the packets even if the bytes have stood still.
	set_counter mlx5_0 port_xmit_data $((12288000 / 4))
	wait_for_reports 3
	set_traffic mlx5_0 12288000 8192
	stop_ibtrace
	run -0 "$IBTRACE" ports --from run.zst --json
	assert_equal "${#lines[@]}" 1
	assert_equal "$(json '.adapters[0].ports[0].window | [.tx_bytes, .rx_bytes, .tx_packets]')" "[12288000,8192,3000]"
}

@test "--since and --until take the times that reports print" {
	ibtrace record -o run.zst --json 20ms 8 >live.json
	mapfile -t times < <(jq -r .time live.json)
	run -0 "$IBTRACE" ports --from run.zst --json --since "${times[1]}" --until "${times[5]}" 20ms
	assert_output "$(sed -n 3,6p live.json)"
	run -0 "$IBTRACE" ports --from run.zst --json 20ms 2
	assert_output "$(head -n 2 live.json)"
	run -1 "$IBTRACE" ports --from run.zst --since +1h
	assert_output --partial "has nothing in that time: it runs from"
}

@test "record --from cuts a part out of a recording" {
	ibtrace record -o run.zst --json 20ms 6 >live.json
	"$IBTRACE" record --from run.zst --since "$(sed -n 3p live.json | jq -r .time)" -o part.zst
	run -0 "$IBTRACE" ports --from part.zst --json 20ms
	assert_output "$(tail -n 3 live.json)"
	run -2 "$IBTRACE" record --from run.zst -o ./run.zst --force
	assert_output --partial "is the recording that is being read"
}

@test "zstdcat and jq read a recording, and the manual's script rebuilds its totals" {
	set_traffic mlx5_0 4096000 0
	start_ibtrace record --sysfs "$SYSFS" -o run.zst 50ms
	set_traffic mlx5_0 12288000 0
	stop_ibtrace
	zstdcat run.zst >lines.json
	assert_equal "$(jq -cs '[.[0].format, .[0].version, .[1].ports[].adapter.name, .[2].type]' lines.json)" \
		'["ibtrace-recording",1,"mlx5_0","mlx5_1","changes"]'
	# shellcheck disable=SC2016
	assert_equal "$(jq -n -f "$ROOT/packaging/totals.jq" lines.json | jq -cs 'last.ports[0].traffic.tx.bytes | [.total, .risen]')" \
		"[12288000,8192000]"
}

@test "after kill -9, every report that was printed can be had again" {
	drive mlx5_0=1000000000
	start_ibtrace record --sysfs "$SYSFS" -o run.zst 20ms
	wait_for_reports 5
	kill -KILL "$IBTRACE_PID"
	wait_until has_exited "$IBTRACE_PID"
	run -0 --separate-stderr "$IBTRACE" ports --from run.zst --json 20ms "$(report_count)"
	assert_output "$(head -n "$(report_count)" "$REPORTS")"
	run -0 --separate-stderr "$IBTRACE" ports --from run.zst
	[[ $stderr == *"run.zst is cut short after 20"* ]]
	(($(zstdcat run.zst 2>/dev/null | grep -c '"type":"changes"') >= $(report_count)))
}

@test "a full disk fails the run, and keeps what was written" {
	drive mlx5_0=1000000000
	run -1 --separate-stderr prlimit --fsize=5000 "$IBTRACE" record --sysfs "$SYSFS" -o run.zst 10ms
	assert_equal "$(stat -c %s run.zst)" 5000
	[[ $stderr == *"cannot write run.zst: File too large; the snapshots before this one are kept"* ]]
	run -0 --separate-stderr "$IBTRACE" ports --from run.zst --json 10ms
	((${#lines[@]} >= 5))
	run -1 ibtrace record -o /dev/full 10ms
	assert_output --partial "No space left on device"
}

@test "a damaged stretch is reported and skipped" {
	drive mlx5_0=1000000000
	ibtrace record -o run.zst --json 10ms 130 >live.json
	dd if=/dev/zero of=run.zst bs=1 seek=$(($(stat -c %s run.zst) / 2)) count=200 conv=notrunc status=none
	run -0 --separate-stderr "$IBTRACE" ports --from run.zst --json 10ms
	[[ $stderr == *"run.zst is damaged or edited after 20"*"lacks "*" snapshots between"* ]]
	assert_equal "${lines[0]}" "$(head -n 1 live.json)"
	assert_equal "$(json .adapters | tail -n 1)" "$(tail -n 1 live.json | jq -c .adapters)"
	((${#lines[@]} < 130))
	assert_equal "$(jq -s 'map(.adapters[0].ports[0].window.tx_bytes) | add' <<<"$output")" \
		"$(jq -s 'map(.adapters[0].ports[0].window.tx_bytes) | add' live.json)"
}

@test "files are private, and none is replaced unasked" {
	umask 0
	echo precious >old
	ln -s absent link
	run -125 ibtrace record -o old 10ms 1 -- touch started
	run -125 ibtrace record -o link 10ms 1 -- touch started
	assert_output --partial "link exists; choose another name, or replace it with --force"
	assert [ ! -e started ] && assert [ ! -e absent ]
	run ! "$IBTRACE" record --sysfs nowhere -o old --force 10ms 1
	run ! "$IBTRACE" record --sysfs nowhere -o new 10ms 1
	assert_equal "$(echo old* new*) $(<old)" "old new* precious"

	ibtrace record -o old --force 10ms 1
	ibtrace record -o new 10ms 1
	"$IBTRACE" export --from old -o trace.json
	assert_equal "$(mode_of old) $(mode_of new) $(mode_of trace.json)" "600 600 600"
	run -1 "$IBTRACE" export --from new -o trace.json
	assert_output --partial "trace.json exists"
}

@test "record lasts as long as COMMAND, and gives its status" {
	run -7 ibtrace record -o run.zst -- sh -c "echo 1024 1<>$(port_dir mlx5_0)/counters/port_xmit_data; exit 7"
	run -0 --separate-stderr "$IBTRACE" ports --from run.zst --json
	assert_equal "$(json '.adapters[0].ports[0].window.tx_bytes')" 4096
}

@test "a flight recorder rotates, deletes old files, and can be restarted" {
	start_ibtrace record --sysfs "$SYSFS" -o flight --max-age 3s 50ms
	# At once, since the first file lives only for that age.
	first=(flight/ibtrace-000001-*.jsonl.zst)
	assert_equal "$(mode_of flight) $(mode_of "${first[0]}")" "700 600"
	run -1 ibtrace record -o flight --max-size 1G
	assert_output --partial "another ibtrace is recording into flight"
	echo mine >flight/notes
	wait_until test ! -e "${first[0]}"
	stop_ibtrace
	ibtrace record -o flight --max-age 1d --json 50ms 2 >second.json

	run -0 --separate-stderr "$IBTRACE" ports --from flight --json 50ms
	[[ $stderr == *"another run of the recorder starts at"* ]]
	assert_equal "$(tail -n 2 <<<"$output")" "$(<second.json)"
	assert_equal "$(json .time | tail -n 3 | head -n 1)" "$(last_report .time)"
	assert_equal "$(<flight/notes)" mine
}

@test "a recording can go through a pipe, or be compressed again" {
	ibtrace record -o - 10ms 3 | cat >run.zst
	expected=$("$IBTRACE" ports --from run.zst --json 10ms)
	assert_equal "$(wc -l <<<"$expected")" 3
	assert_equal "$("$IBTRACE" ports --from - --json 10ms < <(cat run.zst))" "$expected"
	assert_equal "$("$IBTRACE" ports --from <(zstdcat run.zst | zstd -19) --json 10ms)" "$expected"
}

@test "what is no recording is refused with the reason" {
	ibtrace record -o run.zst --json 10ms 1 >report.json
	zstdcat run.zst >lines.json
	head -c 100 run.zst >cut.zst
	touch empty
	while read -r file reason; do
		run -1 "$IBTRACE" ports --from "$file"
		assert_output --partial "$reason"
	done <<-END
		absent No such file
		empty is empty
		report.json is JSON, not a recording
		lines.json compress it again with zstd
		cut.zst its start is cut, damaged or edited
		/dev/zero is not an ibtrace recording
		$SYSFS holds no flight recorder's files
	END
}

@test "wrong usage is told, with status 2" {
	while IFS='|' read -r arguments reason; do
		# shellcheck disable=SC2086
		run -2 "$IBTRACE" $arguments
		assert_output --partial "$reason"
	done <<-END
		record|needs -o FILE
		record -o x --max-size 5|100k or more
		record -o x --max-age soon|is no duration
		record -o - --json|takes standard output
		export -o x|--from
		ports --since 10:30|--from
		ports --from x --until 01/02/2026|is no time
		replay x --speed 0|no number from
		replay|needs a recording
		ports --max-size 1G|belong to record
		ports --force|belongs to record and export
		procs --from x --speed 2|belongs to replay
	END
	assert [ ! -e x ]
}
