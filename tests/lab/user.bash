# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# What the tests of probes in applications share.

WRITER=$PROGRAMS/timed_writer
export WRITER

# trace_command VIEW [OPTION...] -- COMMAND...: sets REPORTS, IBTRACE_LOG and COMMAND_LOG.
trace_command() {
	REPORTS=$(scratch)/command.json IBTRACE_LOG=$(scratch)/ibtrace.log
	COMMAND_LOG=$(scratch)/command.log
	"$IBTRACE" "$1" --json -o "$REPORTS" "${@:2}" >"$COMMAND_LOG" 2>"$IBTRACE_LOG" 3>&- ||
		fail "status $?: $(cat "$IBTRACE_LOG" "$COMMAND_LOG")"
}

# add_command OPERATION COUNT BYTES COMMAND...: notes a command, and what it will post.
add_command() {
	echo "${*:4} >&2 & echo \$! $1; wait \$!" >>"$BATS_TEST_TMPDIR/clients"
	echo "$2 $(($2 * $3)) 0 1" >>"$BATS_TEST_TMPDIR/expected"
}

# add_client RAIL OPERATION COUNT BYTES COMMAND...: the same for a pair, whose server it starts.
add_client() {
	start_server "$1" "${@:5}"
	add_command "${@:2:3}" "${CLIENT[@]}"
}

# assert_clients_are_exact DEVICE: runs the noted commands under ibtrace.
assert_clients_are_exact() {
	local filter='' pid operation
	trace_command procs --exact --budget 100 -- bash -e "$BATS_TEST_TMPDIR/clients"
	while read -r pid operation; do
		filter+="(process($pid) | rail(\"$1\") | \"\(.ops.$operation | \"\(.count) \(.bytes)\")"
		filter+=" \(.tx_estimated_bytes) \(.probed_fraction)\"),"
		grep -q "probing the posts of .*(pid $pid)" "$IBTRACE_LOG"
	done <"$COMMAND_LOG"
	assert_equal "$(last_report "${filter%,}")" "$(<"$BATS_TEST_TMPDIR/expected")"
}

# start_gated NAME COMMAND...: starts a test program that takes $GATE, and waits until its QPs are
# connected. Sets PID and LOG.
start_gated() {
	LOG=$(scratch)/$1.log
	background "$LOG" "${@:2}"
	PID=$!
	export PID
	wait_until grep -q ready "$LOG" || fail "$(<"$LOG")"
}

setup() {
	export GATE=$BATS_TEST_TMPDIR/gate
}

teardown() {
	stop_background
	tc qdisc del dev r0a root 2>/dev/null || true
}

wait_until_probed() {
	wait_until grep -q "probing the posts.*(pid $1)" "$IBTRACE_LOG" || fail "$(<"$IBTRACE_LOG")"
}

# The kernel gives a process this mapping when it first hits a uprobe that it has to step or
# return from, and never takes it away.
has_hit_a_probe() {
	grep -qF '[uprobes]' "/proc/$1/maps"
}

# has_breakpoints PID: whether its provider's code differs from the file.
has_breakpoints() {
	local range offset file start size
	read -r range _ offset _ _ file < <(grep 'r-xp.*librxe' "/proc/$1/maps")
	start=$((0x${range%-*})) size=$((0x${range#*-} - 0x${range%-*}))
	! dd if="/proc/$1/mem" iflag=skip_bytes,count_bytes skip=$start count=$size status=none |
		cmp -s -n $size -i "0:0x$offset" - "$file"
}

lacks_breakpoints() {
	! has_breakpoints "$1"
}
