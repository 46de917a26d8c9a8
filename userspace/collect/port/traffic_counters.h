// SPDX-License-Identifier: Apache-2.0
#pragma once

/* A port's bytes and packets, from the best source that it has. */

#include "collect/os/netlink.h"
#include "collect/port/counter_file.h"
#include "model/observation.h"

enum {
	/* irdma counts IPv4 and IPv6 apart. */
	TRAFFIC_PARTS = 2
};

struct traffic_counters {
	enum counter_source source;
	bool may_be_narrow;                           /* 32 bits wide, and then they saturate */
	struct traffic_reading last[DIRECTION_COUNT]; /* as the files have them */
	bool is_still[DIRECTION_COUNT];
	bool still; /* the last reading found no byte that the one before had not */
	struct counter_file bytes[DIRECTION_COUNT][TRAFFIC_PARTS];
	struct counter_file packets[DIRECTION_COUNT][TRAFFIC_PARTS];
};

/* Takes the best source from `first` on. False, with nothing changed, when there is none. */
bool traffic_counters_find(struct traffic_counters *counters, const struct port_place *place,
                           enum counter_source first);
bool traffic_counters_find_interface(struct traffic_counters *counters,
                                     const struct port_place *place, const char *interface);
/* Values that are among `fetched` are not read again. */
void traffic_counters_read(struct traffic_counters *counters, const struct port_place *place,
                           const hw_counter_list *fetched,
                           struct traffic_reading readings[DIRECTION_COUNT]);
void traffic_counters_read_packets(struct traffic_counters *counters,
                                   const struct port_place *place, const hw_counter_list *fetched,
                                   struct counter_reading packets[DIRECTION_COUNT]);
void traffic_counters_close(struct traffic_counters *counters);
