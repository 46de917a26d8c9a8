// SPDX-License-Identifier: Apache-2.0
#pragma once

/* A connected pair of RC QPs in one process: a sender on one device and a receiver on another. */

#include <infiniband/verbs.h>
#include <stdbool.h>

struct link_shape {
	uint32_t depth; /* of each queue */
	uint32_t size;  /* of the buffer that all requests use */
	uint32_t inline_bytes;
	uint8_t retries;
	bool signal_all;
	bool extended_posts;
	bool extended_polls;
};

struct link_end {
	struct ibv_context *context;
	struct ibv_cq *cq;
	struct ibv_cq_ex *extended_cq; /* the same queue, or NULL */
	struct ibv_qp *qp;
	struct ibv_mr *memory;
	struct ibv_sge buffer;
};

struct rail_link {
	struct link_end sender;
	struct link_end receiver;
};

/* What a peer must know of an end. */
struct link_address {
	uint32_t qpn;
	uint16_t lid; /* 0 on RoCE */
	union ibv_gid gid;
	uint64_t buffer;
	uint32_t key;
};

/* Ends the program with a message and errno unless `holds`. */
void require(bool holds, const char *what);
void link_end_open(struct link_end *end, const char *device, const struct link_shape *shape);
struct link_address link_end_address(const struct link_end *end);
void link_end_connect(struct link_end *end, struct link_address peer, uint8_t retries);
void rail_link_open(struct rail_link *link, const char *from, const char *to,
                    const struct link_shape *shape);
/* An unsignalled RDMA WRITE of the whole buffer. */
struct ibv_send_wr rail_link_write(struct rail_link *link);
/* Says "ready" on standard output and waits for the file to exist. NULL waits for nothing. */
void await_file(const char *path);
