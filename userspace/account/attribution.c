// SPDX-License-Identifier: Apache-2.0
#include "account/attribution.h"

#include <math.h>

#include "account/estimate.h"
#include "account/rail_state.h"
#include "base/numbers.h"
#include "base/text.h"

#define IPOIB_MODULE "ib_ipoib"
#define ROUNDING     1e-3

enum {
	FEW_MOVERS = 16,
	FEW_PACKETS_BYTES = 8 * LARGEST_MTU,
	JUMBO_FRAME = 9216,
	LARGEST_HEADERS = 128,
	/* Two ends of one connection are sampled a moment apart. */
	MIRROR_DISTANCE = 1 << 16,
	/* Posted packets after which a PSN that has never moved is taken for dead. */
	PROOF_OF_DEAD_PSNS = 1 << 16,
};

/* QPNs repeat between nodes, so a local peer must also mirror the PSNs or share the address. */
static bool is_connected_within(const struct port_account *port, const struct qp_account *account)
{
	const struct qp *qp = &account->qp;
	uint64_t lid = 0;
	const struct qp_account *peer =
		qp->peer_qpn.known ? port_account_qp(port, (uint32_t)qp->peer_qpn.value) : NULL;

	if (!peer || !peer->qp.peer_qpn.known || peer->qp.peer_qpn.value != qp->qpn)
		return account->loops_back && account->ended;
	if (text_starts_with(qp->path.peer, "lid ") && port->port.link.lid.known &&
	    text_to_u64(qp->path.peer + strlen("lid "), &lid))
		return lid == port->port.link.lid.value;
	if (qp->path.gid[0] && qp->path.peer[0] && qp->path.framing != FRAMING_INFINIBAND)
		return text_equal(qp->path.gid, qp->path.peer) ||
		       (text_starts_with(qp->path.gid, "::ffff:") &&
		        text_equal(qp->path.gid + strlen("::ffff:"), qp->path.peer));
	for (enum direction queue = 0; queue < DIRECTION_COUNT; queue++) {
		const struct psn_track *ours = &account->queue[queue].psn;
		const struct psn_track *theirs = &peer->queue[opposite(queue)].psn;

		if (!ours->started || !theirs->started ||
		    psn_distance(ours->high_water, theirs->high_water) > MIRROR_DISTANCE)
			return false;
	}
	return true;
}

static double all_packets(const struct qp_account *qp)
{
	return qp->queue[TX].presumed + qp->queue[RX].presumed +
	       (double)(qp->exact.packets[TX] + qp->exact.packets[RX]);
}

/* Data packets must cover the busier direction, and cannot exceed both together. */
static double packet_misfit(const struct port_change *change, double data_packets)
{
	const double sent = (double)change->packets[TX].value;
	const double received = (double)change->packets[RX].value;

	return fmax(fmax(sent, received) - data_packets, 0) +
	       fmax(data_packets - sent - received, 0);
}

enum loopback {
	LOOPBACK_UNCOUNTED, /* the port's packets leave no room for it */
	LOOPBACK_COUNTED,
	LOOPBACK_UNCLEAR, /* beside unlisted traffic it may as well be traffic with a twin node */
};

/* Some devices count what a port sends to itself and some do not; the counters show which. */
static enum loopback judge_loopback(const struct port_account *port)
{
	double outside = 0;
	double within = 0;

	vec_each(qp, &port->qps)
		*((*qp)->loops_back ? &within : &outside) += all_packets(*qp);

	const double with = packet_misfit(&port->change, outside + within);
	const double without = packet_misfit(&port->change, outside);

	if (!port->change.packets[TX].known)
		return LOOPBACK_UNCLEAR;
	if (with < without && with < within / 2)
		return LOOPBACK_COUNTED;
	return without < within / 4 ? LOOPBACK_UNCOUNTED : LOOPBACK_UNCLEAR;
}

static bool is_ipoib(const struct qp_account *qp)
{
	const struct identity *owner = &qp->owner->consumer.identity;

	return owner->kind == CONSUMER_KERNEL && text_equal(owner->name, IPOIB_MODULE);
}

static void credit_exact(const struct exact_work *work, struct rail *rail)
{
	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		rail->flow[way].bytes += work->bytes[way];
		rail->flow[way].packets += work->packets[way];
	}
}

/* Enhanced IPoIB posts nothing, so its interface's statistics stand in for the probes. */
static void credit_ipoib(struct port_account *port, const struct fold *fold,
                         struct exact_work *exact)
{
	static const enum operation operations[DIRECTION_COUNT] = { OP_SEND, OP_RECV };
	const struct port_change *change = &port->change;
	struct exact_work work = { 0 };

	vec_each(qp, &port->qps)
		port->ipoib_is_traced |= (*qp)->ops && is_ipoib(*qp) && (*qp)->ops[OP_SEND].count;
	if (port->ipoib_is_traced ||
	    !(change->ipoib_packets[TX].value + change->ipoib_packets[RX].value))
		return;
	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		const uint64_t packets = change->ipoib_packets[way].value;

		exact_work_add(&work, operations[way],
		               &(struct posted){ packets, change->ipoib_bytes[way].value, packets },
		               QP_UD, FRAMING_INFINIBAND);
	}

	struct rail *rail = member_rail(roster_kernel(fold->roster, IPOIB_MODULE), &port->port);

	credit_exact(&work, rail);
	rail->unmeasured = rail->receives_unmeasured = false;
	rail->last_progress_ns = fold->observation->monotonic_ns;
	exact_work_merge(exact, &work);
}

static void measure_qps(struct port_account *port)
{
	const bool interface_tells = port->change.ipoib_packets[TX].known && !port->ipoib_is_traced;

	vec_each(slot, &port->qps) {
		struct qp_account *qp = *slot;

		qp_account_measure(qp, port->port.sampled_ns, port->change.span_ns);
		qp->loops_back = is_connected_within(port, qp);
		for (enum direction queue = 0; queue < DIRECTION_COUNT; queue++) {
			port->psn_ever_moved |= qp->queue[queue].psn.packets > 0;
			if (interface_tells && is_ipoib(qp))
				qp->queue[queue].presumed = (double)(qp->queue[queue].measured = 0);
		}
		if (qp->queue[TX].psn.started && qp->qp.state == QP_RTS)
			port->posted_unseen += qp->exact.packets[TX];
	}
	port->psns_seem_dead = !port->psn_ever_moved && port->posted_unseen > PROOF_OF_DEAD_PSNS;
}

static bool is_reliable(const struct qp_account *qp)
{
	return qp->qp.type == QP_RC || qp->qp.type == QP_XRC_INI;
}

static void describe_port(const struct port_account *port, const struct exact_work *exact,
                          struct port_step *step)
{
	const struct port_change *change = &port->change;

	step->counted = true;
	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		step->counted &= change->bytes[way].known && change->packets[way].known;
		step->bytes[way] = (double)excess_u64(change->bytes[way].value,
		                                      exact->bytes[way] + exact->header_bytes[way]);
		step->packets[way] = (double)excess_u64(change->packets[way].value,
		                                        exact->packets[way] + exact->requests[way]);
		step->backlog[way] = port->backlog[way];
		step->late_exact_bytes[way] = (double)port->unsent_bytes[way];
		step->exact_acks[way] = (double)exact->acks[way];
		step->exact_acks_at_most[way] = (double)exact->acks_at_most[way];
	}
	step->retries = (double)(change->retries + change->earlier_retries);
	step->served_no_read = change->reads_served.known && !change->reads_served.value;
	step->largest_packet =
		port->port.source == SOURCE_NETDEV ? JUMBO_FRAME : LARGEST_MTU + LARGEST_HEADERS;
}

/* The probes are read after the counters. Acknowledgements can hide some of their lead. */
static void note_unsent(struct port_account *port, const struct exact_work *exact)
{
	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		const uint64_t posted = exact->bytes[way] + exact->header_bytes[way];
		const uint64_t lead = excess_u64(posted, port->change.bytes[way].value);

		port->unsent_bytes[way] = min_u64(posted, lead + FEW_PACKETS_BYTES);
	}
}

static void describe_qps(const struct port_account *port, bool with_loopback,
                         struct port_step *step)
{
	double packets = 0;

	vec_each(slot, &port->qps) {
		const struct qp_account *qp = *slot;
		const enum framing framing = qp->qp.path.framing;

		if (qp->loops_back && !with_loopback)
			continue;
		step->doubt += qp->doubt;
		for (enum direction queue = 0; queue < DIRECTION_COUNT; queue++) {
			const double presumed = qp->queue[queue].presumed;

			(is_reliable(qp) ? step->reliable : step->unreliable)[queue] += presumed;
			step->mtu += presumed * qp_account_mtu(qp, &port->port);
			step->header +=
				presumed *
				packet_header_bytes(framing ? framing : port->port.link.framing);
			packets += presumed;
		}
	}
	step->mtu = packets > 0 ? step->mtu / packets : LARGEST_MTU;
	step->header =
		packets > 0 ? step->header / packets : packet_header_bytes(port->port.link.framing);
}

/* One QP's PSN-counted packets by the way they travelled. */
struct travel {
	uint64_t measured[DIRECTION_COUNT];
	double capacity[DIRECTION_COUNT]; /* presumed packets at its MTU */
};

static struct travel travel_of(const struct qp_account *qp, const struct port *port,
                               const struct estimate *shares)
{
	const uint32_t mtu = qp_account_mtu(qp, port);
	struct travel travel = { 0 };

	for (enum direction index = 0; index < DIRECTION_COUNT; index++) {
		const struct queue_account *queue = &qp->queue[index];
		const double share = is_reliable(qp) ? shares->read_share[index] : 0;
		const uint64_t reads = (uint64_t)round((double)queue->measured * share);

		travel.measured[opposite(index)] += reads;
		travel.measured[index] += queue->measured - reads;
		travel.capacity[opposite(index)] += queue->presumed * share * mtu;
		travel.capacity[index] += queue->presumed * (1 - share) * mtu;
	}
	return travel;
}

/* `fill` is the share of the capacity that was payload. Adds the bytes to `books`. */
static void credit_estimate(const struct qp_account *qp, struct port *port,
                            const struct estimate *shares, const double fill[DIRECTION_COUNT])
{
	const struct travel travel = travel_of(qp, port, shares);
	struct rail *rail = member_rail(qp->owner, port);

	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		struct flow *flow = &rail->flow[way];
		const uint64_t bytes = (uint64_t)(travel.capacity[way] * fill[way]);
		/* Nothing can wait for a QP that has ended. */
		const double sized_share = shares->way[way].sized_share -
		                           (qp->ended ? shares->way[way].deferred_share : 0);
		const uint64_t unsized =
			(uint64_t)(travel.capacity[way] / qp_account_mtu(qp, port) *
		                           (1 - sized_share) +
		                   ROUNDING);

		flow->bytes += bytes;
		flow->estimated_bytes += bytes;
		flow->packets += travel.measured[way];
		flow->unsized_packets += unsized;
		flow->unsized_bytes_at_most += unsized * qp_account_mtu(qp, port);
		port->traffic[way].books.estimated_bytes += bytes;
		if (is_reliable(qp) && shares->assumed[way])
			rail->assumed_packets += qp->queue[way].measured;
	}
}

static void defer_uncounted(struct qp_account *qp, const struct estimate *shares)
{
	for (enum direction index = 0; index < DIRECTION_COUNT; index++) {
		const double reads = is_reliable(qp) ? shares->read_share[index] : 0;

		qp->queue[index].deferred = qp->queue[index].presumed *
		                            ((1 - reads) * shares->way[index].deferred_share +
		                             reads * shares->way[opposite(index)].deferred_share);
	}
}

/* No counter sizes these packets. A QP that talks to itself only flushes, and moves no data. */
static void credit_loopback(const struct qp_account *qp, struct port *port, enum loopback loopback)
{
	static const struct estimate unsized = { .assumed = { true, true } };
	static const double empty[DIRECTION_COUNT];

	member_rail(qp->owner, port)->loopback_packets +=
		qp->queue[TX].measured + qp->queue[RX].measured + qp->exact.packets[TX] +
		qp->exact.packets[RX];
	if (qp->qp.peer_qpn.value != qp->qp.qpn ||
	    (loopback == LOOPBACK_UNCLEAR && !qp->qp.path.peer[0]))
		credit_estimate(qp, port, &unsized, empty);
}

static void share_out(struct port_account *port, enum loopback loopback,
                      const struct estimate *shares)
{
	const bool with_loopback = loopback == LOOPBACK_COUNTED;
	double fill[DIRECTION_COUNT] = { 0 };

	vec_each(qp, &port->qps) {
		const struct travel travel = travel_of(*qp, &port->port, shares);

		for (enum direction way = 0; way < DIRECTION_COUNT; way++)
			fill[way] += (*qp)->loops_back && !with_loopback ? 0 : travel.capacity[way];
	}
	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		const struct portion *portion = &shares->way[way];
		struct books *books = &port->port.traffic[way].books;

		fill[way] = fmin(portion->payload_bytes / fmax(fill[way], 1), 1);
		port->backlog[way] = portion->backlog;
		books->header_bytes += (uint64_t)portion->header_bytes;
		books->psn_packets +=
			(uint64_t)round(portion->data_packets * (1 - portion->deferred_share));
		books->control_packets += (uint64_t)round(portion->control_packets);
		books->retransmit_packets += (uint64_t)round(portion->retransmit_packets);
	}
	vec_each(qp, &port->qps) {
		if ((*qp)->loops_back && !with_loopback) {
			credit_loopback(*qp, &port->port, loopback);
		} else if (all_packets(*qp) > 0) {
			credit_estimate(*qp, &port->port, shares, fill);
			defer_uncounted(*qp, shares);
		}
	}
}

/* A whole lap hides in a PSN only if the port has that many packets that no QP has claimed. */
static void allow_for_laps(struct port_account *port, const struct port_step *step,
                           const struct fold *fold)
{
	size_t movers = 0;

	port->unclaimed += (int64_t)fmax(step->packets[TX], step->packets[RX]);
	vec_each(qp, &port->qps) {
		const uint64_t measured = (*qp)->queue[TX].measured + (*qp)->queue[RX].measured;

		port->unclaimed -= (int64_t)measured;
		movers += measured > 0;
	}
	vec_each(slot, &port->qps) {
		struct qp_account *qp = *slot;
		const uint64_t span_ns =
			max_u64(max_u64(qp->late_span_ns, port->change.span_ns), 1);
		const double in_one_gap = (double)(port->unclaimed - qp->port_unclaimed) *
		                          fmin((double)qp->longest_gap_ns / (double)span_ns, 1);
		const uint64_t laps = (uint64_t)fmax(in_one_gap / (0.9 * PSN_RANGE), 0);

		if (qp->longest_gap_ns)
			qp->port_unclaimed = port->unclaimed;
		for (enum direction queue = 0; laps && queue < DIRECTION_COUNT; queue++) {
			/* Among many late QPs, what is unclaimed is what the others have yet to
			 * show. */
			if (!qp->queue[queue].measured || (qp->late_span_ns && movers > FEW_MOVERS))
				continue;
			fold->lost[LOSS_PSN_WRAPS_POSSIBLE]++;
			member_rail(qp->owner, &port->port)->flow[queue].unsized_bytes_at_most +=
				laps * PSN_RANGE * qp_account_mtu(qp, &port->port);
		}
	}
}

static void judge_lag(struct port_account *port, bool with_loopback, struct port_step *step)
{
	struct catch_up_step news = { .now_ns = port->port.sampled_ns,
		                      .span_ns = port->change.span_ns };

	vec_each(slot, &port->qps) {
		const struct qp_account *qp = *slot;

		if (qp->loops_back && !with_loopback)
			continue;
		news.round_ns = max_u64(news.round_ns, qp->late_span_ns);
		news.claimed_bytes += (double)(qp->queue[TX].measured + qp->queue[RX].measured) *
		                      qp_account_mtu(qp, &port->port);
	}
	catch_up_judge(&port->catch_up, &news, step);
}

/* Counters and QPs are read a moment apart, so a few packets in a hundred prove nothing. */
static void note_leftovers(struct port_account *port, const struct port *before)
{
	const struct figure *packets = port->change.packets;
	const uint64_t noise =
		(packets[TX].value + packets[RX].value) / 20 + FEW_PACKETS_BYTES / LARGEST_MTU;

	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		const struct books books =
			books_since(&before->traffic[way].books, &port->port.traffic[way].books);

		port->change.leaves_packets[way] =
			packets[way].known
				? packets[way].value > books_explain(&books, UNIT_PACKETS) + noise
				: port->change.span_ns != 0;
	}
}

void attribute_port(struct port_account *account, const struct fold *fold)
{
	struct exact_work exact = { 0 };
	struct port_step step = { 0 };
	const struct port before = account->port;

	credit_ipoib(account, fold, &exact);
	measure_qps(account);

	const enum loopback loopback = judge_loopback(account);
	const bool with_loopback = loopback == LOOPBACK_COUNTED;

	vec_each(qp, &account->qps) {
		if (with_loopback || !(*qp)->loops_back)
			exact_work_merge(&exact, &(*qp)->exact);
		credit_exact(&(*qp)->exact, member_rail((*qp)->owner, &account->port));
	}
	for (enum direction way = 0; way < DIRECTION_COUNT; way++)
		exact_work_enter(&exact, way, &account->port.traffic[way].books);
	describe_port(account, &exact, &step);
	note_unsent(account, &exact);
	describe_qps(account, with_loopback, &step);
	judge_lag(account, with_loopback, &step);

	const struct estimate shares = estimate_step(&step);

	share_out(account, loopback, &shares);
	allow_for_laps(account, &step, fold);
	note_leftovers(account, &before);
	vec_each(slot, &account->qps) {
		struct qp_account *qp = *slot;

		rail_note_qp(account, qp, fold);
		qp->exact = (struct exact_work){ 0 };
		qp->longest_gap_ns = 0;
	}
}
