// SPDX-License-Identifier: Apache-2.0
/*
 * unruly_writer FROM TO MARKER GATE
 *
 * Sends MARKER inline, again and again, so that its send ring is full of it. Once GATE exists it
 * also abuses the ring of a second QP, which the adapter never reads: it scribbles on it, takes
 * its pages away, and forks. On mlx5 only.
 */

#include <infiniband/mlx5dv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/rail_link.h"

enum {
	DEPTH = 64,
	BLOCK = 64,
	WRITE_OPCODE = 8,
};

static void send_marker(struct rail_link *link)
{
	struct ibv_send_wr request = rail_link_write(link), *refused = NULL;
	struct ibv_wc done;

	request.send_flags = IBV_SEND_INLINE | IBV_SEND_SIGNALED;
	require(!ibv_post_send(link->sender.qp, &request, &refused), "post");
	while (!ibv_poll_cq(link->sender.cq, 1, &done))
		usleep(1000);
}

/* Noise, and among it requests that look real and claim gigabytes. */
static void scribble(const struct mlx5dv_qp *ring, uint32_t qpn, unsigned int *seed)
{
	static uint16_t index;
	uint8_t *bytes = ring->sq.buf;

	for (size_t i = 0; i < (size_t)ring->sq.wqe_cnt * BLOCK; i++)
		bytes[i] = (uint8_t)rand_r(seed);
	for (int forged = 0; forged < 8; forged++, index++) {
		uint32_t *block = (uint32_t *)(bytes + (size_t)(index % ring->sq.wqe_cnt) * BLOCK);

		block[0] = htobe32((uint32_t)index << 8 | WRITE_OPCODE);
		block[1] = htobe32(qpn << 8 | 3);
		block[8] = htobe32(1U << 30);
	}
	ring->dbrec[MLX5_SND_DBR] = htobe32(index);
}

int main(int argc, char **argv)
{
	if (argc < 5)
		return 2;

	const struct link_shape shape = { DEPTH, (uint32_t)strlen(argv[3]), .inline_bytes = BLOCK,
		                          .retries = 7 };
	struct rail_link honest, abused;
	struct mlx5dv_qp ring = { 0 };
	unsigned int seed = 1;

	rail_link_open(&honest, argv[1], argv[2], &shape);
	rail_link_open(&abused, argv[1], argv[2], &shape);
	memcpy(honest.sender.memory->addr, argv[3], shape.size);
	require(!mlx5dv_init_obj(&(struct mlx5dv_obj){ .qp = { abused.sender.qp, &ring } },
	                         MLX5DV_OBJ_QP),
	        "find the ring");

	const uintptr_t page = (uintptr_t)getpagesize();
	uint8_t *start = (uint8_t *)ring.sq.buf - (uintptr_t)ring.sq.buf % page;
	uint8_t *record = (uint8_t *)ring.dbrec - (uintptr_t)ring.dbrec % page;
	const size_t size = (size_t)ring.sq.wqe_cnt * BLOCK + (uintptr_t)ring.sq.buf % page;

	/* The adapter keeps the pages that it was given; these new ones are seen only from outside.
	 */
	require(mmap(record, page, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS,
	             -1, 0) == record,
	        "replace the doorbell");
	puts("ready");
	fflush(stdout);
	for (;; usleep(2000)) {
		send_marker(&honest);
		if (access(argv[4], F_OK))
			continue;
		require(mmap(start, size, PROT_READ | PROT_WRITE,
		             MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == start,
		        "replace the ring");
		scribble(&ring, abused.sender.qp->qp_num, &seed);
		usleep(20000);
		if (!fork())
			_exit(0);
		wait(NULL);
		if (rand_r(&seed) % 4 == 0)
			mprotect(start, size, PROT_NONE);
	}
}
