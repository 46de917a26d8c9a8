// SPDX-License-Identifier: Apache-2.0
#include "diagnose/history.h"

enum {
	UNTHINNED_MOMENTS = 36, /* the newest, which cover MEMORY_NS */
	ASSUMED_PACKET_BYTES = 4096,
};

struct mark *moment_mark(const struct moment *moment, uint32_t serial)
{
	/* Serials mostly follow each other, and marks are too large to search cheaply. */
	const size_t likely = moment->marks.count ? serial - moment->marks.items[0].serial : 0;

	if (likely < moment->marks.count && moment->marks.items[likely].serial == serial)
		return &moment->marks.items[likely];
	return vec_find(mark, &moment->marks, mark->serial == serial);
}

static uint64_t packets_of(const struct port_traffic *traffic)
{
	return traffic->packets.read_in ? traffic->packets.risen
	                                : traffic->bytes.risen / ASSUMED_PACKET_BYTES;
}

static void mark_port(struct mark *mark, const struct port *port)
{
	mark->serial = port->serial;
	mark->counting = port->link.state == PORT_ACTIVE && !port->stale;
	mark->sampled_ns = port->sampled_ns;
	for (size_t way = 0; way < DIRECTION_COUNT; way++) {
		const struct counter *bytes = &port->traffic[way].bytes;

		mark->counting &= bytes->status == COUNTER_OK;
		mark->breaks += bytes->breaks;
		mark->bytes[way] = bytes->risen;
	}
	mark->packets = packets_of(&port->traffic[TX]) + packets_of(&port->traffic[RX]);
	for (size_t id = 0; id < HEALTH_COUNT; id++)
		mark->health[id] =
			(struct health_mark){ port->health[id].risen, port->health[id].read_in };
}

static void drop_moment(history *moments, size_t index)
{
	vec_free(&moments->items[index].marks);
	moments->count--;
	memmove(&moments->items[index], &moments->items[index + 1],
	        (moments->count - index) * sizeof(struct moment));
}

/* Joins the two old slices that are shortest together, so that the old ones stay even. */
static void thin_out(history *moments)
{
	const struct moment *all = moments->items;
	size_t best = 1;

	for (size_t i = 2; i < moments->count - UNTHINNED_MOMENTS; i++) {
		if (all[i + 1].ns - all[i - 1].ns < all[best + 1].ns - all[best - 1].ns)
			best = i;
	}
	drop_moment(moments, best);
}

void history_add(history *moments, const struct snapshot *snapshot)
{
	const struct moment *last = moments->count ? &moments->items[moments->count - 1] : NULL;
	struct moment present = { .sequence = snapshot->sequence,
		                  .ns = max_u64(snapshot->monotonic_ns, last ? last->ns : 0) };

	vec_each(port, &snapshot->ports)
		mark_port(vec_push(&present.marks), port);
	if (last && moments->count > 1 && last->ns - last[-1].ns < ABOUT_SECONDS(1))
		drop_moment(moments, moments->count - 1);
	else if (last && moments->count == MOST_MOMENTS)
		thin_out(moments);
	*vec_push(moments) = present;
}

size_t history_index_at(const history *moments, uint64_t ns)
{
	size_t index = 0;

	while (index + 1 < moments->count && moments->items[index + 1].ns <= ns)
		index++;
	return index;
}

void history_forget(history *moments, uint64_t ns)
{
	for (size_t old = history_index_at(moments, ns); old; old--)
		drop_moment(moments, 0);
}

void history_free(history *moments)
{
	vec_each(moment, moments)
		vec_free(&moment->marks);
	vec_free(moments);
}

double rate_between(const struct mark *earlier, const struct mark *later)
{
	if (!earlier || !later || !earlier->counting || !later->counting ||
	    earlier->breaks != later->breaks || later->sampled_ns <= earlier->sampled_ns)
		return -1;

	const uint64_t bytes = max_u64(excess_u64(later->bytes[TX], earlier->bytes[TX]),
	                               excess_u64(later->bytes[RX], earlier->bytes[RX]));

	return (double)bytes / seconds_from_ns(later->sampled_ns - earlier->sampled_ns);
}
