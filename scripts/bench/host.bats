#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# The rows that need no RDMA: a node of nine adapters, sampled and scraped once a second.

load ../../tests/cli/helpers
load measure

setup() {
	if [ -n "${BENCH_SYSFS:-}" ]; then SYSFS=$BENCH_SYSFS; else add_adapters 9; fi
}

@test "report-cpu" {
	local ours theirs OURS THEIRS
	start_reports --sysfs "$SYSFS"
	start_node_exporter "$SYSFS"
	follow_reports 1
	ours=$(cpu_ns "$OURS") theirs=$(cpu_ns "$THEIRS")
	follow_reports "$SAMPLES"
	compare "CPU per JSON report" ms "$(calculate "($(cpu_ns "$OURS") - $ours) / $SAMPLES / 1e6")" \
		"node_exporter" "$(calculate "($(cpu_ns "$THEIRS") - $theirs) / $SAMPLES / 1e6")" 0.1
}
