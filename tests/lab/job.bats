#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# job and bundle, over real processes in the cgroup of a Slurm job.

# bats file_tags=once
# shellcheck disable=SC2153 # the helpers set these

load helpers
load mlx5

GROUP=/sys/fs/cgroup/slurmstepd.scope/job_4711

setup_file() {
	rails 1
	connectx load 2
}

teardown_file() {
	connectx unload
}

# in_step NUMBER COMMAND...
in_step() {
	mkdir -p "$GROUP/step_$1"
	echo $BASHPID >"$GROUP/step_$1/cgroup.procs"
	exec "${@:2}"
}

epoch_ms() {
	date -d "$1" +%s%3N
}

# bats test_tags=slow
@test "job: three short steps are summed from the flight recorder, and dated" {
	local folder step began ended bytes least most start end truth=$((600 * 65536))
	folder=$(scratch)/flight
	connectx set 0 rate=10000000
	start_ibtrace record -o "$folder" --max-size 10M -d 'mlx5_?' 1
	wait_for_reports 2
	for step in 1 2 3; do
		start_server ib ib_write_bw -s 65536 -n $((100 * step))
		began=${began:-$(epoch_ms now)}
		(RANK=0 in_step $step "${CLIENT[@]}" >/dev/null)
		ended=$(epoch_ms now)
		finish "$SERVER_PID"
		wait_for_reports 1
	done
	wait_for_reports 3
	stop_ibtrace
	REPORTS=$(scratch)/job.json
	"$IBTRACE" job 4711 --from "$folder" --json >"$REPORTS"
	read -r bytes least most start end < <(last_report '"\(.tx_bytes) \(.tx_bytes_min) \(.tx_bytes_max) \(.start) \(.end)"')
	start=$(($(epoch_ms "$start") - began)) end=$(($(epoch_ms "$end") - ended))
	echo "# $bytes ($least to $most) of $truth; start $start ms and end $end ms off" >&3
	assert_near "$bytes" $truth 2
	((least <= truth && truth <= most && ${start#-} < 1000 && ${end#-} < 1000))
}

# bats test_tags=slow
@test "bundle: it has the job's settings and no secret; redacted, no name or address of the node" {
	local name bundle secrets=(gpu-secret-07 alice 192.0.2. c000:020)
	cd "$BATS_TEST_TMPDIR"
	hostname gpu-secret-07
	grep -q ^alice: /etc/passwd || echo 'alice:x:1234:1234::/home/alice:/bin/sh' >>/etc/passwd
	echo '<3>rxe0a: no answer from 192.0.2.2 on gpu-secret-07 for alice' >/dev/kmsg
	start_server 0 ib_write_bw -s 4096 -t 1 --run_infinitely
	background client.log in_step 0 env API_TOKEN=hunter2 MY_NCCL_KEY=hunter2 NCCL_S3_ACCESSKEY=hunter2 NCCL_DEBUG=INFO \
		NCCL_COMM_ID=192.0.2.2:80 UCX_LOG_FILE=/home/alice/gpu-secret-07.log \
		setpriv --reuid 1234 --regid 1234 --clear-groups "${CLIENT[@]}"
	wait_for_traffic r0a
	"$IBTRACE" bundle --job 4711 -o plain.tar.zst 1
	"$IBTRACE" bundle --job 4711 --redact -o redacted.tar.zst 1
	hostname lab
	for bundle in plain redacted; do
		tar -xf $bundle.tar.zst
		{ cat ibtrace-bundle/*.{txt,json} && zstdcat ibtrace-bundle/recording.zst; } >$bundle
		grep -q NCCL_DEBUG=INFO $bundle
		grep -q 'rxe0a: no answer from' $bundle
		refute grep hunter2 $bundle
	done
	for name in /sys/class/infiniband/{rxe0?,mlx5_?}/ports/1/gids/0; do
		name=$(cut -d: -f5- "$name")
		secrets+=("$name" "${name//:/}" "$(sed -E 's/(^|:)0{1,3}/\1/g' <<<"$name")")
	done
	for name in gpu-secret-07 alice 192.0.2.; do grep -qF "$name" plain; done
	for name in "${secrets[@]}"; do refute grep -oF "$name" redacted; done
}
