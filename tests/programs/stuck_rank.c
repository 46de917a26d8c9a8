// SPDX-License-Identifier: Apache-2.0
/*
 * Makes a QP, and then sticks in the kernel with its mmap lock held, as a rank on a hung file
 * system does. FILE must lie on a frozen one.
 *
 *	stuck_rank 7<>FILE
 */
#include <infiniband/verbs.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	FILE_DESCRIPTOR = 7,
	SIZE = 4096
};

static void *store(void *page)
{
	*(volatile char *)page = 1;
	return page;
}

int main(void)
{
	struct ibv_context *device = ibv_open_device(*ibv_get_device_list(NULL));
	struct ibv_cq *cq = ibv_create_cq(device, 1, NULL, NULL, 0);
	struct ibv_qp_init_attr shape = {
		.send_cq = cq, .recv_cq = cq, .cap = { 1, 1, 1, 1, 0 }, .qp_type = IBV_QPT_RC
	};
	void *page = mmap(NULL, SIZE, PROT_WRITE, MAP_SHARED, FILE_DESCRIPTOR, 0);
	pthread_t thread;

	if (!ibv_create_qp(ibv_alloc_pd(device), &shape) ||
	    pthread_create(&thread, NULL, store, page))
		return 1;
	/* The store waits for the file system, and mprotect() for the store. */
	for (;; usleep(10000))
		mprotect(page, SIZE, PROT_READ | PROT_WRITE);
}
