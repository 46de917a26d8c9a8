// SPDX-License-Identifier: Apache-2.0
#include "diagnose/review.h"

#include "base/numbers.h"

struct port_record *watch_port(struct watch *watch, uint32_t serial)
{
	vec_each(record, &watch->ports) {
		if (record->serial == serial)
			return record;
	}

	struct port_record *added = vec_push(&watch->ports);

	added->serial = serial;
	return added;
}

uint64_t look_back(const struct report *report, uint64_t ns)
{
	return min_u64(report->earlier->monotonic_ns, excess_u64(report->later->monotonic_ns, ns));
}

uint64_t persistence_ns(const struct report *report)
{
	/* Whoever asks for a window of two seconds wants an answer from it. */
	return report->seconds >= seconds_from_ns(ABOUT_SECONDS(2)) ? ABOUT_SECONDS(2)
	                                                            : ABOUT_SECONDS(3);
}
