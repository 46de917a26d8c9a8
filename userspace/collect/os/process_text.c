// SPDX-License-Identifier: Apache-2.0
#include "collect/os/process_text.h"

#include "base/numbers.h"
#include "base/text.h"

#define DIGITS        "0123456789"
#define HEX_DIGITS    "0123456789abcdef"
#define BASE32_DIGITS DIGITS "ABCDEFGHJKMNPQRSTVWXYZ"
#define SLUID_DIGITS  13

static struct figure leading_number(const char *text)
{
	char digits[24];
	uint64_t value = 0;

	TEXT_FORMAT(digits, "%.*s", (int)min_u64(strspn(text, DIGITS), sizeof(digits)), text);
	return text_to_u64(digits, &value) ? figure_of(value) : FIGURE_UNKNOWN;
}

bool parse_process_stat(const char *text, struct process_stat *stat)
{
	/* Counted from the state. The name can hold anything, so it ends at the last bracket. */
	enum {
		PARENT_FIELD = 1,
		USER_TIME_FIELD = 11,
		SYSTEM_TIME_FIELD = 12,
		START_FIELD = 19
	};
	const char *open = strchr(text, '(');
	const char *field = strrchr(text, ')');

	if (!open || !field || field < open)
		return false;
	TEXT_FORMAT(stat->name, "%.*s", (int)min_u64((uint64_t)(field - open - 1), 64), open + 1);
	for (int index = 0; (field = strchr(field, ' ')); index++) {
		field++;
		if (index == 0)
			stat->state = *field;
		if (index == PARENT_FIELD)
			stat->parent = (uint32_t)leading_number(field).value;
		if (index == USER_TIME_FIELD || index == SYSTEM_TIME_FIELD)
			stat->cpu_ticks = (index == USER_TIME_FIELD ? 0 : stat->cpu_ticks) +
			                  leading_number(field).value;
		if (index == START_FIELD) {
			stat->start_ticks = leading_number(field).value;
			return true;
		}
	}
	return false;
}

static const char *next_line(const char *line)
{
	const char *end = strchr(line, '\n');

	return end ? end + 1 : NULL;
}

const char *status_field(const char *text, const char *label)
{
	for (const char *line = text; line; line = next_line(line)) {
		if (text_starts_with(line, label))
			return line + strlen(label) + strspn(line + strlen(label), " \t");
	}
	return NULL;
}

struct figure parse_status_number(const char *text, const char *label)
{
	const char *field = status_field(text, label);

	return field ? leading_number(field) : FIGURE_UNKNOWN;
}

void parse_job_id(const char *text, struct identity *identity)
{
	if (strspn(text, DIGITS))
		TEXT_FORMAT(identity->job, "%.*s", (int)strspn(text, DIGITS "[]"), text);
}

static void find_job(const char *path, struct identity *identity)
{
	/* The job's id follows the second text, somewhere after the first. */
	static const char *const schedulers[][2] = {
		{ "slurm", "/job_" }, /* slurm/uid_1000/job_7, slurmstepd.scope/job_7 */
		{ "/pbs_jobs.service", "/jobid/" }, /* 7.server, 7[2].server */
		{ "/pbs_jobs.service", "/jobs/" },
		{ "/lsf/", "/job." }, /* lsf/CLUSTER/job.7.PID.TIME */
	};
	/* From Slurm 26.05 a SLUID, such as sEKNKTV3WPV500, stands in the job's place. */
	const char *scope = strstr(path, "slurmstepd.scope/s");
	const char *sluid = scope ? scope + strlen("slurmstepd.scope/") : "s";

	if (strspn(sluid + 1, BASE32_DIGITS) == SLUID_DIGITS)
		TEXT_FORMAT(identity->job, "%.*s", 1 + SLUID_DIGITS, sluid);
	for (size_t i = 0; i < ARRAY_SIZE(schedulers); i++) {
		const char *scheduler = strstr(path, schedulers[i][0]);
		const char *job = scheduler ? strstr(scheduler, schedulers[i][1]) : NULL;

		if (job)
			parse_job_id(job + strlen(schedulers[i][1]), identity);
	}
}

/*
 * kubepods/burstable/podUID, or kubepods-burstable-podUID.slice with underscores for dashes. From
 * another pod's cgroup namespace the first reads ../../podUID.
 */
static void find_pod(const char *path, struct identity *identity)
{
	const size_t shortest = 32;
	const size_t longest = 36;
	const char *pod = text_starts_with(path, "/../") ? path : strstr(path, "kubepods");

	while (pod && (pod = strstr(pod + 1, "pod"))) {
		const char *uid = pod + strlen("pod");
		const size_t length = strspn(uid, HEX_DIGITS "-_");

		if (length < shortest || length > longest)
			continue;
		TEXT_FORMAT(identity->pod, "%.*s", (int)length, uid);
		for (char *c = identity->pod; (c = strchr(c, '_'));)
			*c = '-';
		return;
	}
}

/* Every runtime names a container by 64 hex digits, and shows the first 12. */
static void find_container(const char *path, struct identity *identity)
{
	for (const char *at = path; *at; at++) {
		const size_t length = strspn(at, HEX_DIGITS);

		if (length == 64)
			TEXT_FORMAT(identity->container, "%.12s", at);
		at += length - (length > 0);
	}
}

void parse_cgroups(const char *text, struct identity *identity)
{
	int best = -1;

	for (const char *line = text; line; line = next_line(line)) {
		char entry[1024];

		TEXT_FORMAT(entry, "%.*s", (int)min_u64(strcspn(line, "\n"), sizeof(entry)), line);

		const char *controllers = strchr(entry, ':');
		const char *path = controllers ? strchr(controllers + 1, ':') : NULL;

		if (!path)
			continue;
		path++;

		struct identity own = { 0 };

		find_job(path, &own);
		if (own.job[0])
			TEXT_COPY(identity->job, own.job);
		find_pod(path, identity);
		find_container(path, identity);

		/* Under v1 a job has only some hierarchies; the others hold its daemon's path. */
		const int worth = 4 * (own.job[0] != '\0') + 2 * !text_equal(path, "/") +
		                  text_starts_with(entry, "0::");

		if (worth > best) {
			best = worth;
			TEXT_COPY(identity->cgroup, path);
		}
	}
}

bool parse_pod_folder(const char *folder, struct identity *identity)
{
	const char *name = strchr(folder, '_');
	const char *uid = strrchr(folder, '_');

	if (name == uid || !text_equal(uid + 1, identity->pod))
		return false;
	TEXT_FORMAT(identity->pod_namespace, "%.*s", (int)(name - folder), folder);
	TEXT_FORMAT(identity->pod_name, "%.*s", (int)(uid - name - 1), name + 1);
	return true;
}
