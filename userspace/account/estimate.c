// SPDX-License-Identifier: Apache-2.0
#include "account/estimate.h"

#include <math.h>
#include <stddef.h>

#include "account/headers.h"

/* Address resolution and management datagrams, which no followed QP explains. */
#define STRAY_PACKETS 8.0
#define STRAY_BYTES   512.0
/* The most that unexplained packets may add to an estimate. */
#define TOLERANCE 0.1
/* Of the MTU. Only so full can packets be sized while it is unknown whose they are. */
#define NEARLY_FULL 0.75
#define NEGLIGIBLE  0.05
#define FIT         0.005
/* Going back after a loss resends what was in flight. */
#define PACKETS_PER_RETRY 512.0
/* What a sender has in flight, and so what can wait at a busy receiver. */
#define LARGEST_BACKLOG 128.0

static double excess(double a, double b)
{
	return fmax(a - b, 0);
}

static double data_packets(const struct port_step *step, const double read_share[DIRECTION_COUNT],
                           enum direction way)
{
	const enum direction back = opposite(way);

	return step->unreliable[way] + step->reliable[way] * (1 - read_share[way]) +
	       step->reliable[back] * read_share[back];
}

static double all_packets(const struct port_step *step)
{
	return step->reliable[TX] + step->reliable[RX] + step->unreliable[TX] +
	       step->unreliable[RX];
}

/* Bytes that are too many for acknowledgements or requests, and not unlisted or exact ones. */
static double sure_payload(const struct port_step *step, enum direction way)
{
	const double unlisted =
		excess(step->packets[way], all_packets(step) + step->exact_acks_at_most[way] +
	                                           step->doubt + step->retries * PACKETS_PER_RETRY +
	                                           (step->lag ? step->packets[way] : 0));

	return excess(step->bytes[way], step->packets[way] * (step->header + RDMA_HEADER) +
	                                        step->late_exact_bytes[way] +
	                                        unlisted * step->largest_packet);
}

/* The payload that this split leaves with no packet to travel in. */
static double misfit(const struct port_step *step, const double read_share[DIRECTION_COUNT])
{
	double bytes = 0;

	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		const double packets = data_packets(step, read_share, way);

		bytes += excess(sure_payload(step, way),
		                (packets + fmin(packets, step->doubt)) * step->mtu);
	}
	return bytes;
}

/* READs beside WRITEs: the fewest READs that make packets follow the payload. */
static void mix_directions(const struct port_step *step, struct estimate *result)
{
	const double outward = sure_payload(step, TX);
	const double wanted = all_packets(step) * outward / (outward + sure_payload(step, RX));
	const double surplus = step->reliable[TX] + step->unreliable[TX] - wanted;

	for (enum direction queue = 0; queue < DIRECTION_COUNT; queue++) {
		const double reads = excess(queue == TX ? surplus : -surplus, 0);

		result->read_share[queue] = fmin(reads / fmax(step->reliable[queue], 1), 1);
		result->assumed[queue] = result->read_share[queue] > 0;
	}
	if (step->served_no_read)
		result->read_share[RX] = 0;
}

/* A READ on each queue cancels out: the port sees the same as with a WRITE on each. */
static void doubt_crossed_reads(const struct port_step *step, struct estimate *result)
{
	const double *share = result->read_share;
	const double *packets = step->reliable;
	const double room = fmax(fmin(packets[TX] * (1 - share[TX]), packets[RX] * (1 - share[RX])),
	                         fmin(packets[TX] * share[TX], packets[RX] * share[RX]));

	for (enum direction queue = 0; queue < DIRECTION_COUNT; queue++)
		result->assumed[queue] |=
			!step->served_no_read && room > NEGLIGIBLE * packets[queue];
}

static void choose_directions(const struct port_step *step, struct estimate *result)
{
	/* The likeliest first; the last two need a peer that reads. */
	static const double splits[][DIRECTION_COUNT] = { { 0, 0 }, { 1, 0 }, { 0, 1 }, { 1, 1 } };
	const size_t count = step->served_no_read ? 2 : 4;
	const double payload = sure_payload(step, TX) + sure_payload(step, RX);
	const double unavoidable = excess(payload, all_packets(step) * step->mtu);
	double misfits[4];
	size_t best = 0;

	for (size_t i = 0; i < count; i++) {
		misfits[i] = excess(misfit(step, splits[i]), unavoidable);
		if (misfits[i] + STRAY_BYTES < misfits[best])
			best = i;
	}
	for (enum direction queue = 0; queue < DIRECTION_COUNT; queue++) {
		result->read_share[queue] = splits[best][queue];
		result->assumed[queue] = misfits[best] > STRAY_BYTES;
		for (size_t i = 0; i < count; i++)
			result->assumed[queue] |= splits[i][queue] != splits[best][queue] &&
			                          misfits[i] <= misfits[best] + STRAY_BYTES;
	}
	if (misfits[best] > FIT * payload + STRAY_BYTES)
		mix_directions(step, result);
	doubt_crossed_reads(step, result);
}

/*
 * How many of `surplus` packets only wait for their QP. Unlike unlisted bulk, those leave the mean
 * size as it was, and do not pile up.
 */
static double take_into_backlog(struct backlog *backlog, double surplus, double data, double mean)
{
	const bool same_size = backlog->mean_size <= 0 ||
	                       fabs(mean - backlog->mean_size) <= NEGLIGIBLE * backlog->mean_size;
	const double room = fmin(LARGEST_BACKLOG - backlog->packets, TOLERANCE * data);
	const double waiting = same_size && surplus <= room ? surplus : 0;

	backlog->packets += waiting;
	backlog->mean_size = mean;
	return waiting;
}

/* False when the PSNs, their acknowledgements and known retries leave too much unexplained. */
static bool size_direction(const struct port_step *step, const double read_share[DIRECTION_COUNT],
                           enum direction way, struct portion *portion)
{
	const enum direction back = opposite(way);
	const double data = portion->data_packets;
	const double answered = data_packets(step, read_share, back) - step->unreliable[back];
	const double requests = step->reliable[way] * read_share[way];
	const double control_size = step->header + ACK_HEADER +
	                            (RDMA_HEADER - ACK_HEADER) * requests / fmax(answered, 1);
	const double beyond_data = excess(step->packets[way], data);
	const bool catching_up = step->lag == LAG_CATCHING_UP;
	const double full_packets = step->bytes[way] / (step->mtu + step->header);
	const double control =
		fmin(catching_up ? fmin(beyond_data, excess(step->packets[way], full_packets))
	                         : beyond_data,
	             answered + step->exact_acks_at_most[way]);
	const double resent = fmin(beyond_data - control, step->retries * PACKETS_PER_RETRY);
	const double surplus = excess(beyond_data - control - resent, step->doubt + STRAY_PACKETS);

	portion->control_packets = fmin(excess(control, step->exact_acks[way]), answered);
	portion->retransmit_packets = resent;
	portion->header_bytes = portion->control_packets * control_size;
	/* It drains as the PSNs catch up, and an idle port has none. */
	portion->backlog.packets = step->packets[way] > 0 ? excess(portion->backlog.packets,
	                                                           excess(data, step->packets[way]))
	                                                  : 0;
	if (data <= 0)
		return surplus <= 0;

	const double carriers = step->packets[way] - control;
	const double room =
		excess(step->bytes[way], control * control_size + carriers * step->header);
	const double mean = room / fmax(carriers, 1);
	const double unlisted_bytes =
		(surplus - take_into_backlog(&portion->backlog, surplus, data, mean)) *
		step->largest_packet;
	const bool explained = room > 0 && unlisted_bytes <= TOLERANCE * (room - unlisted_bytes);

	if (catching_up && room <= STRAY_PACKETS * step->mtu) {
		portion->sized_share = portion->deferred_share = 1;
		return true;
	}
	if ((!explained && !(catching_up && mean >= NEARLY_FULL * step->mtu)) ||
	    mean > step->mtu * (1 + TOLERANCE))
		return false;

	/* A short packet ends a message: half an RDMA header is midway between SEND and WRITE. */
	const double extension = fmin(RDMA_HEADER / 2.0 * excess(1, mean / step->mtu), mean / 2);
	const double payload = fmin(mean - extension, step->mtu);
	const double carried = fmin(data, carriers);

	if (!catching_up && data > carriers * (1 + TOLERANCE) + step->doubt) {
		portion->sized_share = carried / data;
	} else {
		portion->sized_share = 1;
		portion->deferred_share = 1 - carried / data;
	}
	portion->payload_bytes = carried * payload;
	portion->header_bytes += carried * (step->header + extension);
	return true;
}

struct estimate estimate_step(const struct port_step *step)
{
	struct estimate result = { 0 };
	bool explained = step->counted;

	if (step->counted)
		choose_directions(step, &result);
	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		result.way[way].data_packets = data_packets(step, result.read_share, way);
		result.way[way].backlog = step->backlog[way];
		if (step->counted &&
		    !size_direction(step, result.read_share, way, &result.way[way]))
			explained &= result.way[way].data_packets <= 0;
	}
	for (enum direction queue = 0; queue < DIRECTION_COUNT; queue++)
		result.assumed[queue] |= !explained;
	return result;
}
