// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Reads a port's counters sparingly: on mlx5 each file under counters/ is a firmware command. */

#include "collect/port/traffic_counters.h"

/* A zeroed one is ready. */
struct port_counters {
	bool searched;
	struct traffic_counters traffic;
	struct traffic_counters ipoib;
	struct counter_file health[HEALTH_COUNT];
	enum health_id next_health;
	double health_turns; /* reads of error counters that time has earned */
	uint64_t previous_ns, wait_read_ns;
	uint64_t hw_files_read_ns;
	uint64_t interface_read_ns;
	struct {
		uint64_t retry_ns; /* until then it is left alone */
		bool worked, failed;
	} error_files[HEALTH_COUNT];
	uint64_t worked_ns; /* when a read under counters/ last gave a number */
	uint64_t retry_ns;  /* while set, nothing under counters/ works; when to try again */
	enum counter_status failure;
	struct counter_reading reads_served;
	struct figure downed; /* link_downed, while it can still count */
	bool link_fell;       /* it has changed; for the caller to clear */
};

/*
 * Fills the counters, source and note of `reading`, whose adapter and link are set already.
 * `fetched` holds the driver's hw_counters where netlink gave them.
 */
void port_counters_read(struct port_counters *counters, const struct port_place *place,
                        const hw_counter_list *fetched, bool everything, uint64_t now_ns,
                        struct port_reading *reading);
/*
 * For a port that was idle: reads only its bytes and link_downed into `reading`. True if these show
 * that it still is, and that its link has not fallen.
 */
bool port_counters_confirm_idle(struct port_counters *counters, const struct port_place *place,
                                struct port_reading *reading);
void port_counters_close(struct port_counters *counters);
