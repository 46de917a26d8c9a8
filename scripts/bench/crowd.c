// SPDX-License-Identifier: Apache-2.0
/*
 * crowd RAILS PROCESSES: a busy node in the lab. Each process has 20 QPs, connected in pairs
 * across one rail, and writes on one of them every few seconds. Prints "ready" and runs until
 * it is killed.
 *
 * crowd 1 1 PAIRS: one process with that many pairs. Prints the seconds that they took, and ends.
 */
#include <err.h>
#include <infiniband/verbs.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum {
	MOST_PAIRS = 1000,
	MOST_COMPLETIONS = 10,
	GID_INDEX = 1,
	PAUSE_US = 10 * 1000 * 1000,
};

#define MUST(condition) ((condition) ? (void)0 : err(1, "%s", #condition))

struct end {
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	union ibv_gid gid;
	struct ibv_qp *qps[MOST_PAIRS];
};

static char buffer[1024];
static size_t pairs = 10;

static void open_end(struct end *end, struct ibv_device **devices, long rail, char side)
{
	char name[32];

	snprintf(name, sizeof(name), "rxe%ld%c", rail, side);
	while (*devices && strcmp(ibv_get_device_name(*devices), name) != 0)
		devices++;
	if (!*devices)
		errx(1, "there is no device %s", name);

	struct ibv_context *context = ibv_open_device(*devices);
	struct ibv_pd *pd = NULL;

	MUST(context && (pd = ibv_alloc_pd(context)));
	MUST(end->cq = ibv_create_cq(context, MOST_COMPLETIONS, NULL, NULL, 0));
	MUST(end->mr = ibv_reg_mr(pd, buffer, sizeof(buffer),
	                          IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE));
	MUST(ibv_query_gid(context, 1, GID_INDEX, &end->gid) == 0);
	for (size_t i = 0; i < pairs; i++) {
		struct ibv_qp_init_attr shape = {
			.send_cq = end->cq,
			.recv_cq = end->cq,
			.cap = { .max_send_wr = 2, .max_send_sge = 1 },
			.qp_type = IBV_QPT_RC,
			.sq_sig_all = 1,
		};

		MUST(end->qps[i] = ibv_create_qp(pd, &shape));
	}
}

static void connect_qp(const struct end *end, const struct end *peer, size_t index)
{
	static const int steps[] = {
		IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
		IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
			IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
		IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
			IBV_QP_MAX_QP_RD_ATOMIC,
	};
	struct ibv_qp_attr settings = {
		.port_num = 1,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.path_mtu = IBV_MTU_4096,
		.dest_qp_num = peer->qps[index]->qp_num,
		.ah_attr = { .is_global = 1,
		             .port_num = 1,
		             .grh = { .dgid = peer->gid,
		                      .sgid_index = GID_INDEX,
		                      .hop_limit = 1 } },
	};

	for (size_t step = 0; step < 3; step++) {
		settings.qp_state = IBV_QPS_INIT + step;
		MUST(ibv_modify_qp(end->qps[index], &settings, IBV_QP_STATE | steps[step]) == 0);
	}
}

static void write_once(const struct end *from, const struct end *to, size_t index)
{
	struct ibv_sge piece = { (uintptr_t)buffer, sizeof(buffer), from->mr->lkey };
	struct ibv_send_wr request = { .sg_list = &piece,
		                       .num_sge = 1,
		                       .opcode = IBV_WR_RDMA_WRITE,
		                       .wr.rdma = { (uintptr_t)buffer, to->mr->rkey } };
	struct ibv_send_wr *refused = NULL;
	struct ibv_wc completions[MOST_COMPLETIONS];

	MUST(ibv_poll_cq(from->cq, MOST_COMPLETIONS, completions) >= 0);
	MUST(ibv_post_send(from->qps[index], &request, &refused) == 0);
}

static void set_up(struct end *a, struct end *b, struct ibv_device **devices, long rail)
{
	open_end(a, devices, rail, 'a');
	open_end(b, devices, rail, 'b');
	for (size_t i = 0; i < pairs; i++) {
		connect_qp(a, b, i);
		connect_qp(b, a, i);
	}
}

static double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int time_set_up(struct ibv_device **devices)
{
	const double started = seconds_now();
	struct end a;
	struct end b;

	MUST(pairs <= MOST_PAIRS);
	set_up(&a, &b, devices, 0);
	return printf("%f\n", seconds_now() - started) < 0;
}

static _Noreturn void run_member(struct ibv_device **devices, long rail, int ready)
{
	struct end a;
	struct end b;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	set_up(&a, &b, devices, rail);
	MUST(write(ready, "", 1) == 1);
	close(ready);
	for (size_t turn = 0;; turn++) {
		write_once(&a, &b, turn % pairs);
		usleep(PAUSE_US);
	}
}

int main(int argc, char **argv)
{
	const long rails = argc >= 3 ? strtol(argv[1], NULL, 10) : 0;
	const long processes = argc >= 3 ? strtol(argv[2], NULL, 10) : 0;
	struct ibv_device **devices = ibv_get_device_list(NULL);
	int ready[2];
	char byte = 0;

	if (rails < 1 || processes < 1)
		errx(2, "usage: crowd RAILS PROCESSES");
	MUST(devices);
	if (argc > 3) {
		pairs = strtoul(argv[3], NULL, 10);
		return time_set_up(devices);
	}
	for (long member = 0; member < processes; member++) {
		MUST(pipe(ready) == 0);

		const pid_t child = fork();

		MUST(child >= 0);
		if (!child)
			run_member(devices, member % rails, ready[1]);
		close(ready[1]);
		if (read(ready[0], &byte, 1) != 1)
			errx(1, "process %ld failed to start", member);
		close(ready[0]);
	}
	puts("ready");
	fflush(stdout);
	return pause();
}
