# SPDX-License-Identifier: Apache-2.0
# The benchmark of the probes in applications; docs/internals/overhead.md has its figures.

$(BUILD)/tests/bench/user_slowdown: %: %.o $(BUILD)/libibtrace.a
	$(say) LINK $@
	$(Q)$(CC) $^ $(LIBRARIES) -o $@

test-programs: $(BUILD)/tests/bench/user_slowdown
