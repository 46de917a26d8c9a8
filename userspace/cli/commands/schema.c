// SPDX-License-Identifier: Apache-2.0
#include <errno.h>
#include <stdio.h>

#include "base/log.h"
#include "cli/commands.h"

extern const char report_schema[];

/* The file itself, so that the two cannot differ; mk/schema.mk has the dependency. */
__asm__(".pushsection .rodata\n"
        "report_schema:\n"
        ".incbin \"packaging/report.schema.json\"\n"
        ".byte 0\n"
        ".popsection");

int run_schema(struct options *options)
{
	FILE *out = options->output ? fopen(options->output, "we") : stdout;

	if (!out || fputs(report_schema, out) < 0 || (out == stdout ? fflush(out) : fclose(out))) {
		log_line("cannot write %s: %s", options->output ? options->output : "the schema",
		         strerror(errno));
		return STATUS_FAILED;
	}
	return STATUS_DONE;
}
