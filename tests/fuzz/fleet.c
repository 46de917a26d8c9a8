// SPDX-License-Identifier: Apache-2.0
/* The input is a file for `ibtrace fleet`. */

#include "fleet/input/input.h"
#include "fleet/judge.h"
#include "support/input.h"
#include "view/fleet_view.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = input_as_file(data, size)->path;
	const struct report_options options = { 0 };
	const struct style style = style_for(stdout, false, size % 2);
	struct fleet fleet = { .options = &options };

	if (fleet_read(&fleet, &(string_list){ &path, 1, 1 }, fleet_open_text, NULL)) {
		fleet_judge(&fleet);
		fleet_print_text(&fleet, &style, true, stdout);
		fleet_print_json(&fleet, stdout);
	}
	fleet_free(&fleet);
	return 0;
}
