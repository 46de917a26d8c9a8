// SPDX-License-Identifier: Apache-2.0
#include "feed/unmatched.h"

#include "base/log.h"
#include "base/text.h"

void unmatched_begin(struct unmatched *unmatched, const struct selection *selection)
{
	*unmatched = (struct unmatched){ 0 };
	vec_copy(&unmatched->left.processes, &selection->processes);
	vec_copy(&unmatched->left.jobs, &selection->jobs);
}

static void note_job(struct unmatched *unmatched, const struct identity *identity)
{
	const char *name = job_name_of(identity);
	char word[sizeof(identity->pod_name) + 2];

	TEXT_FORMAT(word, " %s,", name);
	if (name[0] && !strstr(unmatched->jobs_seen, word) &&
	    strlen(unmatched->jobs_seen) + strlen(word) < sizeof(unmatched->jobs_seen))
		TEXT_APPEND(unmatched->jobs_seen, "%s", word);
}

void unmatched_feed(struct unmatched *unmatched, const struct snapshot *snapshot)
{
	struct selection *left = &unmatched->left;

	vec_each(consumer, &snapshot->consumers) {
		if (selection_is_empty(left))
			return;
		vec_keep(process, &left->processes, !descends_from(&consumer->identity, process));
		vec_keep(job, &left->jobs, !is_of_job(&consumer->identity, *job));
		note_job(unmatched, &consumer->identity);
	}
}

void unmatched_end(struct unmatched *unmatched)
{
	const int length = (int)strlen(unmatched->jobs_seen);

	vec_each(process, &unmatched->left.processes)
		log_line("-p %u: neither it nor a descendant was seen with a QP", process->pid);
	vec_each(job, &unmatched->left.jobs)
		log_line("job %s: none of its processes was seen with a QP (jobs seen:%.*s)", *job,
		         length ? length - 1 : (int)strlen(" none"),
		         length ? unmatched->jobs_seen : " none");
	vec_free(&unmatched->left.processes);
	vec_free(&unmatched->left.jobs);
}
