// SPDX-License-Identifier: Apache-2.0
#include "feed/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "feed/child.h"

#define GRACE_NS (1800 * NS_PER_MS)

static sigset_t caught;
static pid_t child;
static int bell;
static atomic_bool ending, terminated;

static void die_of(int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	raise(number);
}

static void pass_on(const siginfo_t *signal)
{
	/* A terminal's signal has reached it already. */
	if (signal->si_code != SI_KERNEL)
		kill(child, signal->si_signo);
	if (signal->si_signo == SIGTSTP)
		raise(SIGSTOP);
}

static void *take_signals(void *unused)
{
	uint64_t ended_ns = 0, deadline_ns = 0;
	int status = 0;

	for (siginfo_t signal;;) {
		const struct timespec left =
			timespec_from_ns(excess_u64(deadline_ns, monotonic_ns()));
		const int number = sigtimedwait(&caught, &signal, deadline_ns ? &left : NULL);

		if (number < 0 && errno == EAGAIN && child)
			_exit(status);
		if (number < 0 && errno == EAGAIN)
			die_of(SIGTERM);
		terminated |= number == SIGTERM;
		if (number > 0 && number != SIGCHLD && child && !ending)
			pass_on(&signal);
		if (ending && (number == SIGINT || number == SIGHUP) &&
		    monotonic_ns() > ended_ns + GRACE_NS)
			die_of(number);
		if (!ending && (child ? child_has_ended(child, &status) : number > 0)) {
			ended_ns = monotonic_ns();
			ending = true;
			eventfd_write(bell, 1);
		}
		if (ending && terminated && !deadline_ns)
			deadline_ns = monotonic_ns() + GRACE_NS;
	}
	return unused;
}

bool signals_start(pid_t command, int end_bell)
{
	static const int own[] = { SIGINT, SIGTERM, SIGHUP };
	/* Faults, and what our own reads and writes raise. The last serves to drop privilege. */
	const int never[] = { SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,  SIGTRAP, SIGSYS,
		              SIGPIPE, SIGXFSZ, SIGTTIN, SIGTTOU, SIGRTMAX };
	struct sigaction inherited;
	pthread_t thread;

	(command ? sigfillset : sigemptyset)(&caught);
	for (size_t i = 0; i < ARRAY_SIZE(own); i++)
		sigaddset(&caught, own[i]);
	for (size_t i = 0; i < ARRAY_SIZE(never); i++)
		sigdelset(&caught, never[i]);
	/* nohup has asked for that one to be ignored. */
	if (sigaction(SIGHUP, NULL, &inherited) == 0 && inherited.sa_handler == SIG_IGN)
		sigdelset(&caught, SIGHUP);
	child = command;
	bell = fcntl(end_bell, F_DUPFD_CLOEXEC, 0);
	pthread_sigmask(SIG_BLOCK, &caught, NULL);
	errno = bell < 0 ? errno : pthread_create(&thread, NULL, take_signals, NULL);
	return !errno && !pthread_detach(thread);
}

bool signals_want_end(void)
{
	return ending;
}

bool signals_want_haste(void)
{
	return terminated;
}
