// SPDX-License-Identifier: Apache-2.0
#include "account/estimate.h"

/* A size is given while the most that a claim can hold is within this many times the least, */
#define WIDEST_RATIO 1.5
/* or is this small a packet. */
#define SMALL_PAYLOAD 128.0
#define STRAY_PACKETS 8.0
/* By how much the model of headers may miss. */
#define MODEL_ERROR 0.02
/* Going back after a loss resends what was in flight. */
#define PACKETS_PER_RETRY 512.0
/* What a sample leaves of a debt. */
#define KEPT 0.9

/* One direction of the port, less the work that was sized. */
struct pool {
	double bytes;
	double packets;
	double noise;               /* bytes that prove nothing */
	double likely[REACH_COUNT]; /* packets of the queues that point this way */
	double timely[REACH_COUNT];
	double guess_packets;
};

static struct pool pool_of(const struct wire *wire, const struct exact_work *exact,
                           const claim_list *claims, enum direction way)
{
	const double sized = (double)exact->bytes[way];
	struct pool pool = { .noise = STRAY_BYTES };
	double shift = 0;
	double guess = 0;

	vec_each(claim, claims) {
		const struct share *share = &claim->share[way];

		shift += share->shift;
		guess += share->guess;
		pool.guess_packets += share->guess_packets;
		pool.noise += share->doubt + MODEL_ERROR * (share->sized + share->guess);
		for (enum reach reach = 0; reach < REACH_COUNT; reach++) {
			pool.timely[reach] += claim->unsized[reach][way].timely;
			pool.likely[reach] += claim->unsized[reach][way].timely +
			                      claim->unsized[reach][way].unseen;
		}
	}

	const double sent = sized > 0 ? excess(sized, shift) / sized : 1;
	const double packets = (double)(exact->packets[way] + exact->requests[way]) * sent;

	pool.packets = excess(wire->way[way].packets, packets + pool.guess_packets);
	pool.bytes = wire->way[way].bytes - (sized - shift) - guess -
	             (double)exact->header_bytes[way] * sent - pool.guess_packets * wire->header;
	return pool;
}

/* Too many bytes for acknowledgements and requests. */
static bool has_payload(const struct wire *wire, const struct pool *pool)
{
	return pool->bytes - (pool->packets + pool->guess_packets) * RDMA_HEADER >
	       pool->packets * wire->header + pool->noise;
}

/* The fewest READs that the port allows. True if more of them would fit as well. */
static bool choose_reads(const struct wire *wire, const struct pool pools[DIRECTION_COUNT],
                         enum direction queue, double *share)
{
	const struct pool *own = &pools[queue];
	const bool goes_out = has_payload(wire, own);
	const bool comes_back = has_payload(wire, &pools[opposite(queue)]);
	const double no_room = own->timely[ONE_WAY] + own->timely[EITHER_WAY] - own->packets -
	                       wire->way[queue].slack - own->noise / wire->likely_payload;

	if (queue == RX && wire->serves_no_read) {
		*share = 0;
		return false;
	}
	if (wire->counted && own->likely[EITHER_WAY] > 0 && goes_out != comes_back)
		*share = comes_back;
	else if (wire->counted && goes_out)
		*share = fmin(fmax(no_room, 0) / fmax(own->timely[EITHER_WAY], 1), 1);
	return !wire->counted || goes_out == comes_back;
}

/* The packets of a claim that carried payload one way. */
static struct unsized packets_of(const struct claim *claim, const double reads[DIRECTION_COUNT],
                                 enum direction way)
{
	const struct unsized *one = &claim->unsized[ONE_WAY][way];
	const struct unsized *own = &claim->unsized[EITHER_WAY][way];
	const struct unsized *read = &claim->unsized[EITHER_WAY][opposite(way)];

#define MIX(part) (one->part + own->part * (1 - reads[way]) + read->part * reads[opposite(way)])
	return (struct unsized){ MIX(counted), MIX(timely), MIX(unseen) };
}

/* How one direction's packets and payload divide. */
struct division {
	double payload;  /* in all the packets that carry any, less the resent ones */
	double mean;     /* of a packet */
	double unlisted; /* packets that no claim explains */
	double scale;    /* that makes the claims' packets the port's */
	double fill;     /* of their unseen packets, how many there is room for */
	double capacity; /* of all the claims */
};

static double capacity_of(const struct claim *claim, const struct unsized *packets,
                          const struct division *division)
{
	return (packets->timely + packets->unseen * division->fill) * division->scale * claim->mtu;
}

static struct division divide(const struct estimator *estimator, const struct wire *wire,
                              const struct pool pools[DIRECTION_COUNT], double acks_at_most,
                              const claim_list *claims, enum direction way, struct remainder *left)
{
	const struct pool *pool = &pools[way];
	const double *reads = estimator->read_share;
	const double requests = pool->likely[EITHER_WAY] * reads[way];
	const double answers = requests + pools[opposite(way)].guess_packets +
	                       pools[opposite(way)].likely[EITHER_WAY] * (1 - reads[opposite(way)]);
	struct unsized data = { 0 };
	double mtu = wire->likely_payload;

	vec_each(claim, claims) {
		const struct unsized packets = packets_of(claim, reads, way);

		data.timely += packets.timely;
		data.unseen += packets.unseen;
		mtu = packets.timely + packets.unseen > 0 ? fmin(mtu, claim->mtu) : mtu;
	}

	const double needed =
		fmax(data.timely, excess(pool->bytes, pool->packets * wire->header) / mtu);
	const double control = fmin(excess(pool->packets, needed), answers + acks_at_most);
	const double extension =
		ACK_HEADER + (RDMA_HEADER - ACK_HEADER) * requests / fmax(answers, 1);
	const double carriers = pool->packets - control;
	const double room = excess(pool->bytes, pool->packets * wire->header + control * extension);
	const double gross = room / fmax(carriers, 1);
	/* A short packet ends a message: half an RDMA header is midway between SEND and WRITE. */
	const double mean = gross - fmin(RDMA_HEADER / 2.0 * excess(1, gross / mtu), gross / 2);
	const double resent =
		fmin(excess(carriers, data.timely), wire->retries * PACKETS_PER_RETRY);
	const double spare = excess(carriers - resent, data.timely);
	const double unseen = fmin(spare, data.unseen);
	struct division division = { (carriers - resent) * mean, mean,
		                     excess(spare - unseen,
		                            wire->way[way].slack_before + STRAY_PACKETS),
		                     .fill = unseen / fmax(data.unseen, 1) };

	division.scale = (carriers - resent - division.unlisted) / fmax(data.timely + unseen, 1);
	vec_each(claim, claims) {
		const struct unsized packets = packets_of(claim, reads, way);

		division.capacity += capacity_of(claim, &packets, &division);
	}
	left->control_packets = fmin(control, answers);
	left->retransmit_packets = resent;
	left->header_bytes = left->control_packets * (wire->header + extension);
	return division;
}

/* What a claim holds at least, if every other packet is full. */
static double least_of(const struct wire *wire, const struct division *division,
                       const struct share *share, double capacity)
{
	const double others =
		division->capacity - capacity + division->unlisted * wire->likely_payload;

	return fmin(
		fmax(excess(division->payload, others), share->min - share->sized - share->guess),
		capacity);
}

/* Gives the most payload that the claims can hold between them. */
static double size_claims(const struct wire *wire, const struct division *division,
                          const double reads[DIRECTION_COUNT], claim_list *claims,
                          enum direction way)
{
	const double theirs = division->payload - division->unlisted * division->mean;
	double spare = division->payload;
	double held = 0;

	vec_each(claim, claims) {
		const struct unsized packets = packets_of(claim, reads, way);

		spare -= least_of(wire, division, &claim->share[way],
		                  capacity_of(claim, &packets, division));
	}

	const double undecided = spare = fmax(spare, 0);

	vec_each(claim, claims) {
		struct share *share = &claim->share[way];
		const struct unsized packets = packets_of(claim, reads, way);
		const double capacity = capacity_of(claim, &packets, division);
		const double least = least_of(wire, division, share, capacity);
		const double most = fmin(capacity, least + undecided);
		const bool is_small = most * claim->mtu <= SMALL_PAYLOAD * capacity;

		share->packets += packets.counted;
		if (wire->counted &&
		    (most > 0 ? most <= WIDEST_RATIO * least || is_small : packets.timely <= 0)) {
			const double even = theirs * capacity / fmax(division->capacity, 1);
			const double more = fmin(excess(fmin(even, most), least), spare);

			spare -= more;
			share->estimate += least + more;
			held += least + more;
		} else if (packets.counted + packets.unseen > 0) {
			share->unsized_packets += packets.counted;
			share->gap = GAP_UNSIZED;
			held += most;
		}
	}
	return held;
}

/* Where every QP is known, the port's bytes correct the longer messages of rings that lapped. */
static void stretch_guesses(const struct wire *wire, struct pool pools[DIRECTION_COUNT],
                            claim_list *claims, enum direction way)
{
	struct pool *pool = &pools[way];
	const double residue = pool->bytes - pool->packets * (wire->header + ACK_HEADER);
	const bool only_guesses = pool->likely[ONE_WAY] + pools[TX].likely[EITHER_WAY] +
	                                  pools[RX].likely[EITHER_WAY] <=
	                          MODEL_ERROR * pool->guess_packets;
	double elastic = 0;

	vec_each(claim, claims)
		elastic += claim->share[way].elastic;

	const bool fits = wire->counted && elastic > 0 &&
	                  (residue < 0 || (wire->closed && only_guesses && residue <= elastic));
	const double stretch = fits ? fmax(residue / elastic, -1) : 0;

	vec_each(claim, claims) {
		struct share *share = &claim->share[way];

		share->estimate = share->guess += share->elastic * stretch;
		share->packets = share->guess_packets;
	}
	pool->bytes -= elastic * stretch;
}

void estimate_settle(struct estimator *estimator, const struct wire *wire,
                     const struct exact_work *exact, claim_list *claims,
                     struct remainder left[DIRECTION_COUNT])
{
	struct pool pools[DIRECTION_COUNT];

	for (enum direction way = 0; way < DIRECTION_COUNT; way++)
		pools[way] = pool_of(wire, exact, claims, way);
	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		pools[way].bytes -= estimator->debt[way];
		stretch_guesses(wire, pools, claims, way);
		estimator->debt[way] = KEPT * fmin(excess(pools[way].packets * wire->least_header,
		                                          pools[way].bytes),
		                                   pools[way].noise + (double)exact->bytes[way]);
	}
	for (enum direction queue = 0; queue < DIRECTION_COUNT; queue++) {
		const bool assumed =
			choose_reads(wire, pools, queue, &estimator->read_share[queue]);

		vec_each(claim, claims) {
			claim->assumed_packets +=
				assumed ? claim->unsized[EITHER_WAY][queue].counted : 0;
		}
	}
	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		const struct division division =
			divide(estimator, wire, pools, (double)exact->acks_at_most[way], claims,
		               way, &left[way]);
		const double held =
			size_claims(wire, &division, estimator->read_share, claims, way);
		const bool is_left = has_payload(wire, &pools[way]) &&
		                     division.unlisted * wire->likely_payload > pools[way].noise;

		struct pool unsure = pools[way];

		unsure.noise = STRAY_BYTES;
		left[way].may_be_some = has_payload(wire, &unsure) && division.unlisted > 0;
		estimator->fill[way] = division.fill;
		left[way].bytes = is_left ? excess(division.payload, held) : 0;
		left[way].packets = is_left ? division.unlisted : 0;
	}
}
