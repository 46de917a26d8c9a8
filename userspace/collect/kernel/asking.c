// SPDX-License-Identifier: Apache-2.0
#include "collect/kernel/asking.h"

#include "base/hash.h"

enum {
	/* A check that so many answers left open is one that this driver cannot settle. */
	TRIES_PER_CHECK = 4,
	/* After so many refusals in one sample, the query rate is used up. */
	REFUSALS_PER_SAMPLE = 8,
};

struct learnt_qp {
	uint64_t serial;
	struct qp_identity identity;
	UT_hash_handle serial_handle;
	UT_hash_handle key_handle;
};

struct session {
	struct asking *asking;
	volatile struct kernel_state *state;
	const struct qp_query *query;
	unsigned int refusals;
};

static struct learnt_qp *learnt_by_serial(const struct asking *asking, uint64_t serial)
{
	struct learnt_qp *learnt;

	HASH_FIND(serial_handle, asking->by_serial, &serial, sizeof(serial), learnt);
	return learnt;
}

static struct learnt_qp *learnt_by_key(const struct asking *asking, const struct qp_key *key)
{
	struct learnt_qp *learnt;

	HASH_FIND(key_handle, asking->by_key, key, sizeof(*key), learnt);
	return learnt;
}

static void unlearn(struct asking *asking, struct learnt_qp *learnt)
{
	if (!learnt || !asking->by_serial || !asking->by_key)
		return;
	HASH_DELETE(serial_handle, asking->by_serial, learnt);
	HASH_DELETE(key_handle, asking->by_key, learnt);
	free(learnt);
}

static void learn(struct asking *asking, uint64_t serial, const struct qp_sample *reply)
{
	struct learnt_qp *learnt = must_calloc(1, sizeof(*learnt));

	unlearn(asking, learnt_by_serial(asking, serial));
	unlearn(asking, learnt_by_key(asking, &reply->key));
	learnt->serial = serial;
	learnt->identity = (struct qp_identity){ reply->key, reply->type, reply->kernel_name[0] };
	HASH_ADD(serial_handle, asking->by_serial, serial, sizeof(serial), learnt);
	HASH_ADD(key_handle, asking->by_key, identity.key, sizeof(struct qp_key), learnt);
}

/* The kernel serves a netlink request on the thread that sends it, so the probe knows ours. */
static bool ask(struct session *session, const struct port_reading *port, const struct qp_key *key)
{
	volatile struct kernel_state *state = session->state;
	struct qp_question question = { .key = *key, .thread = &state->asking_thread };

	if (session->refusals >= REFUSALS_PER_SAMPLE)
		return false;
	state->answer.qp.traffic.serial = 0;
	session->query->ask(session->query->context, &question);
	state->asking_thread = 0;

	const struct query_answer answer = state->answer;

	if (!question.reply.time_ns || question.reply.gone || !answer.qp.traffic.serial) {
		session->refusals++;
		return false;
	}
	verdicts_judge(&session->asking->verdicts, &answer, &question.reply, port);
	learn(session->asking, answer.qp.traffic.serial, &question.reply);
	return true;
}

static uint32_t open_checks(const struct asking *asking)
{
	uint32_t open = 0;

	for (enum check check = 0; check < CHECK_COUNT; check++)
		open |= (uint32_t)(asking->tries[check] < TRIES_PER_CHECK) << check;
	return open & ~(asking->verdicts.passed | asking->verdicts.failed);
}

/* Each port is checked once, since a wrong offset can read the right index for one device. */
static void check_port(struct session *session, const struct port_reading *port)
{
	struct asking *asking = session->asking;
	bool checked = vec_find(serial, &asking->checked_ports, *serial == port->serial);
	uint32_t open = open_checks(asking);

	vec_each(sample, &port->qps) {
		const uint32_t reach = checks_within_reach(sample, port);

		if (!(checked ? reach & open : reach) || !ask(session, port, &sample->key))
			continue;
		if (!checked)
			*vec_push(&asking->checked_ports) = port->serial;
		checked = true;
		for (enum check check = 0; check < CHECK_COUNT; check++)
			asking->tries[check] += (reach & open) >> check & 1;
		open = open_checks(asking);
	}
}

static void learn_port(struct session *session, const struct port_reading *port, bool kernel_qps)
{
	vec_each(sample, &port->qps) {
		if (!sample->gone && (sample->kernel_name[0] != '\0') == kernel_qps &&
		    !learnt_by_key(session->asking, &sample->key))
			ask(session, port, &sample->key);
	}
}

void asking_run(struct asking *asking, volatile struct kernel_state *state,
                const struct observation *observation, const struct qp_query *query)
{
	struct session session = { asking, state, query, 0 };

	vec_keep(serial, &asking->checked_ports,
	         vec_find(port, &observation->ports, port->serial == *serial));
	/* The rate is each device's own. Kernel QPs go first: only theirs is traffic to lose. */
	vec_each(port, &observation->ports) {
		session.refusals = 0;
		check_port(&session, port);
		if (verdicts_allow_identity(&asking->verdicts))
			continue;
		learn_port(&session, port, true);
		learn_port(&session, port, false);
	}
	state->type_is_wrong = asking->verdicts.failed >> CHECK_TYPE & 1;
}

bool asking_identify(const struct asking *asking, const struct kernel_qp *record,
                     struct qp_identity *identity)
{
	if (verdicts_allow_identity(&asking->verdicts)) {
		*identity = record_identity(record);
		return true;
	}

	const struct learnt_qp *learnt = learnt_by_serial(asking, record->traffic.serial);

	if (learnt)
		*identity = learnt->identity;
	return learnt != NULL;
}

void asking_forget(struct asking *asking, uint64_t serial)
{
	unlearn(asking, learnt_by_serial(asking, serial));
}

void asking_free(struct asking *asking)
{
	HASH_CLEAR(key_handle, asking->by_key);
	HASH_FREE(serial_handle, asking->by_serial);
	vec_free(&asking->checked_ports);
}
