// SPDX-License-Identifier: Apache-2.0
#include "collect/kernel/checks.h"

#include <ctype.h>

#include "base/text.h"
#include "probe/kernel/hook_table.h"

#define BIT(check) (1U << (check))

static const char ASKING[] = "each QP is identified by a query, and short-lived ones are missed";

static const struct {
	const char *field;
	const char *cost;
} checks[CHECK_COUNT] = {
	[CHECK_DEVICE] = { "ib_device.index", ASKING },
	[CHECK_QPN] = { "ib_qp.qp_num", ASKING },
	[CHECK_PORT] = { "ib_qp.port", ASKING },
	[CHECK_TYPE] = { "ib_qp.qp_type", ASKING },
	[CHECK_UOBJECT] = { "ib_qp.uobject", "applications cannot be probed" },
	[CHECK_OWNER] = { "ib_qp.res.task", "owners come from netlink alone" },
	[CHECK_NAME] = { "ib_pd.res.kern_name", "kernel consumers keep netlink's names" },
	[CHECK_STATE] = { "ib_qp_attr.qp_state", "moves to the error state are not reported" },
	[CHECK_PEER_QPN] = { "ib_qp_attr.dest_qp_num", "peers' QPNs come from netlink alone" },
	[CHECK_PSNS] = { "ib_qp_attr.sq_psn or rq_psn", "first PSNs are unknown" },
	[CHECK_MTU] = { "ib_qp_attr.path_mtu", "the port's MTU stands in for the QP's" },
	[CHECK_ADDRESS] = { "ib_qp_attr.ah_attr", "peers come from netlink alone" },
	[CHECK_GID] = { "ib_qp.av_sgid_attr", "QPs' GIDs and RoCE versions are unknown" },
};

uint32_t checks_within_reach(const struct qp_sample *sample, const struct port_reading *port)
{
	uint32_t reach = BIT(CHECK_DEVICE) | BIT(CHECK_QPN) | BIT(CHECK_PORT) | BIT(CHECK_TYPE);

	/* A QP still in reset has no port, and may be half made. */
	if (sample->gone || sample->state == QP_RESET)
		return 0;
	if (sample->type != QP_XRC_TGT)
		reach |= BIT(CHECK_UOBJECT) | (sample->kernel_name[0] ? BIT(CHECK_NAME) : 0);
	if (sample->tgid)
		reach |= BIT(CHECK_OWNER);
	if (sample->state != QP_STATE_UNKNOWN)
		reach |= BIT(CHECK_STATE);
	if (sample->type != QP_RC || sample->state != QP_RTS)
		return reach;
	if (sample->peer_qpn.known)
		reach |= BIT(CHECK_PEER_QPN);
	if (sample->psn[TX].known && sample->psn[RX].known)
		reach |= BIT(CHECK_PSNS);
	return reach | BIT(CHECK_MTU) | BIT(CHECK_ADDRESS) |
	       (port->link.layer == LINK_ETHERNET ? BIT(CHECK_GID) : 0);
}

static bool is_module_name(const char *name, size_t size)
{
	const size_t length = strnlen(name, size);

	for (size_t i = 0; i < length; i++) {
		if (!isalnum((unsigned char)name[i]) && name[i] != '_' && name[i] != '-')
			return false;
	}
	return length >= 2;
}

uint32_t mtu_bytes(uint32_t mtu)
{
	return mtu >= 1 && mtu <= 5 ? 128U << mtu : 0;
}

enum qp_type record_type(const struct kernel_qp *record)
{
	if (record->type == RAW_TYPE_MLX5_GSI)
		return QP_GSI;
	return record->type <= QP_XRC_TGT ? (enum qp_type)record->type : QP_DRIVER;
}

/* Other drivers leave parts of a query's reply unset, so a gap in theirs proves nothing. */
static bool answers_in_full(uint32_t driver_id)
{
	for (size_t i = 0; i < HOOK_SET_COUNT; i++) {
		if (hook_set_serves(&hook_sets[i], driver_id))
			return hook_sets[i].answers_in_full;
	}
	return false;
}

static bool agrees(enum check check, const struct query_answer *answer,
                   const struct qp_sample *reply)
{
	const struct kernel_qp *qp = &answer->qp;

	switch (check) {
	case CHECK_DEVICE:
		return qp->device_index == reply->key.device_index;
	case CHECK_QPN:
		return qp->qpn == reply->key.qpn;
	case CHECK_PORT:
		return qp->port == reply->key.port;
	case CHECK_TYPE:
		return record_type(qp) == reply->type;
	case CHECK_UOBJECT:
		return reply->kernel_name[0] ? !(qp->has & HAS_UOBJECT)
		                             : answer->uobject_points_back;
	case CHECK_OWNER:
		return qp->tgid == reply->tgid;
	case CHECK_NAME:
		return is_module_name(qp->kernel_name, sizeof(qp->kernel_name));
	case CHECK_STATE:
		return answer->state == reply->state;
	case CHECK_PEER_QPN:
		return answer->peer_qpn == reply->peer_qpn.value;
	case CHECK_PSNS:
		return !((answer->send_psn ^ reply->psn[TX].value) & PSN_BITS) &&
		       !((answer->receive_psn ^ reply->psn[RX].value) & PSN_BITS);
	case CHECK_MTU:
		return mtu_bytes(answer->mtu) != 0;
	case CHECK_ADDRESS:
		return qp->address.port == reply->key.port;
	default:
		return qp->has & HAS_GID;
	}
}

void verdicts_judge(struct verdicts *verdicts, const struct query_answer *answer,
                    const struct qp_sample *reply, const struct port_reading *port)
{
	uint32_t reach = checks_within_reach(reply, port);

	if (!(answer->qp.has & HAS_ADDRESS))
		reach &= ~(BIT(CHECK_ADDRESS) | BIT(CHECK_GID));
	for (enum check check = 0; check < CHECK_COUNT; check++) {
		if (!(reach & BIT(check)))
			continue;
		if (agrees(check, answer, reply))
			verdicts->passed |= BIT(check);
		else if (check < CHECK_MTU || answers_in_full(answer->qp.driver_id))
			verdicts->failed |= BIT(check);
	}
}

bool verdicts_allow(const struct verdicts *verdicts, enum check check)
{
	return !(verdicts->failed & BIT(check)) &&
	       (verdicts->presumed | verdicts->passed) & BIT(check);
}

bool verdicts_allow_identity(const struct verdicts *verdicts)
{
	for (enum check check = CHECK_DEVICE; check <= CHECK_UOBJECT; check++) {
		if (!verdicts_allow(verdicts, check))
			return false;
	}
	return true;
}

void verdicts_explain(const struct verdicts *verdicts, char *text, size_t size)
{
	const char *said = NULL;

	if (!verdicts->failed)
		return;
	text_append(text, size, "%sib_core is laid out unlike its BTF at", text[0] ? "; " : "");
	for (enum check check = 0; check < CHECK_COUNT; check++) {
		if (verdicts->failed & BIT(check))
			text_append(text, size, " %s,", checks[check].field);
	}
	for (enum check check = 0; check < CHECK_COUNT; check++) {
		if (!(verdicts->failed & BIT(check)) || checks[check].cost == said)
			continue;
		text_append(text, size, "%s %s", said ? ";" : " so", checks[check].cost);
		said = checks[check].cost;
	}
	text_append(text, size, ": use RDMA modules built with BTF");
}
