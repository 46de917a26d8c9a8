// SPDX-License-Identifier: Apache-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/job.h"

/* Long enough never to pass, on any machine. */
#define FAR_OFF (monotonic_ns() + 60 * NS_PER_SECOND)

static struct probe {
	struct job job;
	bool sticks;
	int repeats;
	atomic_int runs;
	sem_t began, release, discarded;
} probes[3];

static uint64_t run(struct job *job)
{
	struct probe *probe = (struct probe *)job;

	probe->runs++;
	sem_post(&probe->began);
	if (probe->sticks)
		sem_wait(&probe->release);
	return probe->repeats-- > 0 ? monotonic_ns() + NS_PER_MS : 0;
}

static void discard(struct job *job)
{
	sem_post(&((struct probe *)job)->discarded);
}

static struct probe *submit(struct probe *probe, bool sticks, int repeats)
{
	*probe = (struct probe){ .job = { .run = run, .discard = discard },
		                 .sticks = sticks,
		                 .repeats = repeats };
	sem_init(&probe->began, 0, 0);
	sem_init(&probe->release, 0, 0);
	sem_init(&probe->discarded, 0, 0);
	job_submit(&probe->job);
	return probe;
}

static void a_stuck_job_holds_up_no_other_and_is_discarded_when_it_returns(void **state)
{
	struct probe *stuck = submit(&probes[0], true, 0), *healthy = submit(&probes[1], false, 0);

	(void)state;
	assert_true(job_await(&healthy->job, FAR_OFF));
	sem_wait(&stuck->began);
	for (int i = 0; i < 3; i++) {
		job_submit(&stuck->job);
		assert_false(job_await(&stuck->job, monotonic_ns() + 20 * NS_PER_MS));
	}
	job_end(&stuck->job);
	assert_int_equal(sem_trywait(&stuck->discarded), -1);
	sem_post(&stuck->release);
	sem_wait(&stuck->discarded);
	assert_int_equal(stuck->runs, 1);
	job_end(&healthy->job);
	assert_int_equal(sem_trywait(&healthy->discarded), 0);
}

static void a_job_runs_again_when_it_asks_to(void **state)
{
	struct probe *probe = submit(&probes[2], false, 3);

	(void)state;
	assert_true(job_await(&probe->job, FAR_OFF));
	for (int i = 0; i < 4; i++)
		sem_wait(&probe->began);
	job_end(&probe->job);
	sem_wait(&probe->discarded);
	assert_int_equal(probe->runs, 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stuck_job_holds_up_no_other_and_is_discarded_when_it_returns),
		cmocka_unit_test(a_job_runs_again_when_it_asks_to),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
