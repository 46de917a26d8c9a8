// SPDX-License-Identifier: Apache-2.0
#include "model/port_filter.h"

#include <fnmatch.h>
#include <limits.h>

#include "base/text.h"

bool port_pattern_matches(const char *pattern, const char *device, uint32_t port)
{
	char device_pattern[NAME_MAX + 1];
	char number[sizeof("4294967295")];

	TEXT_COPY(device_pattern, pattern);
	TEXT_FORMAT(number, "%u", port);

	char *slash = strchr(device_pattern, '/');

	if (slash)
		*slash = '\0';
	return fnmatch(device_pattern, device, 0) == 0 &&
	       (!slash || !port || fnmatch(slash + 1, number, 0) == 0);
}

bool port_filter_takes(const struct port_filter *filter, const char *device, uint32_t port)
{
	if (vec_find(pattern, &filter->except,
	             (port || !strchr(*pattern, '/')) &&
	                     port_pattern_matches(*pattern, device, port)))
		return false;
	if (vec_find(pattern, &filter->only, port_pattern_matches(*pattern, device, port)))
		return true;
	return !filter->only.count;
}
