// SPDX-License-Identifier: Apache-2.0
#include "diagnose/review.h"

#include "base/numbers.h"
#include "base/text.h"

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

static int compare_serial(const void *serial, const void *record)
{
	return compare_u64(*(const uint64_t *)serial,
	                   ((const struct process_record *)record)->serial);
}

struct process_record *watch_process(const struct watch *watch, const struct consumer *consumer)
{
	return vec_search(&watch->processes, &consumer->serial, compare_serial);
}

void finding_name_process(struct finding *finding, const struct identity *process)
{
	finding->pid = process->process.pid;
	finding->rank = process->rank;
	TEXT_COPY(finding->job, process->job);
	TEXT_FORMAT(finding->message, "%s (pid %u%s%s)", process->name, finding->pid,
	            process->job[0] ? ", job " : "", process->job);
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
