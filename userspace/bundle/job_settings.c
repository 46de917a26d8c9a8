// SPDX-License-Identifier: Apache-2.0
#include "bundle/job_settings.h"

#include <errno.h>
#include <fnmatch.h>

#include "base/text.h"
#include "bundle/redacted_snapshot.h"
#include "collect/os/process.h"
#include "model/host.h"

#define WANTED "@(NCCL|UCX|FI)_*"
/* Partition and memory keys, and a bypass, are no secrets. */
#define SECRET "*@([^PRM]KEY|[^_][PRM]KEY|TOKEN|SECRET|[^Y]PASS|AUTH|CREDENTIAL)*"

static char *lines_of(const struct environment *environment)
{
	char *lines = NULL;
	size_t size = 0;
	FILE *out = must_open_memstream(&lines, &size);

	for (const char *entry = NULL; (entry = environment_next(environment, entry));) {
		char name[128], safe[4096];

		TEXT_FORMAT(name, "%.*s", (int)strcspn(entry, "="), entry);
		if (fnmatch(WANTED, name, FNM_EXTMATCH))
			continue;

		const bool is_secret = !fnmatch(SECRET, name, FNM_EXTMATCH | FNM_CASEFOLD);

		fprintf(out, "  %s%s\n",
		        text_printable(safe, sizeof(safe), is_secret ? name : entry, false),
		        is_secret ? " (withheld)" : "");
	}
	fclose(out);
	return lines;
}

static void read_process(job_settings *settings, struct process_id id,
                         const struct selection *selection, struct redactor *redactor)
{
	struct identity identity;

	if (!id.pid || vec_find(known, settings, known->id.pid == id.pid) ||
	    !process_identify(id.pid, &identity) ||
	    identity.process.start_ticks != id.start_ticks ||
	    !selection_takes(selection, &identity))
		return;

	const struct environment environment = environment_of(id.pid);
	char why[96];

	TEXT_FORMAT(why, "  cannot be read: %s\n", strerror(errno));

	struct process_settings *process = vec_push(settings);

	process->id = id;
	process->lines = environment.text ? lines_of(&environment) : must_strdup(why);
	text_printable(process->name, sizeof(process->name), identity.name, false);
	redactor_learn(redactor, "user", environment_get(&environment, "USER"));
	redactor_learn_host(redactor, environment_get(&environment, "MASTER_ADDR") ?: "");
	free(environment.text);
}

void job_settings_read(job_settings *settings, const struct snapshot *snapshot,
                       const struct selection *selection, struct redactor *redactor)
{
	vec_each(consumer, &snapshot->consumers)
		read_process(settings, consumer->identity.process, selection, redactor);
	/* These have the ranks that fell back to TCP, whose settings matter most. */
	for (size_t i = 0; snapshot->host && i < snapshot->host->processes.count; i++) {
		const struct host_process *process = &snapshot->host->processes.items[i];

		read_process(settings, (struct process_id){ process->pid, process->start_ticks },
		             selection, redactor);
	}
}

void job_settings_print(const job_settings *settings, FILE *out)
{
	if (!settings->count)
		fputs("No running process was seen to use RDMA.\n", out);
	vec_each(first, settings) {
		if (vec_find(like, settings, text_equal(like->lines, first->lines)) != first)
			continue;
		vec_each(process, settings) {
			if (text_equal(process->lines, first->lines))
				fprintf(out, "%s[%u]\n", process->name, process->id.pid);
		}
		fprintf(out, "%s\n", first->lines[0] ? first->lines : "  none is set\n");
	}
}

void job_settings_free(job_settings *settings)
{
	vec_each(process, settings)
		free(process->lines);
	vec_free(settings);
}
