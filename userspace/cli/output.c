// SPDX-License-Identifier: Apache-2.0
#include "cli/output.h"

#include <errno.h>

#include "base/log.h"
#include "base/text.h"

bool output_open(struct output *output, const struct options *options)
{
	const bool to_file = options->output && !text_equal(options->output, "-");

	output->file = to_file ? fopen(options->output, "we") : stdout;
	if (!output->file) {
		log_line("cannot write %s: %s", options->output, strerror(errno));
		return false;
	}
	output->style = style_for(output->file, options->bits, options->ascii);
	return true;
}

int output_close(struct output *output)
{
	if (!(ferror(output->file) | fclose(output->file)) || errno == EPIPE)
		return STATUS_DONE;
	log_line("cannot write the output: %s", strerror(errno));
	return STATUS_FAILED;
}
