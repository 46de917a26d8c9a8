// SPDX-License-Identifier: Apache-2.0
#include "model/identity.h"

#include "base/numbers.h"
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

bool descends_from(const struct identity *identity, const struct process_id *wanted)
{
	for (size_t i = 0; i < MAX_ANCESTORS && identity->ancestors[i].pid; i++) {
		if (same_process(wanted, &identity->ancestors[i]))
			return true;
	}
	return same_process(wanted, &identity->process);
}

/* Whether `longer` is `id` with a server's name, or with the number of an array's task. */
static bool extends(const char *longer, const char *id)
{
	return id[0] && text_starts_with(longer, id) && strchr(".[", longer[strlen(id)]);
}

bool is_of_job(const struct identity *identity, const char *job)
{
	/* Slurm 26.05 names a job's cgroup by its SLUID. */
	static const char scope[] = "slurmstepd.scope/";
	const char *folder = identity->job[0] ? strstr(identity->cgroup, scope) : NULL;
	char pod[sizeof(identity->pod_namespace) + sizeof(identity->pod_name)];

	TEXT_FORMAT(pod, "%s/%s", identity->pod_namespace, identity->pod_name);
	return extends(job, identity->job) || extends(identity->job, job) ||
	       text_equal(job, identity->pod) ||
	       (identity->pod_name[0] &&
	        (text_equal(job, identity->pod_name) || text_equal(job, pod))) ||
	       (folder && text_starts_with(folder + strlen(scope), job) &&
	        strcspn(folder + strlen(scope), "/") == strlen(job));
}

bool selection_takes(const struct selection *selection, const struct identity *identity)
{
	if (vec_find(wanted, &selection->processes, descends_from(identity, wanted)))
		return true;
	if (vec_find(job, &selection->jobs, is_of_job(identity, *job)))
		return true;
	return selection_is_empty(selection);
}

bool job_identity(const struct identity *member, struct identity *group)
{
	*group = (struct identity){ .kind = CONSUMER_GROUP };
	if (!member->job[0] && !member->pod[0])
		return false;
	TEXT_COPY(group->name, member->job[0] ? member->job : member->pod);
	TEXT_COPY(group->job, member->job);
	if (!member->job[0]) {
		TEXT_COPY(group->pod, member->pod);
		TEXT_COPY(group->pod_name, member->pod_name);
		TEXT_COPY(group->pod_namespace, member->pod_namespace);
	}
	TEXT_FORMAT(group->id, "%s:%s", member->job[0] ? "job" : "pod", group->name);
	return true;
}

bool same_job(const struct identity *a, const struct identity *b)
{
	if (a->job[0] || b->job[0])
		return text_equal(a->job, b->job);
	if (a->pod[0] || b->pod[0])
		return text_equal(a->pod, b->pod);
	return a == b || (a->ancestors[0].pid > 1 && a->ancestors[0].pid == b->ancestors[0].pid &&
	                  text_equal(a->name, b->name));
}

const char *job_name_of(const struct identity *identity)
{
	return identity->job[0]        ? identity->job
	       : identity->pod_name[0] ? identity->pod_name
	                               : identity->pod;
}

int identity_order(const struct identity *a, const struct identity *b)
{
	return compare_u64(b->rank.known, a->rank.known)
	               ?: strverscmp(job_name_of(a), job_name_of(b))
	               ?: compare_u64(a->rank.value, b->rank.value)
	               ?: strverscmp(a->name, b->name) ?: strverscmp(a->id, b->id);
}
