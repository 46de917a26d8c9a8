// SPDX-License-Identifier: Apache-2.0
#include "account/bounds.h"

struct range {
	double least;
	double counted; /* the most that the counted packets can hold */
	double most;
};

double wire_room(const struct wire *wire, enum direction way)
{
	const struct wire_way *port = &wire->way[way];

	if (!wire->counted)
		return INFINITY;
	return excess(port->bytes, excess(port->packets, port->slack_before) * wire->least_header);
}

static double most_packets(const struct wire *wire, enum direction way)
{
	return wire->way[way].packets + wire->way[way].slack;
}

/* The port's payload, were every header as long as one can be. */
static double least_payload(const struct wire *wire, enum direction way)
{
	return wire->way[way].bytes - most_packets(wire, way) * wire->most_header;
}

/* A READ takes its PSNs when it is asked for, so its data may come a sample later. */
static double most_counted(const struct wire *wire, const struct count *count, enum direction way)
{
	const struct tally *one = &count->tally[ONE_WAY][way];
	const struct tally *own = &count->tally[EITHER_WAY][way];
	const struct tally *read = &count->tally[EITHER_WAY][opposite(way)];
	const double early = wire->retries > 0 ? INFINITY : wire->way[way].slack_before;

	return one->packets + own->packets + fmin(one->before + own->before, early) +
	       (way == TX && wire->serves_no_read ? 0 : read->packets + read->before);
}

static struct range range_of(const struct wire *wire, const struct claim *claim,
                             const struct count *count, enum direction way)
{
	const enum direction back = opposite(way);
	const struct tally *one = &count->tally[ONE_WAY][way];
	const struct tally *own = &count->tally[EITHER_WAY][way];
	const double capacity = most_counted(wire, count, way) * claim->mtu;
	const double room = wire_room(wire, way);

	if (!wire->counted)
		return (struct range){ 0, capacity, count->open[way] ? INFINITY : capacity };

	/* Every PSN but that of a READ's full response is a packet in its queue's direction. */
	const double full_back = wire_room(wire, back) / claim->least_mtu + wire->way[back].slack;
	const double both = own->sure + count->tally[EITHER_WAY][back].sure;
	const double crossed = one->sure + fmax(excess(own->sure, full_back),
	                                        excess(both, most_packets(wire, back)));
	const double full = one->full + excess(own->full, full_back) - wire->way[way].slack;
	/* Packets that waited in the device, or are still to come: the port has no bytes for them.
	 */
	const double beyond = excess(crossed, most_packets(wire, way));
	const double others = fabs(most_packets(wire, way) - crossed) * wire->most_payload;
	const double least = fmax(least_payload(wire, way) - others, full * claim->least_mtu);
	const double counted = fmin(capacity, room + beyond * claim->mtu);

	return (struct range){ fmin(fmax(least, 0), room), counted,
		               count->open[way] ? fmax(room, counted) : counted };
}

/* What it says of its own work. Only a PSN or a counter may narrow what another's PSNs count. */
static double least_sent(const struct share *share, const struct range *range)
{
	return fmax(range->least, share->sized - share->shift - share->doubt - share->undated);
}

static void settle_way(const struct wire *wire, claim_list *claims, enum direction way)
{
	const double room = wire_room(wire, way);
	struct range sum = { 0 };
	double sum_sent = 0;

	vec_each(claim, claims) {
		const struct range all = range_of(wire, claim, &claim->all, way);

		sum.least += all.least;
		sum.most += all.most;
		sum_sent += least_sent(&claim->share[way], &all);
	}
	vec_each(claim, claims) {
		struct share *share = &claim->share[way];
		struct range all = range_of(wire, claim, &claim->all, way);
		const struct range rest = range_of(wire, claim, &claim->rest, way);
		const double counted =
			fmin(all.counted, fmax(room, all.counted) - (sum.least - all.least));
		const double doubt = share->doubt + share->undated;
		const double left = room - (sum_sent - least_sent(share, &all));

		if (wire->counted && wire->closed && wire->retries <= 0)
			all.least = fmax(all.least, least_payload(wire, way) - STRAY_BYTES -
			                                    (sum.most - all.most));
		all.most = fmax(claim->all.open[way] ? fmax(counted, left) : counted, 0);

		const double most =
			fmin(share->whole + rest.most + share->ahead,
		             claim->rest.open[way] ? INFINITY : share->sized + share->beside);
		const double least = fmax(share->whole + rest.least - share->behind,
		                          all.least + share->shift - doubt);

		share->min = fmax(fmin(least, most), share->sized);
		share->max = fmax(fmin(most, all.most + share->shift +
		                                     fmin(doubt, share->sized + share->undated)),
		                  share->min);
	}
}

void bounds_settle(const struct wire *wire, claim_list *claims)
{
	struct wire dated = *wire;

	dated.counted &= !wire->is_undated;
	for (enum direction way = 0; way < DIRECTION_COUNT; way++)
		settle_way(&dated, claims, way);
}
