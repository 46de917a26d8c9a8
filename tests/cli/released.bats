#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# What a release gave, every later one gives too. It may give more.

load helpers

# bats test_tags=once
@test "every command line, JSON value and metric of 89e26c5 is still there" {
	local released=$BATS_TEST_DIRNAME/released
	add_adapters 2
	set_traffic mlx5_1 2000000000000 3000000000
	set_counter mlx5_1 symbol_error 12
	"$released/transcript" "$IBTRACE" "$SYSFS" "$BATS_TEST_TMPDIR" | sort -u >"$BATS_TEST_TMPDIR/now"
	[ -z "${WRITE_TRANSCRIPT:-}" ] || zstd -19 -qfo "$WRITE_TRANSCRIPT" "$BATS_TEST_TMPDIR/now"
	run -0 comm -23 <(zstdcat "$released/89e26c5.zst" | sort) "$BATS_TEST_TMPDIR/now"
	assert_output ''
	assert [ "$(zstdcat "$released/89e26c5.zst" | wc -l)" -gt 10000 ]
}

# A made-up tree has no consumers, so their metrics are looked for in the program itself.
# bats test_tags=once
@test "every metric that 89e26c5 could give still has its name" {
	local name
	while read -r name; do
		grep -qaP "$name\0" "$IBTRACE" || fail "$name has gone"
	done <"$BATS_TEST_DIRNAME/released/89e26c5.metrics"
	assert [ "$(wc -l <"$BATS_TEST_DIRNAME/released/89e26c5.metrics")" -gt 30 ]
}
