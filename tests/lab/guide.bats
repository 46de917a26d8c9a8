#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# Runs each command of docs/guide that is not marked as needing a cluster, beside a job 81234.

# bats file_tags=slow

load helpers
load mlx5

teardown() {
	stop_background
	connectx unload
}

# Its pages run at once, as they mostly wait. doctor's 3 is an answer too.
run_page() {
	local line status
	mkdir "$1" && cd "$1" || return
	while read -r line; do
		status=0
		bash -o pipefail -c "${line//sudo /}" </dev/null || status=$?
		[[ $status == [03] ]] || { echo "status $status: $line" && return 1; }
	done < <(commands_of "$1" | grep -v 'ibtrace record')
}

commands_of() {
	# shellcheck disable=SC2016 # Markdown's backquotes
	sed -n '/^```sh$/,/^```$/{//!p}' "$ROOT/docs/guide/$1" | grep -v '# needs a cluster'
}

@test "guide: every command runs" {
	local page group=/sys/fs/cgroup/slurmstepd.scope/job_81234/step_0
	local -A pids
	cd "$BATS_TEST_TMPDIR"
	mkdir -p bin $group
	ln -s "$IBTRACE" bin/ibtrace
	PATH=$PWD/bin:$PATH
	connectx load 2
	connectx set 0 rate=1000000
	background job.log bash -c "echo \$\$ >$group/cgroup.procs && exec sync-job lockstep 65536 bursty mlx5_0 mlx5_1"
	wait_until has_said ready job.log 2
	background record.log bash -c "$(commands_of last-night.md | sed -n 's/^sudo \(ibtrace record\)/exec \1/p')"
	wait_until ibtrace job 81234 --from /var/lib/ibtrace &>/dev/null
	for page in "$ROOT"/docs/guide/*.md; do
		page=${page##*/}
		background "$page.log" run_page "$page"
		pids[$page]=$!
	done
	for page in "${!pids[@]}"; do
		finish "${pids[$page]}" || fail "$page: $(tail -n 5 "$page.log")"
	done
	grep -q 'Job 81234' accounting.md.log
	grep -q doctor.txt ticket.md.log
}
