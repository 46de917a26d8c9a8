# SPDX-License-Identifier: Apache-2.0
# The assembler includes the schema, which the compiler's dependency files do not show.

$(BUILD)/userspace/cli/commands/schema.o $(BUILD)/sanitize/userspace/cli/commands/schema.o: packaging/report.schema.json
