// SPDX-License-Identifier: Apache-2.0
#include "view/text/procs.h"
#include "cli/commands.h"
#include "cli/text_view.h"

int run_procs(struct options *options)
{
	return text_view_run(options, procs_render, csv_procs);
}
