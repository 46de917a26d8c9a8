// SPDX-License-Identifier: Apache-2.0
/* The input is the text of a sysfs file. */

#include <assert.h>

#include "collect/os/sysfs_value.h"
#include "model/host.h"
#include "support/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = input_as_text(data, size);
	struct link link = { 0 };
	char address[ADDRESS_SIZE];
	char guid[sizeof(link.port_guid)];

	parse_rate(text, &link);
	assert(!link.bytes_per_second.known || link.bytes_per_second.value);
	assert(port_state_name(parse_port_state(text)));
	assert(strlen(after_code(text)) <= size);
	link_layer_name(parse_link_layer(text));
	roce_mtu(parse_counter(text).value);
	parse_hex(text);
	parse_guid(text, guid, sizeof(guid));
	gid_normalise(text, address);
	free(text);
	return 0;
}
