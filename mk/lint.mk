# SPDX-License-Identifier: Apache-2.0
# `make lint` checks everything; `make build/tidy/userspace/base/text.c` checks one file.

C_FILES := $(shell find $(wildcard bpf include vmlinux userspace tests scripts) -name '*.[ch]')
SHELL_FILES := $(sort $(wildcard tests/*/*.bats tests/*/*.bash scripts/*/*.bash packaging/*.bash) \
	$(shell grep -rlsE '^\#!.*\b(ba)?sh$$' .ci scripts tests packaging))
HEADERS := $(filter %.h,$(C_FILES))
# Kernel modules need a kernel's headers and flags, so the lab's own rules check them.
TIDY_FILES := $(filter-out tests/connectx/% tests/rig/%,$(filter %.c,$(C_FILES)))

.PHONY: lint lint-format lint-shell lint-tidy format
lint: lint-format lint-shell lint-tidy

format:
	$(Q)clang-format -i $(C_FILES)

lint-format:
	$(say) FORMAT "$(words $(C_FILES)) files"
	$(Q)clang-format --dry-run --Werror $(C_FILES)

lint-shell:
	$(say) SHELL "$(words $(SHELL_FILES)) files"
	$(Q)shellcheck --external-sources --source-path=SCRIPTDIR $(SHELL_FILES)

lint-tidy: $(TIDY_FILES:%=$(BUILD)/tidy/%)

$(BUILD)/tidy/%: % $(HEADERS) .clang-tidy | $(SKELETONS)
	$(say) TIDY $<
	$(Q)mkdir -p $(@D)
	$(Q)clang-tidy --quiet $< -- $(if $(filter %.bpf.c,$<),$(BPF_FLAGS),$(LANGUAGE)) \
		$(TIDY_FLAGS) 2>$@.log || { cat $@.log; exit 1; }
	$(Q)touch $@
