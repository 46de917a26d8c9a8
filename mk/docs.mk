# SPDX-License-Identifier: Apache-2.0
# `make docs` writes the generated pages of docs/reference anew. A test holds them to the tables.

.PHONY: docs
docs: $(BUILD)/ibtrace $(BUILD)/scripts/docs/tables
	$(Q)scripts/write-reference docs/reference

$(BUILD)/scripts/docs/tables: $(BUILD)/scripts/docs/tables.o $(BUILD)/libibtrace.a
	$(say) LINK $@
	$(Q)$(CC) $^ $(LIBRARIES) -o $@

test-programs: $(BUILD)/scripts/docs/tables
-include $(wildcard $(BUILD)/scripts/docs/*.d)
