# SPDX-License-Identifier: Apache-2.0
# tests/unit/NAME.c is a cmocka program, linked with tests/unit/support/ and the product's code.
# tests/programs/NAME.c is a workload or a mock; NAME_LIBRARIES in another file can add to its link.

UNIT_TESTS := $(basename $(wildcard tests/unit/*.c))
UNIT_SUPPORT := $(basename $(wildcard tests/unit/support/*.c))
TEST_PROGRAMS := $(basename $(wildcard tests/programs/*.c))
PROGRAM_SUPPORT := $(basename $(wildcard tests/programs/support/*.c))
mpi_exchange_LIBRARIES := -lmpi
mpi_allreduce_LIBRARIES := -lmpi
unruly_writer_LIBRARIES := -lmlx5

.PHONY: test-programs
test-programs: $(BUILD)/ibtrace $(BUILD)/sanitize/ibtrace $(TEST_PROGRAMS:%=$(BUILD)/%) \
	$(UNIT_TESTS:%=$(BUILD)/%) $(UNIT_TESTS:%=$(BUILD)/sanitize/%)

$(UNIT_TESTS:%=$(BUILD)/%): %: %.o $(UNIT_SUPPORT:%=$(BUILD)/%.o) $(BUILD)/libibtrace.a
	$(say) LINK $@
	$(Q)$(CC) $^ $(LIBRARIES) -lcmocka -o $@

$(UNIT_TESTS:%=$(BUILD)/sanitize/%): %: %.o $(UNIT_SUPPORT:%=$(BUILD)/sanitize/%.o) \
		$(BUILD)/sanitize/libibtrace.a
	$(say) LINK $@
	$(Q)$(CC) $(SANITIZERS) $^ $(LIBRARIES) -lcmocka -o $@

$(TEST_PROGRAMS:%=$(BUILD)/%): %: %.o $(PROGRAM_SUPPORT:%=$(BUILD)/%.o)
	$(say) LINK $@
	$(Q)$(CC) -Wl,--as-needed $^ $($(@F)_LIBRARIES) -libverbs -pthread -o $@
