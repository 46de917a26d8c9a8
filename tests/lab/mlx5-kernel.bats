#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# The kernel probes on the real mlx5 driver code. Loading them is slow in the guest, so one run of
# ibtrace for each attach method watches every scenario, each on a connection of its own. A test
# then holds the workload's parameters, the adapter's totals and ibtrace's figures against each other.

load helpers
load mlx5

METHODS=(fentry kprobe)
# Their QPs are older than the tracer, and the query of `refuser` fails.
OLD=(write read recv stale failed register unsignalled partial busy interrupt before refuser after)

# Chains of 64 whose sizes run from 3000 to 3063: 200 chains are 12,800 requests.
BULK=(count=12800 chain=64 sges=30 size=3000 step=1)
BULK_TOTALS="12800 $((200 * (64 * 3000 + 63 * 64 / 2)))"
TOTALS=({write,send,read,recv}_{count,bytes})
declare -gA QPNS

connect() {
	rig connect "$@"
	QPNS[$1]=$(qpn_of "$1")
}

note_truth() {
	qp_totals 0 "${QPNS[$1]}" "${TOTALS[@]}" >"$BATS_FILE_TMPDIR/$METHOD.adapter.$1"
}

make_old_qps() {
	local name
	QPNS=()
	connectx load
	QPNS[ib_core]=$(connectx qps 0 | awk '$4 == 8 { print $2 }')
	for name in "${OLD[@]}"; do
		connect "$name"
	done
	connect srq srq=1
	connectx set 0 refuse_query="${QPNS[refuser]}"
}

run_scenarios() {
	# This QP comes and goes under the tracer.
	rig connect send
	QPNS[send]=$(connectx qps 0 | awk 'END { print $2 }')
	rig post send op=send "${BULK[@]}"
	note_truth send
	rig destroy send
	unset 'QPNS[send]'

	rig post before op=write count=10 size=100
	rig post after op=read count=10 size=200

	rig post write op=write "${BULK[@]}"
	rig post read op=read "${BULK[@]}"
	rig receive recv "${BULK[@]}"
	rig receive srq "${BULK[@]}"

	rig receive stale size=777
	rig post stale op=write size=65536
	rig post stale op=send_imm size=100

	rig receive failed size=777
	rig receive failed count=5 deliver=0
	rig post failed op=write count=8 chain=8 size=1000 fail=3

	rig post register op=reg_mr count=150 chain=3 sges=2
	rig post register op=local_inv count=150
	rig post register op=send_inv size=16

	rig post unsignalled op=write_imm count=640 size=512 signal=64 ids=1

	rig post partial op=write count=16 chain=8 size=1000 step=100 bad=4
	rig post partial op=send count=8 chain=8 bad=1
	rig receive partial count=8 chain=8 size=50 bad=6

	# Joining a multicast group is a management datagram each way.
	ipoib

	rig post busy op=write count=20000 size=300 sges=30 irq=interrupt
}

# Leaves one small file for each figure, since starting jq for each would take minutes.
summarise() {
	local name value
	# shellcheck disable=SC2016
	reports '. as $all
		| ([.[].consumers[].name] | unique[] as $name
			| "\($name) " + ([("write", "send", "read", "recv") as $op | ("count", "bytes") as $field
				| $all | total(consumer($name) | rail("mlx5_0") | .ops[$op][$field])] | join(" "))),
		"evidence \(last.evidence.kernel.state)",
		"post_misses \(map(.lost.post_misses) | add)",
		"other_losses \(total(.lost | .map_full, .chain_truncated, .scatter_truncated, .unreadable,
			.unidentified_qp))"' |
		while read -r name value; do
			echo "$value" >"$BATS_FILE_TMPDIR/$METHOD.traced.$name"
		done
	for name in "${!QPNS[@]}"; do
		note_truth "$name"
	done
}

setup_file() {
	for METHOD in "${METHODS[@]}"; do
		make_old_qps
		start_ibtrace procs --attach "$METHOD" -d mlx5_0 1
		run_scenarios
		stop_ibtrace
		summarise
		connectx unload
	done
}

teardown_file() {
	stop_background
	connectx unload
}

# figure METHOD traced|adapter NAME
figure() {
	echo "$(<"$BATS_FILE_TMPDIR/$1.$2.$3")"
}

# assert_totals SCENARIO WRITE SEND READ RECV, each "COUNT BYTES".
assert_totals() {
	local method source
	for method in "${METHODS[@]}"; do
		for source in adapter traced; do
			assert_equal "$method $source: $(figure "$method" $source "$1")" "$method $source: ${*:2}"
		done
	done
}

# Prints the requests that the adapter saw and ibtrace did not count, one for each post call.
uncounted_posts() {
	local name seen counted bytes uncounted=0
	for name in busy:300 interrupt:64; do
		read -r seen _ <<<"$(figure "$1" adapter "${name%:*}")"
		read -r counted bytes _ <<<"$(figure "$1" traced "${name%:*}")"
		((seen > 0 && bytes == counted * ${name#*:})) ||
			fail "$name: $seen posted, $counted counted with $bytes bytes" || return
		uncounted=$((uncounted + seen - counted))
	done
	echo $uncounted
}

@test "mlx5: the probes are on and hit no limit" {
	for method in "${METHODS[@]}"; do
		assert_equal "$(figure "$method" traced evidence)" on
		assert_equal "$(figure "$method" traced other_losses)" 0
	done
}

@test "mlx5: 12,800 WRITEs in chains of 64 with 30 scatter entries" {
	assert_totals write "$BULK_TOTALS" "0 0" "0 0" "0 0"
}

@test "mlx5: 12,800 SENDs on a QP that comes and goes" {
	assert_totals send "0 0" "$BULK_TOTALS" "0 0" "0 0"
}

@test "mlx5: 12,800 READs" {
	assert_totals read "0 0" "0 0" "$BULK_TOTALS" "0 0"
}

@test "mlx5: 12,800 receives count what arrived, not their buffers" {
	assert_totals recv "0 0" "0 0" "0 0" "$BULK_TOTALS"
}

@test "mlx5: 12,800 shared receives" {
	assert_totals srq "0 0" "0 0" "0 0" "$BULK_TOTALS"
}

@test "mlx5: the stale byte_len of a WRITE or SEND completion is not counted" {
	assert_totals stale "1 65536" "1 100" "0 0" "1 777"
}

@test "mlx5: failed and flushed completions with a stale receive opcode are no receives" {
	for method in "${METHODS[@]}"; do
		assert_equal "$(figure "$method" adapter failed)" "2 2000 0 0 0 0 1 777"
		assert_equal "$(figure "$method" traced failed)" "8 8000 0 0 0 0 1 777"
	done
}

@test "mlx5: registrations and invalidations are no transfers" {
	assert_totals register "0 0" "1 16" "0 0" "0 0"
}

@test "mlx5: unsignalled requests with one id all count" {
	assert_totals unsignalled "640 327680" "0 0" "0 0" "0 0"
}

@test "mlx5: after a partial post only what was posted counts" {
	assert_totals partial "6 6600" "0 0" "0 0" "5 250"
}

@test "mlx5: a GSI send and receive count once, though their posts nest" {
	for method in "${METHODS[@]}"; do
		read -r _ _ sent _ _ _ received _ <<<"$(figure "$method" adapter ib_core)"
		assert [ "$sent" -gt 0 ]
		assert_equal "$(figure "$method" traced ib_core)" \
			"0 0 $sent $((sent * 256)) 0 0 $received $((received * 256))"
	done
}

@test "mlx5: QPs on either side of one whose query fails are counted" {
	assert_totals before "10 1000" "0 0" "0 0" "0 0"
	assert_totals after "0 0" "0 0" "10 2000" "0 0"
}

@test "mlx5, fentry: posts from interrupts are counted or reported lost" {
	uncounted=$(uncounted_posts fentry)
	echo "# uncounted $uncounted of $(figure fentry adapter interrupt | cut -d' ' -f1)" >&3
	assert_equal "$(figure fentry traced post_misses)" "$uncounted"
}

@test "mlx5, kprobes: posts from interrupts add up, or the loss is null where Linux cannot count it" {
	uncounted=$(uncounted_posts kprobe)
	echo "# uncounted $uncounted of $(figure kprobe adapter interrupt | cut -d' ' -f1)" >&3
	[[ $(uname -r) != 6.1.* ]] || uncounted=null
	assert_equal "$(figure kprobe traced post_misses)" "$uncounted"
}
