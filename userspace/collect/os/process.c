// SPDX-License-Identifier: Apache-2.0
#include "collect/os/process.h"

#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "collect/os/process_text.h"

enum {
	PROC_FILE_LIMIT = 1 << 20
};

char *process_read(uint32_t pid, const char *name, size_t *length)
{
	char path[64];

	TEXT_FORMAT(path, "/proc/%u/%s", pid, name);
	return pid ? file_read_all(AT_FDCWD, path, PROC_FILE_LIMIT, length) : NULL;
}

static bool read_stat(uint32_t pid, struct process_stat *stat)
{
	char *text = process_read(pid, "stat", NULL);
	const bool parsed = text && parse_process_stat(text, stat);

	free(text);
	return parsed;
}

static struct figure read_status_number(uint32_t pid, const char *label)
{
	char *text = process_read(pid, "status", NULL);
	const struct figure number = text ? parse_status_number(text, label) : FIGURE_UNKNOWN;

	free(text);
	return number;
}

/* A static binary cannot ask a directory service, so only local accounts have names. */
static void find_user_name(uint64_t uid, char *name, size_t size)
{
	FILE *accounts = fopen("/etc/passwd", "re");
	struct passwd storage;
	struct passwd *account = NULL;
	char line[1024];

	if (!accounts)
		return;
	while (!name[0] && fgetpwent_r(accounts, &storage, line, sizeof(line), &account) == 0) {
		if (account->pw_uid == uid)
			text_copy(name, size, account->pw_name);
	}
	fclose(accounts);
}

static void find_ancestors(uint32_t parent, struct identity *identity)
{
	struct process_stat stat;

	for (size_t i = 0; i < MAX_ANCESTORS && read_stat(parent, &stat); i++) {
		identity->ancestors[i] = (struct process_id){ parent, stat.start_ticks };
		parent = stat.parent;
	}
}

bool process_identify(uint32_t pid, struct identity *identity)
{
	struct process_stat stat;
	size_t length = 0;

	if (!read_stat(pid, &stat))
		return false;
	*identity = (struct identity){ .kind = CONSUMER_PROCESS,
		                       .process = { pid, stat.start_ticks },
		                       .uid = read_status_number(pid, "Uid:") };
	TEXT_FORMAT(identity->id, "%u@%llu", pid, (unsigned long long)stat.start_ticks);
	TEXT_COPY(identity->name, stat.name);
	if (identity->uid.known)
		find_user_name(identity->uid.value, identity->user, sizeof(identity->user));
	find_ancestors(stat.parent, identity);

	char *cgroups = process_read(pid, "cgroup", NULL);
	char *environment = process_read(pid, "environ", &length);

	if (cgroups)
		parse_cgroups(cgroups, identity);
	if (environment)
		identity->rank = parse_rank(environment, length);
	free(cgroups);
	free(environment);
	return true;
}

bool process_id_of(uint32_t pid, struct process_id *id)
{
	struct process_stat stat;

	if (!read_stat(pid, &stat))
		return false;
	*id = (struct process_id){ pid, stat.start_ticks };
	return true;
}

bool process_is_running(struct process_id id)
{
	struct process_stat stat;

	if (!read_stat(id.pid, &stat) || (id.start_ticks && id.start_ticks != stat.start_ticks))
		return false;
	/* The main thread is a zombie too when it has merely left before the others. */
	return stat.state != 'Z' || read_status_number(id.pid, "Threads:").value > 1;
}

bool process_exists(uint32_t pid)
{
	char path[32];

	TEXT_FORMAT(path, "/proc/%u", pid);
	return file_exists(AT_FDCWD, path);
}

uint32_t process_of_thread(uint32_t thread)
{
	return (uint32_t)read_status_number(thread, "Tgid:").value;
}
