// SPDX-License-Identifier: Apache-2.0
#include "view/text/ports.h"
#include "cli/commands.h"
#include "cli/text_view.h"

int run_ports(struct options *options)
{
	return text_view_run(options, ports_render, csv_ports);
}
