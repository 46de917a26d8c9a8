// SPDX-License-Identifier: Apache-2.0
#include "collect/port/traffic_counters.h"

#include "base/file.h"
#include "base/text.h"
#include "driver_table.h"

struct source_row {
	enum counter_source source;
	const char *bytes[DIRECTION_COUNT][TRAFFIC_PARTS];
	const char *packets[DIRECTION_COUNT][TRAFFIC_PARTS];
};

#define DRIVER_ROW(...) { SOURCE_HW_COUNTERS, __VA_ARGS__ },
/* Best first. */
static const struct source_row sources[] = {
	{ SOURCE_COUNTERS_EXT,
	  { { "port_xmit_data_64" }, { "port_rcv_data_64" } },
	  { { "port_xmit_packets_64" }, { "port_rcv_packets_64" } } },
	{ SOURCE_COUNTERS,
	  { { "port_xmit_data" }, { "port_rcv_data" } },
	  { { "port_xmit_packets" }, { "port_rcv_packets" } } },
	DRIVER_TRAFFIC_COUNTERS(DRIVER_ROW)
};

static const struct source_row interface_source = { SOURCE_NETDEV,
	                                            { { "tx_bytes" }, { "rx_bytes" } },
	                                            { { "tx_packets" }, { "rx_packets" } } };

static bool use_row(struct traffic_counters *counters, const struct source_row *row, int directory,
                    const char *folder)
{
	struct traffic_counters found = { .source = row->source };
	bool has_bytes = false;

	for (size_t way = 0; way < DIRECTION_COUNT; way++) {
		for (size_t part = 0; part < TRAFFIC_PARTS; part++) {
			has_bytes |= counter_file_find(&found.bytes[way][part], directory, folder,
			                               row->bytes[way][part]);
			counter_file_find(&found.packets[way][part], directory, folder,
			                  row->packets[way][part]);
		}
	}
	if (!has_bytes)
		return false;
	/* The kernel shows the unicast counters only beside 64-bit ones. */
	found.may_be_narrow = row->source == SOURCE_COUNTERS &&
	                      !file_exists(directory, "counters/unicast_xmit_packets");
	traffic_counters_close(counters);
	*counters = found;
	return true;
}

bool traffic_counters_find(struct traffic_counters *counters, const struct port_place *place,
                           enum counter_source first)
{
	bool reached = false;

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		reached |= sources[i].source == first;
		if (reached && use_row(counters, &sources[i], place->port,
		                       counter_source_name(sources[i].source)))
			return true;
	}
	return false;
}

bool traffic_counters_find_interface(struct traffic_counters *counters,
                                     const struct port_place *place, const char *interface)
{
	char folder[48];

	TEXT_FORMAT(folder, "%s/statistics", interface);
	return interface[0] && use_row(counters, &interface_source, place->interfaces, folder);
}

static struct counter_reading read_parts(struct traffic_counters *counters,
                                         struct counter_file parts[TRAFFIC_PARTS],
                                         const struct port_place *place,
                                         const hw_counter_list *fetched)
{
	struct counter_reading sum = { .taken = true, .status = COUNTER_ABSENT };

	for (size_t i = 0; i < TRAFFIC_PARTS; i++) {
		if (!parts[i].path[0])
			continue;

		struct counter_reading part = { .taken = true, .status = COUNTER_OK };

		if (counters->source != SOURCE_HW_COUNTERS ||
		    !hw_counter_find(fetched, strrchr(parts[i].path, '/') + 1, &part.value))
			part = counter_file_read(&parts[i], place);
		if (part.status != COUNTER_OK)
			return part;
		sum.status = COUNTER_OK;
		sum.value += part.value;
	}
	if (sum.value > UINT32_MAX)
		counters->may_be_narrow = false;
	return sum;
}

static bool is_stuck(const struct traffic_counters *counters, const struct counter_reading *reading)
{
	return reading->status == COUNTER_OK && counters->may_be_narrow &&
	       reading->value == UINT32_MAX;
}

static bool is_same_count(const struct traffic_counters *counters,
                          const struct counter_reading *now, const struct counter_reading *before)
{
	return before->taken && before->status == COUNTER_OK && now->status == COUNTER_OK &&
	       now->value == before->value && !is_stuck(counters, now);
}

static void finish(const struct traffic_counters *counters, struct counter_reading *reading,
                   uint64_t unit)
{
	if (is_stuck(counters, reading))
		reading->status = COUNTER_SATURATED;
	if (__builtin_mul_overflow(reading->value, unit, &reading->value)) {
		reading->status = COUNTER_UNREADABLE;
		reading->value = 0;
	}
}

void traffic_counters_read(struct traffic_counters *counters, const struct port_place *place,
                           const hw_counter_list *fetched,
                           struct traffic_reading readings[DIRECTION_COUNT])
{
	const bool in_words =
		counters->source == SOURCE_COUNTERS || counters->source == SOURCE_COUNTERS_EXT;

	for (size_t way = 0; way < DIRECTION_COUNT; way++) {
		struct traffic_reading *last = &counters->last[way];
		const struct counter_reading before = last->bytes;
		bool *still = &counters->is_still[way];

		/* No packet is without bytes. Packets go first, so that they miss none of the
		 * bytes. */
		if (*still)
			last->bytes = read_parts(counters, counters->bytes[way], place, fetched);
		if (!*still || !is_same_count(counters, &last->bytes, &before)) {
			last->packets =
				read_parts(counters, counters->packets[way], place, fetched);
			last->bytes = read_parts(counters, counters->bytes[way], place, fetched);
		}
		*still = is_same_count(counters, &last->bytes, &before) &&
		         last->packets.status != COUNTER_UNREADABLE;
		readings[way] = *last;
	}
	counters->still = counters->is_still[TX] && counters->is_still[RX];
	for (size_t way = 0; way < DIRECTION_COUNT; way++) {
		finish(counters, &readings[way].bytes, in_words ? 4 : 1);
		finish(counters, &readings[way].packets, 1);
	}
}

void traffic_counters_read_packets(struct traffic_counters *counters,
                                   const struct port_place *place, const hw_counter_list *fetched,
                                   struct counter_reading packets[DIRECTION_COUNT])
{
	for (size_t way = 0; way < DIRECTION_COUNT; way++)
		packets[way] = read_parts(counters, counters->packets[way], place, fetched);
}

void traffic_counters_close(struct traffic_counters *counters)
{
	for (size_t way = 0; way < DIRECTION_COUNT; way++) {
		for (size_t part = 0; part < TRAFFIC_PARTS; part++) {
			counter_file_close(&counters->bytes[way][part]);
			counter_file_close(&counters->packets[way][part]);
		}
	}
}
