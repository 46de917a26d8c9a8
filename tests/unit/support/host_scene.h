// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Host facts for a scene, and assertions about the findings that they give. */

#include "diagnose/host/host.h"
#include "scene.h"

/* The draft's facts; a change shows in the snapshots taken before it too. */
struct host_facts *scene_host(struct scene *scene);
/* Makes the facts a copy, so that the snapshots taken so far keep theirs. */
struct host_facts *scene_host_anew(struct scene *scene);
/* The port's entry, made if it has none. It moves when another is made. */
struct host_port *scene_host_port(struct scene *scene, const struct port *port);

/* The host findings of a window that ends now: "warning mtu-low mlx5_0: MESSAGE. HINT\n" each. */
const char *host_verdict(struct scene *scene, double seconds);

#define assert_quiet(scene) assert_string_equal(host_verdict(scene, 10), "")
/* Exactly one finding, whose line starts with the first text and holds all the others. */
#define assert_one_finding(scene, ...)                                                             \
	assert_string_equal(verdict_lacks(host_verdict(scene, 10),                                 \
	                                  (const char *const[]){ __VA_ARGS__, NULL }),             \
	                    "")
/* Empty when it is so; else the verdict, for the assertion to show. */
const char *verdict_lacks(const char *verdict, const char *const *texts);
