// SPDX-License-Identifier: Apache-2.0
#include "model/identity.h"

#include "base/text.h"

const char *consumer_kind_name(enum consumer_kind kind)
{
	static const char *const names[] = { "unknown", "process", "kernel", "group" };

	return names[kind];
}

bool selection_is_empty(const struct selection *selection)
{
	return !selection->processes.count && !selection->jobs.count;
}

static bool same_process(const struct process_id *wanted, const struct process_id *process)
{
	return wanted->pid == process->pid &&
	       (!wanted->start_ticks || wanted->start_ticks == process->start_ticks);
}

static bool descends_from(const struct identity *identity, const struct process_id *wanted)
{
	for (size_t i = 0; i < MAX_ANCESTORS && identity->ancestors[i].pid; i++) {
		if (same_process(wanted, &identity->ancestors[i]))
			return true;
	}
	return same_process(wanted, &identity->process);
}

bool selection_takes(const struct selection *selection, const struct identity *identity)
{
	if (vec_find(wanted, &selection->processes, descends_from(identity, wanted)))
		return true;
	if (vec_find(job, &selection->jobs,
	             text_equal(*job, identity->job) || text_equal(*job, identity->pod)))
		return true;
	return selection_is_empty(selection);
}
