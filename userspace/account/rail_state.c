// SPDX-License-Identifier: Apache-2.0
#include "account/rail_state.h"

#include "base/numbers.h"

static bool posts_past_the_probes(const struct qp_account *qp)
{
	for (enum operation operation = 0; operation < OP_RECV; operation++) {
		if (qp->ops && qp->ops[operation].count)
			return false;
	}
	return qp->queue[TX].credited_packets > 0;
}

static void add_coverage(uint64_t *covered, uint64_t *uncovered, bool probed, uint64_t gap_ns,
                         uint64_t span_ns)
{
	const uint64_t missed_ns = probed ? min_u64(gap_ns, span_ns) : span_ns;

	*covered += span_ns - missed_ns;
	*uncovered += missed_ns;
}

static void note_coverage(const struct qp_account *qp, uint64_t span_ns, struct rail *rail)
{
	const bool could_work = qp->is_devx || (qp->qp.state >= QP_RTR && qp->qp.state < QP_ERR);
	const bool probed = qp->probed && !posts_past_the_probes(qp);

	/* A QP that is not connected has nothing to miss. */
	if (!qp->probed && !could_work)
		return;
	add_coverage(&rail->probed_ns, &rail->unprobed_ns, probed, qp->newly_unprobed_ns, span_ns);
	add_coverage(&rail->polled_ns, &rail->unpolled_ns, probed && qp->polled,
	             qp->newly_unpolled_ns, span_ns);
}

static void note_ring(const struct qp_account *qp, struct rail *rail)
{
	const struct ring_progress *ring = qp->ring;

	for (enum operation operation = 0; ring->followed && operation < OP_RECV; operation++)
		posted_add(&rail->ring_ops[operation], &ring->ops[operation]);
	rail->missed_requests += qp->by_ring ? ring->missed_requests : 0;
	if (ring->times.watched_ns && !qp->ended)
		rail->oldest_outstanding_ns =
			figure_of(max_u64(rail->oldest_outstanding_ns.value, ring->oldest_ns));
}

void rail_note_qp(struct port_account *port, const struct qp_account *qp, const struct fold *fold)
{
	struct rail *rail = member_rail(qp->owner, &port->port);
	const bool psns_tell = qp->queue[TX].psn.started || qp->queue[RX].psn.started ||
	                       (!port->psns_dead && qp->qp.state < QP_RTR);

	const bool measured = qp->probed || qp->object || (psns_tell && !port->psns_seem_dead);

	if (measured)
		rail->unmeasured = false;
	else if (port->psns_seem_dead && !rail->probed_ns)
		rail->unmeasured = true;
	rail->receives_unmeasured &= !qp->polled && !qp->object && qp->qp.type == QP_UD;
	if (qp_account_packets(qp))
		rail->last_progress_ns = fold->observation->monotonic_ns;
	if (qp->ring)
		note_ring(qp, rail);
	note_coverage(qp, fold->span_ns, rail);

	/* Every port has its management QPs; they earn a row only by their traffic. */
	if (qp->ended || qp_is_management(qp->qp.type))
		return;
	port->port.qp_count.value += port->port.qp_count.known;
	rail->qp_count++;
	rail->devx_qp_count += qp->is_devx;
	rail->error_qp_count += qp->qp.state == QP_ERR;
	if (fold->lists_qps)
		*vec_push(&rail->qps) = qp->qp;
}
