#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# shellcheck disable=SC2154 # run sets $stderr

load helpers
load fleet

setup_file() {
	make_template
	export CLEAN=$BATS_FILE_TMPDIR/clean.json
	{ healthy 1 2 && starved gpu-3; } >"$CLEAN"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# Standard input must give just what the clean file does.
assert_reads_as_clean() {
	fleet 3
	assert_output "$("$IBTRACE" fleet --json "$CLEAN")"
}

# The script `node HOST` runs ibtrace on that node's tree. gpu-3 has a starved rail, gpu-4 dies
# halfway through its report, and gpu-5 has no ibtrace.
make_cluster() {
	local host
	for host in gpu-{1,2,3,4}; do
		new_sysfs "$PWD/$host"
		add_adapters 3
		case $host in
		gpu-3) drive mlx5_0=14100000000 mlx5_1=13900000000 mlx5_2=200000000 ;;
		gpu-[12]) drive mlx5_0=13700000000 mlx5_1=11500000000 mlx5_2=13000000000 ;;
		esac
	done
	cat >node <<-EOF
		#!/bin/sh
		# A launcher relays the two streams in any order, so a node that fails uses one.
		[ \$1 != gpu-5 ] || exec >&2
		echo "Welcome to \$1 {authorised use only}"
		echo "warning: /scratch is 93% full" >&2
		case \$1 in
		gpu-4) '$IBTRACE' --json --sysfs \$1 | head -c 2000; exit 1 ;;
		gpu-5) echo "sh: ibtrace: not found" >&2; exit 127 ;;
		*) exec '$IBTRACE' --json --sysfs \$1 ;;
		esac
	EOF
	chmod +x node
}

assert_cluster() {
	fleet 3
	assert_nodes 'gpu-1 ok, gpu-2 ok, gpu-3 ok, gpu-4 incomplete, gpu-5 failed'
	assert_verdict 'rail gpu-3 mlx5_2'
	assert_regex "$(json '.nodes[] | select(.status == "failed").error')" 'exit code 127.*not found'
}

@test "the real output of pdsh" {
	make_cluster
	assert_cluster < <(pdsh -R exec -w 'gpu-[1-5]' ./node %h 2>&1)
}

@test "the real output of clush, in colour" {
	make_cluster
	assert_cluster < <(clush --color=always --nostdin -R exec -w 'gpu-[1-5]' ./node %h 2>&1)
}

@test "clush -b gathers the output, and names failed nodes as a set" {
	fleet 3 < <(clush -b --nostdin -R exec -w 'gpu-[1-5]' "grep -F '\"%h\"' $CLEAN" 2>&1)
	assert_nodes 'gpu-1 ok, gpu-2 ok, gpu-3 ok, gpu-4 failed, gpu-5 failed'
}

# interleave FILE...: the files' lines in turn, each under its file's number as srun pads it.
interleave() {
	awk 'FNR == 1 { task++ } { printf "%d\t%2d: %s\n", FNR, task - 1, $0 }' "$@" | sort -sn | cut -f 2-
}

@test "srun --label cuts long lines, anywhere, and interleaves the pieces" {
	local width
	for width in 1024 3; do
		split -l 1 --filter "fold -bw $width >\$FILE" "$CLEAN" part-
		interleave part-* >labelled
		assert_reads_as_clean <labelled
	done
	fleet 3 < <(echo 'srun: job 81234 queued and waiting for resources' && cat labelled &&
		echo ' 3: slurmstepd: error: execve(): ibtrace: No such file or directory' &&
		echo 'srun: error: gpu-4: task 3: Exited with exit code 2' &&
		echo 'srun: error: gpu-3: task 2: Exited with exit code 3')
	assert_nodes 'gpu-1 ok, gpu-2 ok, gpu-3 ok, gpu-4 failed'
}

@test "mpirun tags each rank's lines" {
	assert_reads_as_clean < <(awk '{ print "[1," NR - 1 "]<stdout>:" $0 }' "$CLEAN")
}

@test "pretty-printed reports read the same: alone, in a list, and interleaved with messages" {
	assert_reads_as_clean < <(jq . "$CLEAN")
	assert_reads_as_clean < <(jq -S --tab -s . "$CLEAN")
	assert_reads_as_clean < <(jq -cs . "$CLEAN")
	split -l 1 --filter "jq . | sed '20a ibtrace: no BPF here\nConnection closed.' >\$FILE" "$CLEAN" part-
	assert_reads_as_clean < <(interleave part-*)
}

@test "files saved on Windows read the same" {
	local encoding
	jq . "$CLEAN" | sed 's/$/\r/' >windows
	assert_reads_as_clean < <(printf '\xef\xbb\xbf' && cat windows)
	assert_reads_as_clean < <(tr -d '\n' <windows)
	for encoding in UTF-16 UTF-16LE UTF-16BE; do
		assert_reads_as_clean < <(iconv -t "$encoding" windows)
	done
	fleet 0 < <(report 'nœud-😀' '1 1' | iconv -f UTF-8 -t UTF-16)
	assert_nodes 'nœud-😀 ok'
}

@test "quoted numbers and no-break spaces read the same, and a length that is no number is damage" {
	assert_reads_as_clean < <(jq -c '(.. | numbers) |= tostring' "$CLEAN")
	assert_reads_as_clean < <(jq . "$CLEAN" | sed 's/ /\xc2\xa0/g')
	fleet 3 < <(healthy 1 1 '.seconds = "n/a"')
	assert_nodes 'gpu-1 incomplete'
}

@test "half a report costs only its own node, even when the next is glued to it" {
	fleet 3 < <(healthy 4 4 | head -c 900 && cat "$CLEAN")
	assert_nodes 'gpu-1 ok, gpu-2 ok, gpu-3 ok, gpu-4 incomplete'
	assert_findings 'warning rail-idle gpu-3 mlx5_2, warning node-failed gpu-4'
	fleet 3 < <(healthy 4 4 | jq . | head -40 && jq . "$CLEAN")
	assert_nodes 'gpu-1 ok, gpu-2 ok, gpu-3 ok, gpu-4 incomplete'
	fleet 3 < <(echo 'b: Welcome' && printf 'a: ' && healthy 1 1 | head -c 900 && printf 'b: ' && healthy 1 1)
	assert_nodes 'a incomplete, b ok'
}

@test "a damaged report, a newer schema and an empty file are listed" {
	healthy 4 4 | sed 's/"seconds":1/"seconds":oops/' >damaged
	healthy 5 5 '.schema = 2' >newer
	: >gpu-6.json
	run -3 --separate-stderr "$IBTRACE" fleet --json "$CLEAN" damaged newer gpu-6.json
	assert_nodes 'gpu-1 ok, gpu-2 ok, gpu-3 ok, gpu-4 incomplete, gpu-5 failed, gpu-6.json failed'
}

@test "messages between unlabelled reports are no nodes" {
	assert_reads_as_clean < <(printf '%s\n' 'Warning: Permanently added gpu-1' 'module: loaded' \
		'{ maintenance on Friday' '[sudo] password:' '{"motd": 1}' && cat "$CLEAN")
}

@test "namesakes in different files stay apart" {
	healthy 1 1 >a
	starved gpu-1 >b
	run -3 --separate-stderr "$IBTRACE" fleet --json a b
	assert_nodes 'gpu-1 (a) ok, gpu-1 (b) ok'
}

@test "input without any report, or that cannot be read, fails and says why" {
	fleet 1 <<<'Permission denied'
	assert_regex "$stderr" 'standard input has no report.*Permission denied'
	run -1 "$IBTRACE" fleet "$CLEAN" missing
	assert_output --partial 'missing: No such file'
	run -1 "$IBTRACE" fleet .
	assert_output --partial 'is a folder'
}

assert_refused() {
	fleet 1
	assert_output ''
	assert_regex "$stderr" "past the limit of $1"
}

@test "endless input is refused at the limit that it passes" {
	assert_refused '16 MiB' </dev/zero
	assert_refused '32 levels' < <(yes '{"health":')
	assert_refused '32 levels' < <(printf '[%.0s' {1..40})
	assert_refused '16 MiB' < <(echo '{"health":[' && yes '1000000000,')
	assert_refused '.* 32768 items' < <(echo '{"adapters":[' && yes '{},')
	assert_refused 65536 < <(seq inf | sed 's/.*/gpu-&: hello/')
	assert_refused 65536 <<<'clush: gpu-[1-99999999999]: command timeout'
	assert_refused '1024 ports' < <(healthy 1 1 '.adapters[0].ports = [range(1025) | {port_number: .}]')
	truncate -s 3G large
	assert_refused '2048 MiB' <large
}
