#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# One `serve`, with the capabilities of its systemd unit, scraped by Debian's Prometheus.

# bats file_tags=once

load helpers
load ../support/serve

setup_file() {
	local capabilities
	rails 1
	nvme-target
	[ ! -d /sys/module/mlx5_ib ] || rmmod mlx5_ib
	capabilities=$(sed -n 's/^AmbientCapabilities=//p' "$ROOT/packaging/ibtrace-serve.service")
	capabilities=${capabilities,,} capabilities=${capabilities//cap_/+} capabilities=${capabilities// /,}
	start_serve setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps "$capabilities" \
		--ambient-caps "$capabilities" "$IBTRACE" serve -d 'rxe0?' --expect 8x400 500ms
	start_prometheus
}

teardown_file() {
	stop_background
}

query_gives() {
	[[ $(query "$1") == *",\"$2\"]}]}}" ]]
}

@test "serve: a process with an odd name keeps its series after it exits, and promtool accepts it" {
	local program=$BATS_TEST_TMPDIR/$'a"b\n\\\xff'
	local labels='device="rxe0a",port="1",kind="process",command="a\"b\n\\�"'
	ln -s "$(command -v ib_write_bw)" "$program"
	start_pair 0 "$program" -s 65536 -t 1 --run_infinitely
	wait_until eval "[[ \$(metric 'ibtrace_consumer_bytes_total{$labels,direction=\"tx\"}') == [1-9]* ]]"
	stop_background
	wait_until metric_is "ibtrace_consumer_queue_pairs{$labels}" 0
	run -0 scrape
	[[ $output == *"ibtrace_consumer_bytes_total{$labels,direction=\"tx\"} "[1-9]* ]]
	promtool check metrics <<<"$output"
}

@test "serve: Prometheus returns the bytes and the requests of an NVMe-oF workload" {
	local target='device="rxe0b",command="nvmet_rdma",operation="write"'
	dd if=/dev/nvme-rail0 of=/dev/null bs=64k count=100 iflag=direct status=none
	wait_until query_gives "sum(ibtrace_consumer_request_bytes_total{$target})" 6553600
	query_gives "sum(ibtrace_consumer_requests_total{$target})" 100
}

@test "serve: it has dropped what loads probes, and says that a new driver needs a restart" {
	assert_equal "$(capabilities_of "$SERVE_PID")" cap_dac_read_search,cap_sys_ptrace,cap_syslog,cap_bpf
	assert_equal "$(metric 'ibtrace_evidence_state{evidence="kernel",state="on"}')" 1
	modprobe mlx5_ib
	wait_until grep -q 'mlx5.*restart' "$SERVE_LOG" || fail "$(<"$SERVE_LOG")"
	assert_equal "$(metric 'ibtrace_evidence_state{evidence="kernel",state="partial"}')" 1
	rmmod mlx5_ib
}

# traces_nvme COMMAND...: runs an ibtrace, and expects the exact bytes of ten reads from it.
traces_nvme() {
	REPORTS=$BATS_TEST_TMPDIR/reports.json IBTRACE_LOG=$BATS_TEST_TMPDIR/log
	spawn "$@" procs --json 200ms >"$REPORTS" 2>"$IBTRACE_LOG"
	export IBTRACE_PID=$!
	wait_for_reports 1
	dd if=/dev/nvme-rail0 of=/dev/null bs=64k count=10 iflag=direct status=none
	stop_ibtrace
	assert_equal "$(total 'consumer("nvmet_rdma") | rail("rxe0b") | .ops.write.bytes')" 655360
}

@test "packages: the binary of the .deb traces" {
	cd "$BATS_TEST_TMPDIR"
	dpkg-deb --extract "$ROOT"/build/dist/ibtrace_*_amd64.deb root
	traces_nvme root/usr/bin/ibtrace
}

@test "packages: the binary of the tarball traces in a chroot that holds only /proc and /sys" {
	cd "$BATS_TEST_TMPDIR"
	mkdir -p root/{proc,sys}
	tar -xzf "$ROOT"/build/dist/ibtrace-*-x86_64.tar.gz -C root --strip-components=2 --wildcards '*/bin/ibtrace'
	traces_nvme unshare --mount sh -c \
		'mount -t proc proc root/proc && mount -t sysfs sys root/sys && exec chroot root /ibtrace "$@"' -
}
