// SPDX-License-Identifier: Apache-2.0
#include "probe/privilege.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

/*
 * Capabilities belong to a thread, so each is sent a signal that makes it drop its own. libpsx
 * does the same but waits for every answer, and a job can be stuck in firmware for
 * minutes. Such a thread takes the signal before it runs any more of our code.
 */
#define DROP_SIGNAL SIGRTMAX
#define PATIENCE_NS (500 * NS_PER_MS)
#define BIT(number) (UINT64_C(1) << (number))

typedef struct __user_cap_data_struct capability_sets[_LINUX_CAPABILITY_U32S_3];

static _Atomic uint64_t kept;
static atomic_bool dropped;

static uint64_t permitted_to(pid_t thread)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, thread };
	capability_sets sets = { 0 };

	capget(&header, sets);
	return sets[0].permitted | (uint64_t)sets[1].permitted << 32;
}

/* System calls only: it runs in a signal handler. */
static bool drop_on_this_thread(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	const uint64_t left = kept & permitted_to(0);
	const uint32_t low = (uint32_t)left;
	const uint32_t high = (uint32_t)(left >> 32);
	capability_sets sets = { { low, low, 0 }, { high, high, 0 } };

	/* Without this, root would get everything back from its next exec. */
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && capset(&header, sets) == 0;
}

static void on_drop_signal(int number)
{
	const int error = errno;

	(void)number;
	drop_on_this_thread();
	errno = error;
}

/* Signals the threads that still hold too much, and counts them. */
static size_t remind_threads(void)
{
	DIR *threads = directory_list(AT_FDCWD, "/proc/self/task");
	size_t count = 0;
	uint64_t thread = 0;

	for (const char *name; (name = directory_next(threads));) {
		if (text_to_u64(name, &thread) && (permitted_to((pid_t)thread) & ~kept))
			count += tgkill(getpid(), (pid_t)thread, DROP_SIGNAL) == 0;
	}
	directory_close(threads);
	return count;
}

static uint64_t capabilities_for(const struct privilege_needs *needs)
{
	/* The job, rank and open devices of other users' processes are in their /proc files. */
	uint64_t wanted = BIT(CAP_SYS_PTRACE) | BIT(CAP_DAC_READ_SEARCH);

	/* CAP_SYSLOG shows the addresses by which a kernel QP's module is named. */
	if (needs->reads_maps)
		wanted |=
			BIT(CAP_IS_SUPPORTED(CAP_BPF) ? CAP_BPF : CAP_SYS_ADMIN) | BIT(CAP_SYSLOG);
	if (needs->probes_processes)
		wanted |= BIT(CAP_PERFMON) | BIT(CAP_SYS_ADMIN);
	if (needs->writes_foreign_directory)
		wanted |= BIT(CAP_DAC_OVERRIDE);
	if (needs->signals_command)
		wanted |= BIT(CAP_KILL);
	return wanted;
}

bool privilege_drop(const struct privilege_needs *needs)
{
	const struct sigaction action = { .sa_handler = on_drop_signal, .sa_flags = SA_RESTART };
	const struct timespec pause = timespec_from_ns(NS_PER_MS);
	const uint64_t deadline = monotonic_ns() + PATIENCE_NS;
	size_t late = 0;

	kept = capabilities_for(needs);

	const uint64_t surplus = permitted_to(0) & ~kept;

	dropped = (surplus & BIT(CAP_SYS_ADMIN)) != 0;
	if (sigaction(DROP_SIGNAL, &action, NULL) != 0 || !drop_on_this_thread()) {
		log_line("cannot drop capabilities: %s; --keep-capabilities leaves them alone",
		         strerror(errno));
		return false;
	}
	if (surplus && !file_exists(AT_FDCWD, "/proc/self/task"))
		log_line("/proc is not mounted, so the sampling threads keep their capabilities");
	/* A thread may start another before it has dropped its own, hence the second look. */
	while ((late = remind_threads()) && monotonic_ns() < deadline)
		nanosleep(&pause, NULL);
	if (late)
		log_detail("%zu blocked threads drop their capabilities when they wake", late);
	return true;
}

bool privilege_lacks(int capability)
{
	return !(permitted_to(0) & BIT(capability));
}

bool privilege_was_dropped(void)
{
	return dropped;
}
