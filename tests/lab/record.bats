#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# shellcheck disable=SC2154

# bats file_tags=once

load helpers

setup_file() {
	rails 1
	nvme-target
}

# The same view of the recording, by a user with no privilege.
replayed() {
	setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps=-all /proc/self/fd/5 "$@" \
		--from - 5<"$IBTRACE" <run.zst
}

@test "a recorded run gives the same JSON through --from as it gave live" {
	cd "$BATS_TEST_TMPDIR"
	local odd=$'a"b\\\n\xff\xc3'
	ln -s "$(command -v ib_write_bw)" "$odd"
	start_ibtrace record -o run.zst -d 'rxe0?' --qps --slow 1ns 0.5
	dd if=/dev/nvme-rail0 of=/dev/null bs=64k count=50 iflag=direct status=none
	start_server 0 ib_write_bw -s 65536 -n 50
	"./$odd" "${CLIENT[@]:1}" >client.log
	finish "$SERVER_PID"
	stop_ibtrace

	replayed procs --qps --json 0.5 >replayed.json
	cmp replayed.json "$REPORTS"

	REPORTS=whole.json
	replayed procs --json >"$REPORTS"
	replayed events --json >>"$REPORTS" 2>events.log
	assert_equal "$(reports '[
		(first | consumer("nvmet_rdma") | rail("rxe0b") | .ops.write.bytes),
		(first | consumer("nvme_rdma") | rail("rxe0a") | .ops.send.latency_ns.count > 0),
		(first | [.consumers[].name] | any(. == "a\"b\\\n\ufffd\ufffd")),
		any(.event == "completion-slow" and .consumer == "nvme_rdma")]')" "[$((50 * 65536)),true,true,true]"
}

@test "a file system that fills up ends the recording, and what it holds is readable" {
	cd "$BATS_TEST_TMPDIR"
	mkdir small
	mount -t tmpfs -o size=8k tmpfs small
	run --separate-stderr "$IBTRACE" record -o small/run.zst --no-bpf --json 20ms
	cp small/run.zst .
	umount small
	assert_failure 1
	[[ $stderr == *"No space left on device; the snapshots before this one are kept"* ]]
	assert_equal "$(replayed ports --json 20ms 2>/dev/null)" "$output"
}
