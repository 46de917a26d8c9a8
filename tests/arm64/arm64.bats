#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# The cross-build, under QEMU's user mode, which cannot load BPF. `make test-arm64` runs this,
# and then the short suite on an arm64 kernel.

load ../cli/helpers
load ../support/serve

ARM64=$ROOT/build/arm64

@test "arm64: the binary is static, and reads and serves a port" {
	run -0 readelf --file-header --dynamic "$ARM64/ibtrace"
	assert_line --regexp 'Machine: +AArch64'
	assert_line --partial 'no dynamic section'
	add_adapter mlx5_0
	set_traffic mlx5_0 921770677727356 0
	run -0 --separate-stderr qemu-aarch64 "$ARM64/ibtrace" ports --sysfs "$SYSFS" --json 100ms 1
	assert_equal "$(json '.adapters[0].ports[0].counters.tx_bytes')" 921770677727356
	start_serve qemu-aarch64 "$ARM64/ibtrace" serve --sysfs "$SYSFS" 100ms
	set_traffic mlx5_0 921770677731452 0
	wait_until metric_is 'ibtrace_port_bytes_total{device="mlx5_0",port="1",direction="tx"}' 4096
}

@test "arm64: every BPF object is built, and kprobes read arm64's registers" {
	local source
	for source in "$ROOT"/bpf/*/*.bpf.c; do
		[ -s "$ARM64/bpf/$(basename "$source" .c).o" ]
	done
	# The saved stack pointer follows 31 registers on arm64, and 19 on x86.
	run -0 llvm-objdump --disassemble --section=kretprobe "$ARM64/bpf/driver.bpf.o"
	assert_output --partial " + $((31 * 8)))"
	refute_output --partial " + $((19 * 8)))"
}
