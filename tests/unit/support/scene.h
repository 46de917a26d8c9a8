// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * Builds snapshots for unit tests. A scene holds running totals: change them, through these
 * functions or through the structures that they return, then take a snapshot.
 *
 *	struct scene *scene = scene_new();
 *	struct port *port = scene_port(scene, "mlx5_0", 1);
 *
 *	scene_tick(scene, 0);
 *	scene_wire(port, TX, 14100000000);
 *	const struct report *report = scene_report(scene, 1.0);
 *
 * The scene owns all that it returns, and those addresses hold until scene_free().
 */

#include "model/report.h"

/* The wall clock of a snapshot taken at once: 2026-01-15T10:30:00Z. */
#define SCENE_WALL_NS UINT64_C(1768473000000000000)

struct scene {
	struct snapshot *draft;        /* hostname, evidence, holders, events, losses, host facts */
	struct report_options options; /* for scene_report(); their lists are the test's to free */
	VEC(struct port *) ports;
	VEC(struct consumer *) consumers;
	VEC(struct snapshot *) taken;
	VEC(struct report *) reports;
};

/* The node gpu-07, with every kind of evidence on and nothing lost. */
struct scene *scene_new(void);
void scene_free(struct scene *scene);
/* For cmocka_unit_test_setup_teardown(): the state is a scene. */
int scene_setup(void **state);
int scene_teardown(void **state);

/* An active 400 Gb/sec InfiniBand port of a ConnectX-7, with its counters at 0. */
struct port *scene_port(struct scene *scene, const char *device, uint32_t number);
void scene_remove_port(struct port *port);
void scene_count(struct counter *counter, uint64_t rise);
/* Adds to the port's byte counter, and to its packet counter at 4096 bytes each. */
void scene_wire(struct port *port, enum direction direction, uint64_t bytes);

/* A process of the user alice, uid 1000. Once `gone`, it is in one more snapshot. */
struct consumer *scene_process(struct scene *scene, const char *name, uint32_t pid);
struct consumer *scene_kernel(struct scene *scene, const char *module);
/* The consumer's rail on that port, made with one QP if it has none. */
struct rail *scene_rail(struct consumer *consumer, const struct port *port);
/* Payload in the consumer's flow, in the port's books and on the wire. */
void scene_estimated(struct consumer *consumer, struct port *port, enum direction direction,
                     uint64_t bytes);
/* The same for probed work requests of `size` bytes each. */
void scene_exact(struct consumer *consumer, struct port *port, enum operation operation,
                 uint64_t count, uint64_t size);
void scene_holder(struct scene *scene, const struct port *port, uint32_t pid, const char *name);
/* Counts one value as the probes would. */
void histogram_record(histogram *to, uint64_t value);

/* Lets time pass and takes a snapshot, which takes the draft's events with it. */
struct snapshot *scene_tick(struct scene *scene, double seconds);
/* Ticks, and reports on the time since the snapshot before. It has no findings. */
struct report *scene_report(struct scene *scene, double seconds);

/* A generator's runs. The sanitized build makes a tenth of them, and the one as shipped all. */
#ifdef __SANITIZE_ADDRESS__
#define SEEDS(count) ((count) / 10)
#else
#define SEEDS(count) (count)
#endif
