// SPDX-License-Identifier: Apache-2.0
#include "account/attribution.h"

#include "account/bounds.h"
#include "account/claims.h"
#include "account/heirs.h"
#include "account/loopback.h"
#include "account/rail_state.h"
#include "base/numbers.h"
#include "base/text.h"

#define IPOIB_MODULE "ib_ipoib"

enum {
	/* Posted packets after which a PSN that has never moved is taken for dead. */
	PROOF_OF_DEAD_PSNS = 1 << 16,
};

/* One sample of one port, on its way into the books. */
struct settlement {
	struct wire wire;
	claim_list claims;
	struct exact_work exact; /* as far as it went through the port */
	struct remainder left[DIRECTION_COUNT];
};

static bool is_ipoib(const struct qp_account *qp)
{
	const struct identity *owner = &qp->owner->consumer.identity;

	return owner->kind == CONSUMER_KERNEL && text_equal(owner->name, IPOIB_MODULE);
}

static void credit_exact(const struct exact_work *work, struct rail *rail, uint64_t *basis)
{
	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		rail->flow[way].bytes += work->bytes[way];
		rail->flow[way].packets += work->packets[way];
		*basis += work->bytes[way];
	}
}

/* Enhanced IPoIB posts nothing, so its interface's statistics stand in for its QPs. */
static bool claim_ipoib(struct port_account *port, const struct fold *fold, struct settlement *step)
{
	static const enum operation operations[DIRECTION_COUNT] = { OP_SEND, OP_RECV };
	const struct port_change *change = &port->change;
	struct exact_work work = { 0 };

	vec_each(qp, &port->qps)
		port->ipoib_is_traced |= (*qp)->ops && is_ipoib(*qp) && (*qp)->ops[OP_SEND].count;
	if (port->ipoib_is_traced || !change->ipoib_packets[TX].known)
		return false;
	if (!(change->ipoib_packets[TX].value + change->ipoib_packets[RX].value))
		return true;

	struct claim *claim = claim_of(&step->claims, roster_kernel(fold->roster, IPOIB_MODULE));
	struct rail *rail = member_rail(claim->owner, &port->port);

	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		const uint64_t packets = change->ipoib_packets[way].value;

		exact_work_add(&work, operations[way],
		               &(struct posted){ packets, change->ipoib_bytes[way].value, packets },
		               QP_UD, FRAMING_INFINIBAND);
		claim->share[way].sized = (double)change->ipoib_bytes[way].value;
		claim->all.tally[ONE_WAY][way].packets = (double)packets;
	}
	claim->mtu = LARGEST_MTU;
	credit_exact(&work, rail, &rail->by_probes);
	rail->unmeasured = rail->receives_unmeasured = false;
	rail->last_progress_ns = fold->observation->monotonic_ns;
	exact_work_merge(&step->exact, &work);
	return true;
}

/* A whole lap hides in a PSN only if the port has that many packets that no QP has claimed. */
static void allow_for_laps(struct port_account *port, double claimed, const struct fold *fold)
{
	const struct port_change *change = &port->change;
	const double unclaimed =
		(double)(change->packets[TX].value + change->packets[RX].value) - claimed;

	vec_each(slot, &port->qps) {
		struct qp_account *qp = *slot;
		const double gap = (double)qp->longest_gap_ns / (double)max_u64(change->span_ns, 1);

		for (enum direction index = 0; index < DIRECTION_COUNT; index++) {
			struct queue_account *queue = &qp->queue[index];

			queue->may_have_lapped = queue->cover == COVER_WHOLE &&
			                         unclaimed * fmin(gap, 1) >= 0.9 * PSN_RANGE;
			fold->lost[LOSS_PSN_WRAPS_POSSIBLE] +=
				queue->may_have_lapped && queue->measured;
		}
	}
}

static void measure_qps(struct port_account *port, const struct fold *fold)
{
	double claimed = 0;

	vec_each(slot, &port->qps) {
		struct qp_account *qp = *slot;

		qp_account_measure(qp, &port->port, port->change.span_ns);
		claimed += (double)qp_account_packets(qp);
		port->counts_messages |=
			qp->queue[TX].counts_messages || qp->queue[RX].counts_messages;
		port->psn_ever_moved |= qp->queue[TX].psn.packets || qp->queue[RX].psn.packets;
		if (qp->queue[TX].cover == COVER_WHOLE && qp->qp.state == QP_RTS)
			port->posted_unseen += qp->exact.packets[TX];
	}
	port->psns_seem_dead = !port->psn_ever_moved && port->posted_unseen > PROOF_OF_DEAD_PSNS;
	allow_for_laps(port, claimed, fold);
}

/* No counter sizes these packets. A QP that talks to itself only flushes, and moves no data. */
static void credit_loopback(const struct qp_account *qp, struct port *port, enum loopback loopback)
{
	const bool flushes = qp->qp.peer_qpn.value == qp->qp.qpn &&
	                     (loopback != LOOPBACK_UNCLEAR || qp->qp.path.peer[0]);
	const uint64_t packets = qp->queue[TX].measured + qp->queue[RX].measured;
	struct rail *rail = member_rail(qp->owner, port);

	rail->loopback_packets += qp_account_packets(qp);
	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		struct flow *flow = &rail->flow[way];
		const uint64_t own = flushes ? 0 : qp->queue[way].measured;

		flow->packets += own;
		flow->unsized_packets += own;
		flow->unsized_bytes_at_most += own * qp_account_mtu(qp, port);
		flow->bytes_min += qp->exact.bytes[way];
		flow->bytes_max +=
			qp->exact.bytes[way] + (flushes ? 0 : packets) * qp_account_mtu(qp, port);
		rail->assumed_packets += own;
	}
}

/* DEVX loopback passes no counter, and a ring can lie. Neither may take from the others. */
static bool exceeds_the_port(const struct qp_account *qp, const struct wire *wire)
{
	for (enum direction way = 0; qp->is_devx && way < DIRECTION_COUNT; way++) {
		const double sent = (double)qp->exact.bytes[way] - qp->shift[way];

		if (sent > 2 * wire_room(wire, way) + qp->earlier_bytes[way] + STRAY_BYTES)
			return true;
	}
	return false;
}

static void gather_claims(struct port_account *port, const struct fold *fold,
                          struct settlement *step)
{
	const enum loopback loopback = loopback_judge(port);
	const bool interface_tells = claim_ipoib(port, fold, step);

	vec_each(slot, &port->qps) {
		struct qp_account *qp = *slot;
		struct claim *claim = claim_of(&step->claims, qp->owner);
		struct rail *rail = member_rail(qp->owner, &port->port);

		if (interface_tells && is_ipoib(qp))
			continue;
		credit_exact(&qp->exact, rail, qp->by_ring ? &rail->by_rings : &rail->by_probes);
		if (qp->loops_back && loopback != LOOPBACK_COUNTED) {
			credit_loopback(qp, &port->port, loopback);
			continue;
		}
		if (exceeds_the_port(qp, &step->wire)) {
			for (enum direction way = 0; way < DIRECTION_COUNT; way++)
				qp->shift[way] = (double)qp->exact.bytes[way];
		}
		claim_add_qp(claim, qp, port, &step->wire);
		exact_work_merge(&step->exact, &qp->exact);
	}
	vec_each(claim, &step->claims) {
		const bool is_process = claim->owner->consumer.identity.kind == CONSUMER_PROCESS;
		/* While --qp-rate holds queries back, a new QP can go unlisted for long. */
		const bool may_have_more =
			port->change.hides_qps ||
			(port->port.psn_period_ns.known &&
		         fold->observation->evidence[EVIDENCE_KERNEL].state != EVIDENCE_ON);

		claim->is_hidden = is_process && port->change.hides_qps;
		for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
			claim->all.open[way] |= is_process && may_have_more;
			claim->rest.open[way] |= is_process && may_have_more;
		}
	}
}

static void credit_share(const struct claim *claim, enum direction way,
                         const struct settlement *step, struct port *port)
{
	const struct share *share = &claim->share[way];
	struct rail *rail = member_rail(claim->owner, port);
	struct flow *flow = &rail->flow[way];
	struct books *books = &port->traffic[way].books;
	const double sized = share->sized;
	const uint64_t least = (uint64_t)(share->min - sized);
	const uint64_t most = isinf(share->max) ? UINT64_MAX : (uint64_t)ceil(share->max - sized);
	const uint64_t bytes = min_u64(max_u64((uint64_t)share->estimate, least), most);
	const uint64_t inherited = min_u64((uint64_t)share->inherited, bytes);
	const uint64_t guessed = min_u64((uint64_t)ceil(share->guess), bytes - inherited);
	const uint64_t packets = (uint64_t)round(share->packets);
	const uint64_t unsized = (uint64_t)round(share->unsized_packets);
	uint64_t at_most = share->gap ? most - bytes : 0;

	if (isinf(share->max))
		at_most = unsized * (uint64_t)claim->mtu;
	flow->bytes += bytes;
	flow->estimated_bytes += bytes;
	flow->packets += packets;
	flow->unsized_packets += unsized;
	flow->unsized_bytes_at_most += share->gap == GAP_JOB ? 0 : at_most;
	flow->bytes_min += (uint64_t)sized + least;
	flow->bytes_max += (uint64_t)sized + (isinf(share->max) ? bytes : most);
	/* What a stale port has carried, a later sample counts. */
	flow->unbounded_samples += isinf(share->max) && !port->stale;
	flow->blind_samples += share->gap == GAP_BLIND;
	flow->job_samples += share->gap == GAP_JOB;
	flow->hidden_samples += claim->is_hidden && share->gap;
	rail->by_elimination += inherited;
	rail->by_rings += guessed;
	rail->by_psn += bytes - inherited - guessed;
	books->estimated_bytes += bytes;
	books->psn_packets += packets;
	books->unsized_bytes_at_most += share->gap == GAP_UNSIZED && unsized ? at_most : 0;
	if (bytes)
		books->header_bytes += (uint64_t)((double)(packets - unsized) * step->wire.header);
}

static void enter_in_books(struct port_account *account, const struct fold *fold,
                           const struct settlement *step)
{
	struct port *port = &account->port;

	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		struct books *books = &port->traffic[way].books;

		exact_work_enter(&step->exact, way, books);
		books->header_bytes += (uint64_t)step->left[way].header_bytes;
		books->control_packets += (uint64_t)round(step->left[way].control_packets);
		books->retransmit_packets += (uint64_t)round(step->left[way].retransmit_packets);
	}
	vec_each(claim, &step->claims) {
		struct rail *rail = member_rail(claim->owner, port);

		for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
			credit_share(claim, way, step, port);
			if (claim->share[way].inherited <= 0)
				continue;
			rail->last_progress_ns = fold->observation->monotonic_ns;
			rail->unmeasured = rail->receives_unmeasured = false;
		}
		rail->assumed_packets += (uint64_t)claim->assumed_packets;
#define ADD_TIME(member, ...) rail->queues.member += claim->queues.member;
		QUEUE_TOTALS(ADD_TIME)
	}
}

void attribute_port(struct port_account *account, const struct fold *fold)
{
	struct settlement step = { .wire = wire_of(account) };

	measure_qps(account, fold);
	gather_claims(account, fold, &step);
	bounds_settle(&step.wire, &step.claims);
	estimate_settle(&account->estimator, &step.wire, &step.exact, &step.claims, step.left);
	for (enum direction way = 0; way < DIRECTION_COUNT; way++)
		heirs_settle(&step.wire, &step.left[way], &step.claims, way, fold->roster,
		             fold->sequence);
	/* The first sample ends no span. */
	if (account->change.span_ns || account->port.stale || fold->span_ns)
		enter_in_books(account, fold, &step);
	vec_each(qp, &account->qps) {
		rail_note_qp(account, *qp, fold);
		qp_account_end_sample(*qp, &account->estimator);
	}
	vec_free(&step.claims);
}
