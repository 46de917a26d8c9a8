// SPDX-License-Identifier: Apache-2.0
#include "collect/port/counters.h"

#include <math.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "model/drivers.h"

#define HEALTH_READS_PER_SECOND 3.0
#define HW_FILES_PERIOD_NS      (5 * NS_PER_SECOND)
/* Each failing read writes to the kernel's log, so a port that fails this long is left alone. */
#define FAILURE_PATIENCE_NS (5 * NS_PER_SECOND)
#define RETRY_PERIOD_NS     (60 * NS_PER_SECOND)
#define HOPELESS_PERIOD_NS  (600 * NS_PER_SECOND)

static bool is_under_counters(enum health_id id)
{
	return health_kinds[id].bits != HW_COUNTER && health_kinds[id].bits != OF_INTERFACE;
}

static bool uses_firmware_files(const struct port_counters *counters)
{
	return counters->traffic.source == SOURCE_COUNTERS ||
	       counters->traffic.source == SOURCE_COUNTERS_EXT;
}

/* An adapter's interface does not count its RDMA traffic; a software device's does. */
static bool interface_counts_rdma(const struct adapter *adapter)
{
	return adapter_is_software(adapter) || (!adapter->driver[0] && !adapter->board_id[0] &&
	                                        !text_starts_with(adapter->name, "mlx"));
}

static void search(struct port_counters *counters, const struct port_place *place,
                   const struct port_reading *reading)
{
	counters->searched = true;
	if (reading->link.role == ROLE_UPLINK)
		return;
	if (reading->link.role != ROLE_PLANE &&
	    !traffic_counters_find(&counters->traffic, place, SOURCE_COUNTERS_EXT) &&
	    interface_counts_rdma(&reading->adapter))
		traffic_counters_find_interface(&counters->traffic, place, reading->link.netdev);
	for (enum health_id id = 0; id < HEALTH_COUNT; id++)
		counter_file_find(&counters->health[id], place->port,
		                  is_under_counters(id) ? "counters" : "hw_counters",
		                  health_kinds[id].name);
}

static void read_error_counter(struct port_counters *counters, const struct port_place *place,
                               enum health_id id, struct port_reading *reading)
{
	struct counter_reading *value = &reading->health[id];
	__typeof__(*counters->error_files) *file = &counters->error_files[id];

	*value = (struct counter_reading){ .taken = true, .status = COUNTER_UNREADABLE };
	if (reading->time_ns < file->retry_ns)
		return;
	*value = counter_file_read_once(&counters->health[id], place);
	if (value->status == COUNTER_UNREADABLE && (file->failed || !file->worked))
		file->retry_ns =
			reading->time_ns + (file->worked ? RETRY_PERIOD_NS : HOPELESS_PERIOD_NS);
	file->failed = value->status == COUNTER_UNREADABLE;
	file->worked |= !file->failed;
	if (value->status == COUNTER_OK &&
	    value->value == (UINT64_C(1) << health_kinds[id].bits) - 1)
		value->status = COUNTER_SATURATED;
	if (id == HEALTH_LINK_DOWNED) {
		counters->link_fell |=
			counters->downed.known && counters->downed.value != value->value;
		counters->downed = (struct figure){ value->value, value->status == COUNTER_OK };
	}
}

static void read_error_counters(struct port_counters *counters, const struct port_place *place,
                                bool everything, struct port_reading *reading)
{
	/* A busy port's waiting is shown as a rate, so it has one of each second's turns. */
	if (!everything && !counters->traffic.still && counters->health_turns >= 1 &&
	    counters->health[HEALTH_PORT_XMIT_WAIT].path[0] &&
	    reading->time_ns >= counters->wait_read_ns + NS_PER_SECOND / 10 * 9) {
		read_error_counter(counters, place, HEALTH_PORT_XMIT_WAIT, reading);
		counters->wait_read_ns = reading->time_ns;
		counters->health_turns--;
	}
	for (size_t step = 0; step < HEALTH_COUNT && (everything || counters->health_turns >= 1);
	     step++) {
		const enum health_id id = counters->next_health;

		counters->next_health = (id + 1) % HEALTH_COUNT;
		if (!is_under_counters(id) || !counters->health[id].path[0])
			continue;
		read_error_counter(counters, place, id, reading);
		counters->health_turns = fmax(counters->health_turns - 1, 0);
	}
}

static void read_driver_counters(struct port_counters *counters, const struct port_place *place,
                                 const hw_counter_list *fetched, bool everything,
                                 struct port_reading *reading)
{
	uint64_t reads = 0;

	vec_each(counter, fetched) {
		const enum health_id id = health_by_name(counter->name);

		if (id < HEALTH_COUNT && health_kinds[id].bits == HW_COUNTER)
			reading->health[id] =
				(struct counter_reading){ true, COUNTER_OK, counter->value };
	}
	if (hw_counter_find(fetched, "rx_read_requests", &reads))
		reading->reads_served = (struct counter_reading){ true, COUNTER_OK, reads };
	counters->reads_served = reading->reads_served;
	if (fetched->count ||
	    (!everything && reading->time_ns - counters->hw_files_read_ns < HW_FILES_PERIOD_NS))
		return;
	counters->hw_files_read_ns = reading->time_ns;
	for (enum health_id id = 0; id < HEALTH_COUNT; id++) {
		if (health_kinds[id].bits == HW_COUNTER)
			reading->health[id] = counter_file_read_once(&counters->health[id], place);
	}
}

/* Each read of its statistics has mlx5 ask the firmware for new ones. */
static void read_interface_counters(struct port_counters *counters, const struct port_place *place,
                                    bool everything, struct port_reading *reading)
{
	if (reading->link.layer != LINK_ETHERNET || !reading->link.netdev[0] ||
	    (!everything && reading->time_ns - counters->interface_read_ns < HW_FILES_PERIOD_NS))
		return;
	counters->interface_read_ns = reading->time_ns;
	for (enum health_id id = 0; id < HEALTH_COUNT; id++) {
		char folder[32];

		if (health_kinds[id].bits != OF_INTERFACE)
			continue;
		TEXT_FORMAT(folder, "%s%s", reading->link.netdev,
		            id == HEALTH_CARRIER_CHANGES ? "" : "/statistics");
		counter_file_find(&counters->health[id], place->interfaces, folder,
		                  health_kinds[id].name);
		reading->health[id] = counter_file_read_once(&counters->health[id], place);
	}
}

static bool is_number(const struct counter_reading *value)
{
	return value->taken && (value->status == COUNTER_OK || value->status == COUNTER_SATURATED);
}

static bool any_firmware_file_worked(const struct port_reading *reading)
{
	bool worked = false;

	for (size_t way = 0; way < DIRECTION_COUNT; way++)
		worked |= is_number(&reading->traffic[way].bytes) ||
		          is_number(&reading->traffic[way].packets);
	for (enum health_id id = 0; id < HEALTH_COUNT; id++)
		worked |= is_under_counters(id) && is_number(&reading->health[id]);
	return worked;
}

static void back_off_if_all_failed(struct port_counters *counters,
                                   const struct port_reading *reading)
{
	if (any_firmware_file_worked(reading)) {
		counters->worked_ns = reading->time_ns;
	} else if (!counters->worked_ns ||
	           reading->time_ns - counters->worked_ns > FAILURE_PATIENCE_NS) {
		counters->retry_ns = reading->time_ns + RETRY_PERIOD_NS;
		counters->failure = reading->traffic[TX].bytes.status;
	}
}

/* One file stands for all while the port is left alone. */
static bool still_backed_off(struct port_counters *counters, const struct port_place *place,
                             uint64_t now_ns)
{
	if (counters->retry_ns && now_ns >= counters->retry_ns) {
		const struct counter_reading trial =
			counter_file_read(&counters->traffic.bytes[TX][0], place);

		counters->retry_ns = is_number(&trial) ? 0 : now_ns + RETRY_PERIOD_NS;
	}
	return counters->retry_ns != 0;
}

static void mark_failed(const struct port_counters *counters, struct port_reading *reading)
{
	const struct counter_reading failed = { .taken = true, .status = counters->failure };

	for (size_t way = 0; way < DIRECTION_COUNT; way++)
		reading->traffic[way] = (struct traffic_reading){ failed, failed };
	for (enum health_id id = 0; id < HEALTH_COUNT; id++) {
		if (is_under_counters(id) && counters->health[id].path[0])
			reading->health[id] = failed;
	}
}

static bool any_traffic_is(const struct port_reading *reading, enum counter_status status)
{
	for (size_t way = 0; way < DIRECTION_COUNT; way++) {
		if (reading->traffic[way].bytes.status == status ||
		    reading->traffic[way].packets.status == status)
			return true;
	}
	return false;
}

static const char *note_for(const struct port_counters *counters, const struct port_place *place,
                            const struct port_reading *reading)
{
	if (link_repeats_traffic(&reading->link))
		return reading->link.role == ROLE_PLANE
		               ? "a plane: its adapter's port counts its traffic"
		               : "an uplink: the device's first port counts its traffic";
	if (any_traffic_is(reading, COUNTER_NO_PMA))
		return "its counters read \"N/A (no PMA)\": the port has no performance agent";
	if (counters->retry_ns)
		return "every read under counters/ fails, as on a management function; "
		       "tried once a minute";
	if (any_traffic_is(reading, COUNTER_UNREADABLE))
		return "a traffic counter could not be read";
	if (any_traffic_is(reading, COUNTER_SATURATED))
		return "a 32-bit traffic counter is stuck at its maximum; perfquery -R resets it";
	if (counters->traffic.source != SOURCE_NONE && driver_of(&reading->adapter).lazy_counters)
		return "its driver refreshes the counters once a second, so a rate can be off by a "
		       "second's traffic";
	if (counters->traffic.source != SOURCE_NONE)
		return counters->error_files[HEALTH_SYMBOL_ERROR].failed
		               ? "its error counters cannot be read, as on a management function"
		               : "";
	if (file_exists(place->port, "counters") || file_exists(place->port, "hw_counters"))
		return "its driver offers no byte counter";
	return "no counters here, as inside a pod: use host networking, or mount the host's /sys "
	       "and pass --sysfs";
}

static void read_traffic(struct port_counters *counters, const struct port_place *place,
                         const hw_counter_list *fetched, struct port_reading *reading)
{
	traffic_counters_read(&counters->traffic, place, fetched, reading->traffic);
	if (uses_firmware_files(counters) && !is_number(&reading->traffic[TX].bytes) &&
	    !counters->worked_ns &&
	    traffic_counters_find(&counters->traffic, place, SOURCE_HW_COUNTERS))
		traffic_counters_read(&counters->traffic, place, fetched, reading->traffic);
	if (reading->link.layer == LINK_INFINIBAND &&
	    (counters->ipoib.source != SOURCE_NONE ||
	     traffic_counters_find_interface(&counters->ipoib, place, reading->link.netdev)))
		traffic_counters_read(&counters->ipoib, place, fetched, reading->ipoib);
}

void port_counters_read(struct port_counters *counters, const struct port_place *place,
                        const hw_counter_list *fetched, bool everything, uint64_t now_ns,
                        struct port_reading *reading)
{
	const double earned =
		HEALTH_READS_PER_SECOND * seconds_from_ns(now_ns - counters->previous_ns);

	reading->time_ns = now_ns;
	counters->previous_ns = now_ns;
	counters->health_turns =
		fmin(counters->health_turns + earned, HEALTH_READS_PER_SECOND + 0.9);
	/* A device that is just being registered gets its files after its directory. */
	if (!counters->searched ||
	    (counters->traffic.source == SOURCE_NONE && !link_repeats_traffic(&reading->link)))
		search(counters, place, reading);
	read_driver_counters(counters, place, fetched, everything, reading);
	read_interface_counters(counters, place, everything, reading);
	if (still_backed_off(counters, place, now_ns)) {
		mark_failed(counters, reading);
	} else {
		read_error_counters(counters, place, everything, reading);
		/* Last, so that little time passes before the PSNs are read. */
		reading->time_ns = monotonic_ns();
		for (size_t way = 0; everything && way < DIRECTION_COUNT; way++)
			counters->traffic.is_still[way] = false;
		read_traffic(counters, place, fetched, reading);
		if (uses_firmware_files(counters))
			back_off_if_all_failed(counters, reading);
	}
	reading->source = counters->traffic.source;
	TEXT_COPY(reading->counter_note, note_for(counters, place, reading));
}

bool port_counters_confirm_idle(struct port_counters *counters, const struct port_place *place,
                                struct port_reading *reading)
{
	static const hw_counter_list none;

	/* On Ethernet link_downed is there, and does not count. */
	if (!uses_firmware_files(counters) || !counters->traffic.still || counters->retry_ns ||
	    !counters->downed.known || reading->link.layer != LINK_INFINIBAND)
		return false;
	read_error_counter(counters, place, HEALTH_LINK_DOWNED, reading);
	reading->time_ns = monotonic_ns();
	read_traffic(counters, place, &none, reading);
	reading->source = counters->traffic.source;
	if (!counters->traffic.still || counters->link_fell || !counters->downed.known)
		return false;
	counters->previous_ns = reading->time_ns;
	reading->reads_served = counters->reads_served;
	return true;
}

void port_counters_close(struct port_counters *counters)
{
	traffic_counters_close(&counters->traffic);
	traffic_counters_close(&counters->ipoib);
}
