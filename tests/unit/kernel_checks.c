// SPDX-License-Identifier: Apache-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <rdma/ib_user_ioctl_verbs.h>

#include "collect/kernel/asking.h"

static const struct port_reading roce_port = { .link.layer = LINK_ETHERNET };

static const struct qp_sample user_reply = {
	.key = { 3, 1, 17 },
	.type = QP_RC,
	.state = QP_RTS,
	.psn = { { 100, true }, { 200, true } },
	.peer_qpn = { 18, true },
	.tgid = 4242,
};

/* What the probes read of that QP when every offset is right. */
static const struct query_answer user_answer = {
	.qp = { .traffic.serial = 9,
	        .user_handle = 0x5000,
	        .process_name = "python3",
	        .has = HAS_UOBJECT | HAS_PEER_QPN | HAS_ADDRESS | HAS_GID | HAS_SEND_PSN,
	        .device_index = 3,
	        .port = 1,
	        .qpn = 17,
	        .type = QP_RC,
	        .tgid = 4242,
	        .peer_qpn = 18,
	        .first_send_psn = 90,
	        .driver_id = RDMA_DRIVER_MLX5,
	        .path_mtu = 3,
	        .address = { .peer_gid = { [10] = 0xff, 0xff, 192, 0, 2, 2 },
	                     .gid = { [10] = 0xff, 0xff, 192, 0, 2, 1 },
	                     .flags = 1,
	                     .gid_index = 3,
	                     .gid_type = 2,
	                     .port = 1 } },
	.state = QP_RTS,
	.mtu = 3,
	.peer_qpn = 18,
	.send_psn = 100,
	.receive_psn = 200,
	.uobject_points_back = 1,
};

static struct traced_qp described(const struct kernel_qp *record, const struct verdicts *verdicts)
{
	const struct qp_identity identity = record_identity(record);
	struct traced_qp qp = { 0 };

	record_describe(record, &identity, verdicts, &qp);
	return qp;
}

static struct verdicts judged(const struct query_answer *answer)
{
	struct verdicts verdicts = { 0 };

	verdicts_judge(&verdicts, answer, &user_reply, &roce_port);
	return verdicts;
}

static void without_module_btf_only_what_was_checked_is_believed(void **state)
{
	const struct verdicts unchecked = { 0 };
	const struct verdicts checked = judged(&user_answer);
	struct traced_qp qp = described(&user_answer.qp, &unchecked);

	(void)state;
	assert_false(verdicts_allow_identity(&unchecked));
	assert_false(qp.tgid || qp.user_handle || qp.path.mtu.known || qp.path.peer[0]);

	qp = described(&user_answer.qp, &checked);
	assert_true(verdicts_allow_identity(&checked));
	assert_int_equal(qp.tgid, 4242);
	assert_int_equal(qp.user_handle, 0x5000);
	assert_int_equal(qp.path.mtu.value, 1024);
	assert_string_equal(qp.path.peer, "192.0.2.2");
	assert_string_equal(qp.path.gid, "192.0.2.1");
	assert_int_equal(qp.path.framing, FRAMING_ROCE_V2_IPV4);
	assert_int_equal(qp.first_psn[TX].value, 90);
	assert_false(qp.first_psn[RX].known);
}

static void each_misread_field_fails_its_own_check_alone(void **state)
{
	static const struct {
		size_t offset;
		enum check check;
	} cases[] = {
		{ offsetof(struct query_answer, qp.device_index), CHECK_DEVICE },
		{ offsetof(struct query_answer, qp.qpn), CHECK_QPN },
		{ offsetof(struct query_answer, qp.port), CHECK_PORT },
		{ offsetof(struct query_answer, qp.type), CHECK_TYPE },
		{ offsetof(struct query_answer, uobject_points_back), CHECK_UOBJECT },
		{ offsetof(struct query_answer, qp.tgid), CHECK_OWNER },
		{ offsetof(struct query_answer, state), CHECK_STATE },
		{ offsetof(struct query_answer, peer_qpn), CHECK_PEER_QPN },
		{ offsetof(struct query_answer, receive_psn), CHECK_PSNS },
		{ offsetof(struct query_answer, mtu), CHECK_MTU },
		{ offsetof(struct query_answer, qp.address.port), CHECK_ADDRESS },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct query_answer answer = user_answer;

		((char *)&answer)[cases[i].offset] = 0;

		struct verdicts verdicts = judged(&answer);

		verdicts_judge(&verdicts, &user_answer, &user_reply, &roce_port);
		assert_int_equal(verdicts.failed, 1U << cases[i].check);
		assert_false(verdicts_allow(&verdicts, cases[i].check));
	}
}

static void a_driver_that_answers_in_part_fails_no_check(void **state)
{
	struct query_answer answer = user_answer;

	(void)state;
	answer.qp.driver_id = RDMA_DRIVER_IRDMA;
	answer.qp.address.port = 0;
	answer.mtu = 0;
	assert_int_equal(judged(&answer).failed, 0);
}

static void an_infiniband_peer_is_its_lid(void **state)
{
	const struct verdicts certain = { .presumed = UINT32_MAX };
	const struct kernel_qp record = { .has = HAS_ADDRESS,
		                          .kernel_name = "nvme_rdma",
		                          .address = { .type = 1, .peer_lid = 12 } };
	const struct traced_qp qp = described(&record, &certain);

	(void)state;
	assert_string_equal(qp.path.peer, "lid 12");
	assert_int_equal(qp.path.framing, FRAMING_INFINIBAND);
	assert_false(qp.path.gid_index.known);
	assert_string_equal(qp.kernel_name, "nvme_rdma");
}

static struct kernel_state shared;
static unsigned int questions;

/* A kernel whose probe reads a QP number of 0, and numbers its records by the real one. */
static void answer_without_qpn(void *context, struct qp_question *question)
{
	(void)context;
	assert_ptr_equal(question->thread, &shared.asking_thread);
	questions++;
	question->reply = user_reply;
	question->reply.key = question->key;
	question->reply.time_ns = 1;
	shared.answer = user_answer;
	shared.answer.qp.qpn = 0;
	shared.answer.qp.traffic.serial = question->key.qpn;
}

static void with_a_wrong_qpn_each_qp_is_asked_about_once(void **state)
{
	const struct qp_query query = { answer_without_qpn, NULL };
	struct asking asking = { .verdicts.presumed = UINT32_MAX };
	struct observation observation = { 0 };
	struct port_reading *port = vec_push(&observation.ports);
	const struct kernel_qp record = { .traffic.serial = 25 };
	struct qp_identity identity;
	char reason[256] = "";

	(void)state;
	for (uint32_t qpn = 20; qpn < 30; qpn++) {
		*vec_push(&port->qps) = user_reply;
		port->qps.items[port->qps.count - 1].key.qpn = qpn;
	}
	asking_run(&asking, &shared, &observation, &query);
	asking_run(&asking, &shared, &observation, &query);
	assert_int_equal(questions, 10);
	assert_true(asking_identify(&asking, &record, &identity));
	assert_int_equal(identity.key.qpn, 25);
	asking_forget(&asking, 25);
	assert_false(asking_identify(&asking, &record, &identity));
	verdicts_explain(&asking.verdicts, reason, sizeof(reason));
	assert_non_null(strstr(reason, "ib_qp.qp_num, so each QP is identified by a query"));
	asking_free(&asking);
	observation_free(&observation);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(without_module_btf_only_what_was_checked_is_believed),
		cmocka_unit_test(each_misread_field_fails_its_own_check_alone),
		cmocka_unit_test(a_driver_that_answers_in_part_fails_no_check),
		cmocka_unit_test(an_infiniband_peer_is_its_lid),
		cmocka_unit_test(with_a_wrong_qpn_each_qp_is_asked_about_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
