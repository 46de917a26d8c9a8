// SPDX-License-Identifier: Apache-2.0
#pragma once

/* A scene under watch, for the tests of findings: set rates, let time pass, and see what is said.
 */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "feed/window.h"
#include "scene.h"

#define GB 1e9

enum {
	TRIAL_PORTS = 24
};

struct trial {
	struct scene *scene;
	struct finding_options *options;
	struct port *ports[TRIAL_PORTS];
	size_t port_count;
	double rates[TRIAL_PORTS];           /* bytes per second, sent */
	struct consumer *users[TRIAL_PORTS]; /* whose they are; NULL: nobody's */
	double rises[HEALTH_COUNT];          /* per second, on the first port */
	unsigned int health_period; /* its error counters take turns: each in so many snapshots */

	struct window *window;
	struct report report;
	struct snapshot *previous;
	char summary[2048];
};

int trial_setup(void **state);
int trial_teardown(void **state);
#define TRIAL(test) cmocka_unit_test_setup_teardown(test, trial_setup, trial_teardown)

/* Adds ports mlx5_N that carry `rate` each, and gives the last. */
struct port *trial_ports(struct trial *trial, size_t count, double rate);
/* A process with a QP on each of the first `count` ports, and all their traffic. */
struct consumer *trial_job(struct trial *trial, uint32_t pid, size_t count);
/* One snapshot. */
void trial_step(struct trial *trial, double seconds);
/* Closes the window, and gives its findings as "warning rail-idle mlx5_2; info ...". */
const char *trial_judge(struct trial *trial);
/* A snapshot each second, then the same. */
const char *trial_run(struct trial *trial, unsigned int seconds);
/* Asserts that the first finding's message or hint has this text. */
void trial_says(const struct trial *trial, const char *text);

#define assert_findings(trial, seconds, expected)                                                  \
	assert_string_equal(trial_run(trial, seconds), expected)
