#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# The rows that need the lab.

load ../../tests/lab/helpers
load ../../tests/lab/mlx5
load measure

setup_file() {
	rails 1
	nvme-target
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	say "Linux $(uname -r),$(grep -m1 '^model name' /proc/cpuinfo | cut -d: -f2)"
}

# in_own_cgroup COMMAND...: what it starts stays in a new cgroup, which BPF maps are charged to.
in_own_cgroup() {
	local cgroup=/sys/fs/cgroup/bench-$BASHPID-$((++CGROUP_COUNT))
	mkdir "$cgroup"
	echo "$BASHPID" >"$cgroup/cgroup.procs"
	"$@"
	echo "$BASHPID" >/sys/fs/cgroup/cgroup.procs
}

# A process's peak resident memory, and the kernel's memory for its cgroup, in MB.
memory_mb() {
	local cgroup
	cgroup=/sys/fs/cgroup$(sed -n 's/^0:://p' "/proc/$1/cgroup")
	awk '$1 == "VmHWM:" { sum += $2 * 1024; found++ } $1 == "kernel" { sum += $2; found++ }
		END { if (found == 2) print sum / 1e6 }' "/proc/$1/status" "$cgroup/memory.stat"
}

start_bpftrace() {
	local log=$BATS_TEST_TMPDIR/bpftrace.log
	background "$log" bpftrace "$BATS_TEST_DIRNAME/posts.bt"
	BPFTRACE_PID=$!
	wait_until eval "grep -qx ready '$log' || has_exited $BPFTRACE_PID"
	grep -qx ready "$log" || fail "$(<"$log")"
}

# Both trace the same posts at the same time.
start_tracers() {
	in_own_cgroup start_bpftrace
	in_own_cgroup start_ibtrace ports 1
	assert_equal "$(last_report .evidence.kernel.state)" on
}

read_blocks() {
	dd if=/dev/nvme-rail0 of=/dev/null bs=4k count="$1" iflag=direct status=none
}

# program_figure PID CONDITION FIELD: sums a statistic over those of the process's BPF programs.
program_figure() {
	local ids
	ids=$(cat "/proc/$1"/fdinfo/* 2>/dev/null | awk '$1 == "prog_id:" { printf "%s,", $2 }')
	jq -e --argjson ids "[${ids%,}]" "map(select((.id | IN(\$ids[])) and ($2)) | .$3 // 0) | add" \
		"$BATS_TEST_TMPDIR/programs.json"
}

@test "post-time" {
	local posts ours theirs all
	start_tracers
	read_blocks 500
	echo 1 >/proc/sys/kernel/bpf_stats_enabled
	read_blocks 5000
	echo 0 >/proc/sys/kernel/bpf_stats_enabled
	bpftool --json prog show >"$BATS_TEST_TMPDIR/programs.json"
	posts=$(program_figure "$BPFTRACE_PID" '.type == "tracing"' run_cnt)
	theirs=$(program_figure "$BPFTRACE_PID" '.type == "tracing"' run_time_ns)
	# The kernel keeps 15 characters of a program's name.
	ours=$(program_figure "$IBTRACE_PID" '.name // "" | test("post_sen")' run_time_ns)
	all=$(program_figure "$IBTRACE_PID" true run_time_ns)
	((posts >= 10000 && ours > 0))
	compare "BPF time per kernel post" us "$(calculate "$ours / $posts / 1e3")" bpftrace \
		"$(calculate "$theirs / $posts / 1e3")" 0.33
	say "$(printf '  with the programs on receives and polls too: %.3f us' "$(calculate "$all / $posts / 1e3")")"
}

@test "memory" {
	start_tracers
	read_blocks 500
	wait_for_reports 2
	compare "Peak memory with probes, maps included" MB "$(memory_mb "$IBTRACE_PID")" bpftrace \
		"$(memory_mb "$BPFTRACE_PID")" 0.2
}

# seconds_until TEXT COMMAND...: until it prints a line with that text, less a window of 100 ms.
seconds_until() {
	local text=$1 started=$EPOCHREALTIME stream pid status=0
	shift
	exec {stream}< <(exec "$@" 2>/dev/null 3>&- 4>&-)
	pid=$!
	grep -qF "$text" <&"$stream" || status=1
	calculate "$EPOCHREALTIME - $started - 0.1"
	kill -KILL "$pid"
	wait_until has_exited "$pid"
	return "$status"
}

@test "start" {
	local round ours=() theirs=()
	# The first round brings both from the host's disk into memory.
	for round in 0 1 2 3; do
		ours[round]=$(seconds_until '"kernel":{"state":"on"' "$IBTRACE" ports --json 100ms 20)
		theirs[round]=$(seconds_until ready bpftrace "$BATS_TEST_DIRNAME/posts.bt")
	done
	compare "Start to first report" s "$(median "${ours[@]:1}")" bpftrace "$(median "${theirs[@]:1}")" 0.5
}

# The application's messages per second, by its interface's counter.
message_rate() {
	local before started=$EPOCHREALTIME
	before=$(netdev_counter r0a tx_packets)
	sleep 2
	calculate "($(netdev_counter r0a tx_packets) - $before) / ($EPOCHREALTIME - $started)"
}

# rate_under VIEW...: with ibtrace at its default budget, from its first report on.
rate_under() {
	start_ibtrace "$@" -p "$CLIENT_PID" 1
	RATE=$(message_rate)
	stop_ibtrace
	assert_equal "$(total "process($CLIENT_PID).rails[].ops.write.count" | grep -c '^[1-9]')" 1
}

# print_slowdown WHAT NOISE PERCENT...
print_slowdown() {
	local slowdown
	slowdown=$(median "${@:3}")
	say "$(printf 'A saturating application under %s: %.1f%% slower, noise %.1f%%; goal 5%% beyond it: %s' \
		"$1" "$slowdown" "$2" "$(verdict "$(calculate "$slowdown - $2")" 5)")"
}

@test "application" {
	local round before after exact latency noises=() exacts=() latencies=()
	start_pair 0 ib_write_bw -s 64 -t 16 -Q 1 --run_infinitely -D 1000
	wait_for_traffic r0a
	after=$(message_rate)
	# Each traced pair stands between two untraced runs, whose difference is the noise.
	for round in 0 1 2; do
		before=$after
		rate_under procs --exact
		exact=$RATE
		rate_under latency
		latency=$RATE
		after=$(message_rate)
		noises+=("$(calculate "200 * sqrt(($before - $after) ^ 2) / ($before + $after)")")
		exacts+=("$(calculate "100 - 200 * $exact / ($before + $after)")")
		latencies+=("$(calculate "100 - 200 * $latency / ($before + $after)")")
	done
	print_slowdown --exact "$(median "${noises[@]}")" "${exacts[@]}"
	print_slowdown latency "$(median "${noises[@]}")" "${latencies[@]}"
	say "  untraced: ${after%.*} messages a second"
}

# cpu_under OPTION...: sets CPU, in percent of one.
cpu_under() {
	local before started
	start_ibtrace procs "$@" 1
	wait_for_reports 2
	before=$(cpu_ns "$IBTRACE_PID") started=$EPOCHREALTIME
	sleep 5
	CPU=$(calculate "($(cpu_ns "$IBTRACE_PID") - $before) / 1e7 / ($EPOCHREALTIME - $started)")
	stop_ibtrace
}

# The ranks sleep on completion events, since the guest has one CPU.
@test "rings" {
	local rank without
	connectx load
	connectx set 1 rate=2000000
	for ((rank = 0; rank < 8; rank++)); do
		next_pair
		background "$SERVER_LOG" ib_read_bw -F -d mlx5_1 -p "$PAIR_PORT" -q 64 -t 4 -Q 1 -s 4096 -e -n 1000000
		wait_until is_listening "$PAIR_PORT"
		background "$CLIENT_LOG" stdbuf -oL ib_read_bw -F -d mlx5_0 -p "$PAIR_PORT" -q 64 -t 4 -Q 1 -s 4096 -e -n 1000000 127.0.0.1
		wait_until -t 300 grep -q '#bytes' "$CLIENT_LOG" || fail "$(<"$CLIENT_LOG")"
	done
	cpu_under --no-rings
	without=$CPU
	cpu_under --rings
	assert_equal "$(last_report '[.consumers[].rails[].ring_ops.read.count | values] | length')" 8
	CPU=$(calculate "$CPU - $without")
	say "$(printf 'Reading the rings of eight ranks of 64 QPs: %.1f%% of a CPU, goal 3: %s' "$CPU" "$(verdict "$CPU" 3)")"
	stop_background
	connectx unload
}

# seconds_to_set_up [PREFIX...]: of one process that makes and connects 2,000 QPs.
seconds_to_set_up() {
	"$@" "$ROOT/build/scripts/bench/crowd" 1 1 1000 2>/dev/null
}

@test "setup" {
	compare "Setting up 2,000 QPs under --exact" s "$(seconds_to_set_up "$IBTRACE" procs --exact -o /dev/null --)" \
		untraced "$(seconds_to_set_up)" 1.5
}

# sees_node PORTS PROCESSES QPS
sees_node() {
	wait_for_reports 2
	[ "$(tail -n 2 "$REPORTS" | head -n 1 | jq -r '[.consumers[] | select(.name == "crowd")] as $crowd
		| "\([.adapters[].ports[]] | length) \($crowd | length) \([$crowd[].rails[].qp_count] | add)"')" = "$*" ]
}

# measure_node RAILS PROCESSES: sets CPU, in milliseconds a second, and MEMORY.
measure_node() {
	local log=$BATS_TEST_TMPDIR/crowd-$2.log before started count
	rails "$1"
	background "$log" "$ROOT/build/scripts/bench/crowd" "$1" "$2"
	wait_until -t 600 test -s "$log"
	assert_equal "$(<"$log")" ready
	in_own_cgroup start_ibtrace procs 1
	wait_until -t 120 sees_node $(($1 * 2)) "$2" $(($2 * 20))
	# New QPs are watched more closely for their first seconds.
	sleep 4
	count=$(report_count) before=$(cpu_ns "$IBTRACE_PID") started=$EPOCHREALTIME
	sleep 10
	CPU=$(calculate "($(cpu_ns "$IBTRACE_PID") - $before) / 1e6 / ($EPOCHREALTIME - $started)")
	(($(report_count) - count >= 9)) || fail "ibtrace fell behind, so its CPU time says too little"
	MEMORY=$(memory_mb "$IBTRACE_PID")
	stop_ibtrace
}

@test "scale" {
	local usual
	nvme-target -d
	measure_node 4 100
	usual=$CPU
	stop_background
	measure_node 40 1000
	compare "CPU with 80 ports, 20,000 QPs and 1,000 processes" ms/s "$CPU" "a tenth of each" "$usual" 12
	say "$(printf 'CPU at that size: %.0f ms/s, goal 250: %s' "$CPU" "$(verdict "$CPU" 250)")"
	say "$(printf 'Memory at that size, maps included: %.1f MB, goal 100: %s' "$MEMORY" "$(verdict "$MEMORY" 100)")"
	# The guest ends sooner than it would take the crowd down.
	: >"$BATS_TEST_TMPDIR/background.pids"
}

# One after the other on one idle adapter, since it cannot tell who asked.
@test "firmware-commands" {
	local before ours
	connectx load 1
	start_reports -d mlx5_0
	before=$(firmware_commands 0)
	wait_until -t 90 has_lines "$REPORTS" $(($(line_count "$REPORTS") + 60))
	ours=$(calculate "($(firmware_commands 0) - $before) / 60")
	stop_background
	# It gives up on all devices when one of them is Soft-RoCE.
	mkdir -p "$BATS_TEST_TMPDIR/class/infiniband"
	ln -s /sys/class/infiniband/mlx5_0 "$BATS_TEST_TMPDIR/class/infiniband"
	start_node_exporter "$BATS_TEST_TMPDIR"
	before=$(firmware_commands 0)
	scrape >/dev/null
	say "$(printf 'Firmware commands per idle port and second: %.1f, node_exporter %d; goal 8: %s' \
		"$ours" $(($(firmware_commands 0) - before)) "$(verdict "$ours" 8)")"
	stop_background
	connectx unload
}
