// SPDX-License-Identifier: Apache-2.0
#include "model/job_summary.h"

struct payload payload_of(const struct rail *rails, size_t count, enum direction way)
{
	struct flow sum = { 0 };
	bool is_known = true, is_bounded = true;

	for (size_t i = 0; i < count; i++) {
		flow_add(&sum, &rails[i].flow[way]);
		is_known &= rail_flow_is_known(&rails[i], way);
		is_bounded &= rail_bounds_are_known(&rails[i], way);
	}
	return (struct payload){ { sum.bytes, is_known },
		                 { sum.bytes_min, is_bounded },
		                 { sum.bytes_max, is_bounded },
		                 sum };
}

void job_summary_free(struct job_summary *job)
{
	vec_free(&job->ports);
	consumer_list_free(&job->processes);
	consumer_free(&job->whole);
	vec_free(&job->findings);
}
