# SPDX-License-Identifier: Apache-2.0
# The two commands that work on a new machine. Each builds in a make of its own, since this one
# was read before the packages were there.

# Which suites `make test` runs: see scripts/run-tests. CI adds the linters and Linux 6.1.
SUITES ?= unit cli lab:6.12

BUILD_IN_PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: run test lint-rig

run:
	@scripts/install-packages build
	@$(MAKE) $(BUILD_IN_PARALLEL) all
	@scripts/demo

test:
	@scripts/install-packages build lab test $(filter lint,$(SUITES))
	@$(MAKE) $(BUILD_IN_PARALLEL) all test-programs
	@MAKEFLAGS= scripts/run-tests $(SUITES)

# Apart from `lint`, since it downloads a kernel's headers.
lint-rig:
	$(say) TIDY "the test modules"
	$(Q)scripts/lab/tidy-rig 6.12
