// SPDX-License-Identifier: Apache-2.0
#include "feed/child.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "collect/os/process.h"
#include "collect/os/process_text.h"
#include "feed/options.h"

enum {
	STATUS_NOT_RUNNABLE = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNALLED = 128,
};

struct caller {
	bool used_sudo;
	uid_t uid;
	gid_t gid;
	VEC(gid_t) groups;
};

static bool number_from_environment(const char *name, uint64_t *value)
{
	const char *text = getenv(name);

	return text && text_to_u64(text, value) && *value < UINT32_MAX;
}

/* A static binary cannot ask a directory service, but the caller's own shell has the answer. */
static void copy_groups_of_ancestor(struct caller *caller)
{
	uint64_t pid = (uint64_t)getppid();

	for (size_t i = 0; i < MAX_ANCESTORS && pid; i++) {
		char *status = process_read((uint32_t)pid, "status", NULL);
		const char *ids = status ? status_field(status, "Uid:") : NULL;
		const char *list = status ? status_field(status, "Groups:") : NULL;
		char *end = NULL;

		/* sudo itself has the caller's real id, but another effective one and root's
		 * groups. */
		if (ids && list && strtoul(ids, &end, 10) == caller->uid &&
		    strtoul(end, NULL, 10) == caller->uid) {
			for (; *list >= '0' && *list <= '9'; list = end + (*end == ' '))
				*vec_push(&caller->groups) = (gid_t)strtoul(list, &end, 10);
			free(status);
			return;
		}
		pid = status ? parse_status_number(status, "PPid:").value : 0;
		free(status);
	}
}

static struct caller find_caller(void)
{
	struct caller caller = { 0 };
	uint64_t uid = 0;
	uint64_t gid = 0;

	if (geteuid() != 0 || !number_from_environment("SUDO_UID", &uid) || !uid)
		return caller;
	caller.used_sudo = true;
	caller.uid = (uid_t)uid;
	caller.gid = (gid_t)(number_from_environment("SUDO_GID", &gid) ? gid : uid);
	copy_groups_of_ancestor(&caller);
	return caller;
}

static bool become(const struct caller *caller)
{
	const char *name = getenv("SUDO_USER");
	const char *home = getenv("SUDO_HOME");

	if (!caller->used_sudo)
		return true;
	if (name) {
		setenv("USER", name, 1);
		setenv("LOGNAME", name, 1);
	}
	if (home)
		setenv("HOME", home, 1);
	return setgroups(caller->groups.count, caller->groups.items) == 0 &&
	       setgid(caller->gid) == 0 && setuid(caller->uid) == 0;
}

/* Another thread may have held the log's lock at the fork, so this writes for itself. */
static _Noreturn void fail_in_child(int gate, const char *what, const char *command, int status)
{
	char name[256];

	dprintf(STDERR_FILENO, "ibtrace: %s %s: %s\n", what,
	        text_printable(name, sizeof(name), command, false), strerror(errno));
	send(gate, "", 1, MSG_NOSIGNAL);
	_exit(status);
}

static _Noreturn void run_child(char *const *command, int gate, const struct caller *caller,
                                const struct rlimit *open_files)
{
	sigset_t none;
	char go = 0;

	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
	setrlimit(RLIMIT_NOFILE, open_files);
	if (!become(caller))
		fail_in_child(gate, "cannot become sudo's caller to run", command[0],
		              STATUS_FAILED_WITH_COMMAND);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1)
		_exit(STATUS_FAILED_WITH_COMMAND);
	execvp(command[0], command);
	fail_in_child(gate, "cannot run", command[0],
	              errno == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_RUNNABLE);
}

bool child_fork(struct child *child, char *const *command, const struct rlimit *open_files)
{
	struct caller caller = find_caller();
	int gate[2] = { -1, -1 };

	/* Ranks whose launcher exits then stay our descendants, and so stay selected. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	signal(SIGCHLD, SIG_DFL);

	const pid_t pid =
		socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) < 0 ? -1 : fork();

	if (pid == 0) {
		close(gate[1]);
		run_child(command, gate[0], &caller, open_files);
	}
	if (pid < 0) {
		log_line("cannot start %s: %s", command[0], strerror(errno));
		descriptor_close(&gate[1]);
	} else {
		*child = (struct child){ pid, gate[1] };
	}
	descriptor_close(&gate[0]);
	vec_free(&caller.groups);
	return pid > 0;
}

/* Its exec closes the gate without a word. */
bool child_release(struct child *child)
{
	char failure;
	const bool runs = send(child->gate, "", 1, MSG_NOSIGNAL) == 1 &&
	                  TEMP_FAILURE_RETRY(read(child->gate, &failure, 1)) == 0;

	descriptor_close(&child->gate);
	return runs;
}

static int status_of(const siginfo_t *ended)
{
	return ended->si_status + (ended->si_code == CLD_EXITED ? 0 : STATUS_SIGNALLED);
}

bool child_has_ended(pid_t child, int *status)
{
	for (;;) {
		siginfo_t ended = { 0 };

		if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) < 0 || !ended.si_pid)
			return false;
		*status = status_of(&ended);
		if (ended.si_pid == child)
			return true;
		waitpid(ended.si_pid, NULL, 0);
	}
}

int child_reap(struct child *child)
{
	siginfo_t ended;

	descriptor_close(&child->gate);
	if (TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)child->pid, &ended, WEXITED)) < 0)
		return STATUS_FAILED_WITH_COMMAND;
	return status_of(&ended);
}
