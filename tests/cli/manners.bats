#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# How ibtrace behaves as a process: signals, COMMAND, descriptors, and reads that never return.
# shellcheck disable=SC2154 # run sets $stderr

load helpers
load ../support/serve

setup() {
	add_adapters 2
	OUT=$BATS_TEST_TMPDIR/out
}

# A FIFO that nobody writes stands in for a file whose driver does not answer.
block() {
	rm -f "$1"
	mkfifo "$1"
}

block_host_file() {
	block "$SYSFS/class/infiniband/mlx5_1/device/current_link_speed"
}

# is_blocked_in PID FUNCTION: one of its threads sleeps there in the kernel.
is_blocked_in() {
	grep -qsE "$2" "/proc/$1/task"/*/wchan
}

# Its own deadline is 1.8 s. The rest is for this shell, which polls, on a machine that may be busy.
assert_sigterm_ends() {
	local started=${EPOCHREALTIME/./}
	kill -TERM "$1"
	wait "$1" || true
	assert [ $((${EPOCHREALTIME/./} - started)) -lt 2500000 ]
}

thread_count() {
	sed -n 's/^Threads:\t//p' "/proc/$1/status"
}

@test "a host file that never answers costs its checks, and doctor says so" {
	block_host_file
	run -0 --separate-stderr ibtrace doctor --json 0.1 2
	assert_equal "$(json '[.adapters[].ports[].stale]')" $'[false,false]\n[false,false]'
	assert_equal "$(json '.host.unchecked[] | select(.id == "pcie-degraded").reason' | uniq)" \
		"a read of this host's files is stuck"
}

@test "SIGTERM ends it while a host file, a counter or its own output blocks" {
	local host counter output
	mkfifo "$OUT"
	exec 7<>"$OUT"
	spawn "$IBTRACE" --sysfs "$SYSFS" --json -o "$OUT" 10ms
	output=$!
	wait_until is_blocked_in $output pipe_write

	block_host_file
	spawn "$IBTRACE" doctor --sysfs "$SYSFS" >/dev/null
	host=$!
	block "$(port_dir mlx5_0)/counters/port_xmit_data"
	spawn "$IBTRACE" ports --sysfs "$SYSFS" -d mlx5_0 1 >/dev/null
	counter=$!
	wait_until is_blocked_in $host 'wait_for_partner|fifo_open'
	assert_sigterm_ends $host
	wait_until is_blocked_in $counter 'wait_for_partner|fifo_open'
	assert_sigterm_ends $counter
	assert_sigterm_ends $output
}

has_threads_up_to() {
	(($(thread_count "$IBTRACE_PID") <= $1))
}

@test "one thread reads all ports, and a stuck port costs one more however long it lasts" {
	add_adapters 12
	start_ibtrace ports --sysfs "$SYSFS" 0.05
	# The main thread, the sampler, the one that takes signals, and one that reads.
	wait_until has_threads_up_to 4
	block "$(port_dir mlx5_3)/counters/port_xmit_data"
	wait_for_reports 10
	wait_until has_threads_up_to 5
	# shellcheck disable=SC2016
	wait_until eval '[ "$(last_report "[.adapters[] | select(.ports[].stale).name]")" = "[\"mlx5_3\"]" ]'
}

@test "every signal that a batch system sends reaches COMMAND" {
	local signal pid status
	for signal in USR1 USR2 XCPU URG ALRM QUIT TERM RTMIN+1; do
		rm -f "$OUT" "$OUT.ready"
		# GNU parallel ignores SIGALRM, and a shell cannot trap what its caller ignores.
		spawn env --default-signal "$IBTRACE" ports --sysfs "$SYSFS" --json -o "$OUT" -- \
			bash -c "trap 'exit 42' $signal; : >'$OUT.ready'; while :; do sleep 0.05; done"
		pid=$!
		wait_until test -e "$OUT.ready"
		kill "-$signal" $pid
		status=0
		finish $pid || status=$?
		assert_equal "$signal $status $(wc -l <"$OUT")" "$signal 42 1"
	done
}

@test "a COMMAND that cannot start gives its error and status, and no report" {
	run -127 ibtrace ports -- "$OUT"
	assert_output "ibtrace: cannot run $OUT: No such file or directory"
	touch "$OUT"
	run -126 ibtrace doctor --json -- "$OUT"
	assert_output "ibtrace: cannot run $OUT: Permission denied"
}

@test "no file takes the place of a closed standard descriptor" {
	ibtrace record -x mlx5_9 -o "$OUT" 10ms 3 2>&- <&-
	zstd -qt "$OUT"
	run -1 bash -c '"$@" >&-' - "$IBTRACE" --sysfs "$SYSFS" --json 10ms 1
	assert_output --partial 'cannot write to the output: Bad file descriptor'
	ibtrace ports -o /dev/null -- test ! -e /proc/self/fd/0 <&-
}

with_open_files() {
	(ulimit "$1" "$2" && ibtrace "${@:3}")
}

@test "it raises its limit on open files, takes few for a port, and else names the limit" {
	add_adapters 16
	run -0 --separate-stderr with_open_files -Sn 32 --json 10ms 1
	assert_equal "$(json '[.adapters[].ports[].window.tx_bytes | numbers] | length')" 16
	run -0 --separate-stderr with_open_files -n $((16 * 12)) doctor --json 10ms 1
	assert_equal "$(json '[.adapters[].ports[].window.tx_bytes | numbers] | length')" 16
	for limit in 24 100; do
		run -1 with_open_files -n $limit doctor --json 10ms 1
		assert_output --regexp "^ibtrace: the limit of $limit open files is too low.*ulimit -n[^{]*$"
	done
}

@test "an option that a command ignores gets a warning, and the command runs" {
	run -0 --separate-stderr ibtrace ports --json --title x --fail-on info --slow 1ms 10ms 1
	assert_equal "$stderr" "$(printf 'ibtrace: ports ignores --%s\n' title slow fail-on)"
	run -0 --separate-stderr "$IBTRACE" procs --json --no-bpf --from "$BATS_TEST_DIRNAME/recordings/version-1.zst"
	assert_equal "$stderr" "ibtrace: --no-bpf does nothing to a recording"
	run -0 --separate-stderr ibtrace doctor --json --bits --by job --fail-on critical --qp-rate 9 10ms 1
	assert_equal "$stderr" ""
}

@test "serve: a client that shuts its write side gets the whole page" {
	add_adapters 8
	start_serve "$IBTRACE" serve --sysfs "$SYSFS" 60
	# The server is stopped meanwhile, so that the request and its end arrive together.
	# shellcheck disable=SC2016
	perl -MIO::Socket::INET -e 'kill STOP => $ARGV[1];
		my $socket = IO::Socket::INET->new($ARGV[0]) or die $!;
		print $socket "GET /metrics HTTP/1.1\r\nHost: test\r\n\r\n";
		shutdown $socket, 1;
		kill CONT => $ARGV[1];
		print <$socket>' "$ADDRESS" "$SERVE_PID" >"$OUT"
	assert_equal "$(sed '1,/^\r$/d' "$OUT")" "$(scrape)"
}
