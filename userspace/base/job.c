// SPDX-License-Identifier: Apache-2.0
#include "base/job.h"

#include <signal.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/numbers.h"
#include "base/vec.h"

/* A job that holds up the queue for this long is taken to be stuck. */
#define STUCK_NS (10 * NS_PER_MS)

enum {
	STACK_SIZE = 512 * 1024
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work = PTHREAD_COND_INITIALIZER, progress = PTHREAD_COND_INITIALIZER;
static VEC(struct job *) queue;
static bool has_idle_thread;

static void wait_until(pthread_cond_t *change, uint64_t deadline_ns)
{
	const struct timespec deadline = timespec_from_ns(deadline_ns);

	if (deadline_ns)
		pthread_cond_clockwait(change, &lock, CLOCK_MONOTONIC, &deadline);
	else
		pthread_cond_wait(change, &lock);
}

/* A time of 0 takes it out of the queue. */
static void schedule(struct job *job, uint64_t due_ns)
{
	vec_keep(queued, &queue, *queued != job);
	job->due_ns = due_ns;
	if (due_ns)
		*vec_push(&queue) = job;
}

static struct job *earliest(void)
{
	struct job *first = NULL;

	vec_each(job, &queue) {
		if (!first || (*job)->due_ns < first->due_ns)
			first = *job;
	}
	return first;
}

static void run(struct job *job)
{
	const uint64_t request = job->requested;

	schedule(job, 0);
	job->running = true;
	pthread_mutex_unlock(&lock);

	const uint64_t again_ns = job->run(job);

	pthread_mutex_lock(&lock);
	job->running = false;
	job->served = request;
	if (job->awaited)
		pthread_cond_broadcast(&progress);
	if (!job->ended) {
		schedule(job, job->requested != request ? monotonic_ns() : again_ns);
		return;
	}
	pthread_mutex_unlock(&lock);
	job->discard(job);
	pthread_mutex_lock(&lock);
}

static void *serve(void *unused)
{
	HOLD(&lock);
	for (;;) {
		struct job *job = earliest();

		if (job && job->due_ns <= monotonic_ns()) {
			run(job);
		} else if (has_idle_thread) {
			break;
		} else {
			has_idle_thread = true;
			wait_until(&work, job ? job->due_ns : 0);
			has_idle_thread = false;
		}
	}
	/* The thread that stays may be sleeping past a job that this one has queued. */
	pthread_cond_signal(&work);
	return unused;
}

/* If no thread can be had, the waiter's deadline passes; one without any runs its job itself. */
static bool find_thread(void)
{
	const struct job *job = earliest();
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t others, own;

	if (!job || job->due_ns > monotonic_ns())
		return true;
	if (has_idle_thread) {
		pthread_cond_signal(&work);
		return true;
	}
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	/* The new thread takes only its own faults, and probe/privilege.c's call to drop
	 * capabilities. */
	sigfillset(&others);
	sigdelset(&others, SIGSEGV);
	sigdelset(&others, SIGBUS);
	sigdelset(&others, SIGRTMAX);
	pthread_sigmask(SIG_BLOCK, &others, &own);

	const bool is_made = !pthread_create(&thread, &attributes, serve, NULL);

	pthread_sigmask(SIG_SETMASK, &own, NULL);
	pthread_attr_destroy(&attributes);
	return is_made;
}

void job_submit(struct job *job)
{
	HOLD(&lock);
	job->requested++;
	if (!job->running)
		schedule(job, monotonic_ns());
}

bool job_await(struct job *job, uint64_t deadline_ns)
{
	HOLD(&lock);
	job->awaited = true;
	while (job->served != job->requested) {
		const uint64_t now_ns = monotonic_ns();

		if (!find_thread() && deadline_ns == UINT64_MAX && !job->running) {
			run(job);
			continue;
		}
		if (now_ns >= deadline_ns)
			break;
		wait_until(&progress, min_u64(deadline_ns, now_ns + STUCK_NS));
	}
	job->awaited = false;

	return job->served == job->requested;
}

void job_end(struct job *job)
{
	pthread_mutex_lock(&lock);

	const bool running = job->running;

	schedule(job, 0);
	job->ended = true;
	pthread_mutex_unlock(&lock);
	if (!running)
		job->discard(job);
}
