# SPDX-License-Identifier: Apache-2.0
# `run` and `test` work on a new machine. Each builds in a make of its own, since this one
# was read before the packages were there.

# Which suites `make test` runs: see scripts/run-tests. .ci/run adds most of the others.
SUITES ?= check lab:6.12

BUILD_IN_PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: run check test lint-rig

run:
	@scripts/install-packages build
	@$(MAKE) $(BUILD_IN_PARALLEL) all
	@scripts/demo

# All that needs no guest. It installs nothing.
check:
	@$(MAKE) $(BUILD_IN_PARALLEL) all test-programs
	@MAKEFLAGS= scripts/run-tests check

test:
	@scripts/install-packages build lab test $(if $(filter lint all,$(SUITES)),lint)
	@$(MAKE) $(BUILD_IN_PARALLEL) all test-programs
	@MAKEFLAGS= scripts/run-tests $(SUITES)

# Apart from `lint`, since it downloads a kernel's headers.
lint-rig:
	$(say) TIDY "the test modules"
	$(Q)scripts/lab/tidy-rig 6.12
