// SPDX-License-Identifier: Apache-2.0
#include "collect/port/sampler.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "collect/os/process.h"
#include "model/drivers.h"

#define SETUP_PERIOD_NS   (5 * NS_PER_SECOND)
#define FACT_PERIOD_NS    (20 * NS_PER_SECOND)
#define HOLDERS_PERIOD_NS (5 * NS_PER_SECOND)

enum {
	/* The kernel counts every MR, CQ and PD under a lock that the job needs too. */
	COUNTING_REST = 30
};

void port_sampler_init(struct port_sampler *sampler, const struct port_setup *setup)
{
	*sampler = (struct port_sampler){
		.setup = *setup, .state = { .directory = setup->place.port, .path = "state" }
	};
}

static uint32_t device_index(const struct port_sampler *sampler)
{
	return (uint32_t)sampler->setup.known.adapter.index.value;
}

static void begin(struct port_sampler *sampler)
{
	struct port_setup *setup = &sampler->setup;

	adapter_read(&setup->place, &setup->known.adapter);
	setup->known.psns_dead = adapter_has_dead_psns(&setup->known.adapter);
	if (setup->known.adapter.index.known)
		sampler->netlink = netlink_open(setup->network_namespace);
	if (sampler->netlink)
		sampler->qps = qp_sampler_open(setup->network_namespace, device_index(sampler),
		                               setup->place.number, setup->known.is_only_port,
		                               setup->qp_rate);
}

static void add_holder(struct port_sampler *sampler, uint32_t pid)
{
	struct holder holder = { .port_serial = sampler->setup.known.serial, .pid = pid };
	char path[32];

	if (vec_find(known, &sampler->holders, known->pid == pid))
		return;
	TEXT_FORMAT(path, "/proc/%u/comm", pid);
	if (pid && FILE_READ_TEXT(AT_FDCWD, path, holder.name) == 0)
		*vec_push(&sampler->holders) = holder;
}

/* A device that was renamed no longer tells its number, so it takes the holders of any. */
static void list_psm_holders(struct port_sampler *sampler, const char *device)
{
	const char *name = sampler->setup.known.adapter.name;
	DIR *listing = directory_list(AT_FDCWD, "/proc");
	char pattern[DEVICE_NAME_SIZE + 16];
	uint64_t pid;

	if (text_starts_with(name, device))
		TEXT_FORMAT(pattern, "*/dev/%s", name);
	else
		TEXT_FORMAT(pattern, "*/dev/%s*", device);
	for (const char *entry; (entry = directory_next(listing));) {
		struct open_files files = { 0 };

		if (text_to_u64(entry, &pid))
			files = open_files_of((uint32_t)pid, pattern);
		if (files.has_device)
			add_holder(sampler, (uint32_t)pid);
		vec_free(&files.sockets);
	}
	directory_close(listing);
}

static void list_holders(struct port_sampler *sampler, uint64_t context_count, uint64_t now_ns)
{
	const char *psm_device = driver_of(&sampler->setup.known.adapter).psm_device;
	resource_list contexts = { 0 };

	if (sampler->holders_read_ns && context_count == sampler->context_count &&
	    now_ns - sampler->holders_read_ns < HOLDERS_PERIOD_NS)
		return;
	sampler->context_count = context_count;
	sampler->holders_read_ns = now_ns;
	sampler->holders.count = 0;
	if (psm_device)
		list_psm_holders(sampler, psm_device);
	if (sampler->netlink)
		netlink_list_contexts(sampler->netlink, device_index(sampler), &contexts);
	vec_each(context, &contexts)
		add_holder(sampler, process_of_thread(context->thread));
	vec_free(&contexts);
}

/* The facts change when a link trains, so otherwise they take turns, and seldom. */
static void read_link(struct port_sampler *sampler, bool everything, uint64_t now_ns)
{
	const struct port_place *place = &sampler->setup.place;
	struct link *link = &sampler->setup.known.link;
	const enum port_state state = link_read_state(place, &sampler->state);

	everything |=
		state != link->state || link->layer == LINK_UNKNOWN || sampler->counters.link_fell;
	sampler->counters.link_fell = false;
	link->state = state;
	if (everything || now_ns - sampler->setup_read_ns >= SETUP_PERIOD_NS) {
		link_read_setup(place, &sampler->setup.known.adapter, link, &sampler->gid_search);
		sampler->setup_read_ns = now_ns;
	}
	if (!everything && now_ns - sampler->fact_read_ns < FACT_PERIOD_NS)
		return;
	sampler->fact_read_ns = now_ns;
	for (size_t i = 0; i < (everything ? LINK_FACT_COUNT : 1); i++) {
		link_read_fact(place, &sampler->setup.known.adapter, sampler->next_fact, link);
		sampler->next_fact = (sampler->next_fact + 1) % LINK_FACT_COUNT;
	}
}

static void read_port(struct port_sampler *sampler, bool everything, struct port_reading *reading)
{
	const struct port_place *place = &sampler->setup.place;
	hw_counter_list fetched = { 0 };

	/* Every second sample of an idle port is three firmware commands in place of eleven. */
	*reading = sampler->setup.known;
	sampler->was_light = !everything && !sampler->was_light &&
	                     port_counters_confirm_idle(&sampler->counters, place, reading);
	if (sampler->was_light)
		return;
	read_link(sampler, everything, monotonic_ns());
	reading->link = sampler->setup.known.link;
	if (sampler->netlink && !link_repeats_traffic(&reading->link))
		netlink_hw_counters(sampler->netlink, device_index(sampler), place->number,
		                    &fetched);
	port_counters_read(&sampler->counters, place, &fetched, everything, monotonic_ns(),
	                   reading);
	vec_free(&fetched);
}

static void read_packets_again(struct port_sampler *sampler, struct port_reading *reading)
{
	struct traffic_counters *traffic = &sampler->counters.traffic;
	hw_counter_list fetched = { 0 };

	if (traffic->source == SOURCE_HW_COUNTERS)
		netlink_hw_counters(sampler->netlink, device_index(sampler), reading->number,
		                    &fetched);
	traffic_counters_read_packets(traffic, &sampler->setup.place, &fetched,
	                              reading->packets_after);
	vec_free(&fetched);
}

void port_sampler_sample(struct port_sampler *sampler, bool everything,
                         struct port_reading *reading, struct qp_reads *reads)
{
	const bool first = !sampler->setup_read_ns;
	struct resource_counts counts = { 0 };

	if (first)
		begin(sampler);

	const bool counted =
		sampler->qps &&
		netlink_count_resources(sampler->netlink, device_index(sampler), &counts) == 0;

	/* PSNs are compared with the counters, so nothing comes between these two. */
	read_port(sampler, first || everything, reading);
	if (counted) {
		qp_sampler_sample(sampler->qps, counts.qps, reading, reads);
		if (reading->traffic[TX].packets.status == COUNTER_OK &&
		    (reads->samples.count || !sampler->counters.traffic.still))
			read_packets_again(sampler, reading);
	}
	if (counted || !sampler->qps)
		list_holders(sampler, counts.contexts, reading->time_ns);
}

uint64_t port_sampler_revisit_period(const struct port_sampler *sampler)
{
	if (!sampler->qps || sampler->setup.known.psns_dead ||
	    sampler->setup.known.link.state == PORT_DOWN)
		return 0;

	const uint64_t period_ns = qp_sampler_revisit_period(sampler->qps);

	return period_ns ? max_u64(period_ns, sampler->counting_ns * COUNTING_REST) : 0;
}

void port_sampler_revisit(struct port_sampler *sampler, uint64_t next_sample_ns,
                          struct qp_reads *reads)
{
	const uint64_t began_ns = thread_cpu_ns();
	struct resource_counts counts = { 0 };
	const int error = netlink_count_resources(sampler->netlink, device_index(sampler), &counts);

	sampler->counting_ns = thread_cpu_ns() - began_ns;
	if (!error)
		qp_sampler_revisit(sampler->qps, counts.qps, next_sample_ns, reads);
}

void port_sampler_free(struct port_sampler *sampler)
{
	struct port_setup *setup = &sampler->setup;

	port_counters_close(&sampler->counters);
	counter_file_close(&sampler->state);
	qp_sampler_close(sampler->qps);
	netlink_close(sampler->netlink);
	vec_free(&sampler->holders);
	descriptor_close(&setup->place.device);
	descriptor_close(&setup->place.port);
	descriptor_close(&setup->place.interfaces);
	descriptor_close(&setup->network_namespace);
}
