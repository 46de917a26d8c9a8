// SPDX-License-Identifier: Apache-2.0
/*
 * lockstep DEVICE FOLDER BYTES [RHYTHM]
 *
 * One rank of a ring that moves in lock step and posts as NCCL does: the receiver writes a
 * clear-to-send into the sender's memory, and the sender answers with WRITEs, of which only the
 * last is signalled and has an immediate. RANK and WORLD_SIZE say which it is, and the ranks meet
 * through files in FOLDER. On SIGUSR1 it spins without posting; on SIGUSR2 it blocks in the kernel.
 */

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "support/pace.h"
#include "support/rail_link.h"

enum {
	DEPTH = 256,
	CHUNKS = 4,
	CLEARANCES_PER_SIGNAL = 64,
	POLL_US = 200,
};

static volatile sig_atomic_t fault;

static void note_fault(int signal)
{
	fault = signal;
}

static int sleep_for_ever(void *unused)
{
	(void)unused;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pause();
}

/* A parent waits for its vfork child uninterruptibly, as it would for a dead file server. */
static void act_out_fault(void)
{
	static char stack[65536];

	if (fault == SIGUSR2)
		clone(sleep_for_ever, stack + sizeof(stack), CLONE_VM | CLONE_VFORK, NULL);
	while (fault)
		sched_yield();
}

static struct link_address meet(const char *folder, const char *ours, int rank, const char *theirs,
                                int peer, const struct link_end *end)
{
	struct link_address address = link_end_address(end);
	char path[512];

	snprintf(path, sizeof(path), "%s/%s-%d", folder, ours, rank);

	FILE *file = fopen(path, "we");

	require(file && fwrite(&address, sizeof(address), 1, file) && !fclose(file), path);
	if (!theirs)
		return address;
	snprintf(path, sizeof(path), "%s/%s-%d", folder, theirs, peer);
	for (bool has_it = false; !has_it; usleep(20000)) {
		file = fopen(path, "re");
		has_it = file && fread(&address, sizeof(address), 1, file);
		if (file)
			fclose(file);
	}
	return address;
}

static void post_write(struct link_end *end, const struct link_address *peer, uint32_t length,
                       enum ibv_wr_opcode opcode, unsigned int flags)
{
	struct ibv_sge piece = { end->buffer.addr, length, end->buffer.lkey };
	struct ibv_send_wr *refused = NULL;
	struct ibv_send_wr request = { .sg_list = &piece,
		                       .num_sge = 1,
		                       .opcode = opcode,
		                       .send_flags = flags,
		                       .wr.rdma = { peer->buffer + sizeof(long), peer->key } };

	require(!ibv_post_send(end->qp, &request, &refused), "post a WRITE");
}

/* A failure is waited out, as a job does that has no timeout of its own. */
static bool has_completed(struct link_end *end, enum ibv_wc_opcode opcode)
{
	struct ibv_wc done;

	return ibv_poll_cq(end->cq, 1, &done) > 0 && !done.status && done.opcode == opcode;
}

static void run_step(struct link_end *to, const struct link_address *next, struct link_end *from,
                     const struct link_address *previous, long step, uint32_t bytes)
{
	volatile long *cleared = (long *)to->memory->addr + 1;
	struct ibv_recv_wr receive = { 0 }, *refused = NULL;
	bool has_posted = false, has_sent = false, has_received = false;

	require(!ibv_post_recv(from->qp, &receive, &refused), "post a receive");
	*(long *)from->memory->addr = step;
	post_write(from, previous, sizeof(long), IBV_WR_RDMA_WRITE,
	           IBV_SEND_INLINE | (step % CLEARANCES_PER_SIGNAL ? 0 : IBV_SEND_SIGNALED));
	for (; !has_sent || !has_received; usleep(POLL_US)) {
		if (!has_posted && *cleared >= step) {
			for (int chunk = 1; chunk < CHUNKS; chunk++)
				post_write(to, next, bytes / CHUNKS, IBV_WR_RDMA_WRITE, 0);
			post_write(to, next, bytes / CHUNKS, IBV_WR_RDMA_WRITE_WITH_IMM,
			           IBV_SEND_SIGNALED);
			has_posted = true;
		}
		has_sent |= has_completed(to, IBV_WC_RDMA_WRITE);
		has_received |= has_completed(from, IBV_WC_RECV_RDMA_WITH_IMM);
	}
}

int main(int argc, char **argv)
{
	const char *rank_text = getenv("RANK"), *size_text = getenv("WORLD_SIZE");

	if (argc < 4 || !rank_text || !size_text)
		return 2;

	const int rank = (int)strtol(rank_text, NULL, 10), ranks = (int)strtol(size_text, NULL, 10);
	const size_t largest = strtoul(argv[3], NULL, 10);
	const struct link_shape shape = { DEPTH, (uint32_t)largest + 64, .inline_bytes = 64,
		                          .retries = 7 };
	struct link_end to, from;

	pace_choose(argc > 4 ? argv[4] : "steady");
	signal(SIGUSR1, note_fault);
	signal(SIGUSR2, note_fault);
	link_end_open(&to, argv[1], &shape);
	link_end_open(&from, argv[1], &shape);
	meet(argv[2], "from", rank, NULL, 0, &from);

	const struct link_address next = meet(argv[2], "to", rank, "from", (rank + 1) % ranks, &to);
	const struct link_address previous =
		meet(argv[2], "met", rank, "to", (rank + ranks - 1) % ranks, &from);

	link_end_connect(&to, next, shape.retries);
	link_end_connect(&from, previous, shape.retries);
	meet(argv[2], "up", rank, "up", (rank + ranks - 1) % ranks, &from);
	for (long step = 1;; step++) {
		act_out_fault();
		run_step(&to, &next, &from, &previous, step,
		         (uint32_t)pace_step(rank, step, largest));
		if (step == 1)
			puts("ready");
		fflush(stdout);
	}
}
