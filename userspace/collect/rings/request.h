// SPDX-License-Identifier: Apache-2.0
#pragma once

/* One entry of an mlx5 send ring. The ring is the application's, so nothing in it is trusted. */

#include "collect/rings/memory.h"
#include "operation.h"

enum {
	BLOCK_BYTES = 64,
	MOST_BLOCKS_IN_A_REQUEST = 16,
};

/* Whether a QP's requests start with their peer's address. */
enum addressing {
	ADDRESSED_NEVER,
	ADDRESSED_ALWAYS,
	ADDRESSED_IF_DC, /* the kernel does not keep a DEVX QP's type */
};

struct request {
	uint32_t blocks;
	enum operation operation; /* OP_COUNT: it moves no payload */
	uint64_t bytes;
	bool is_signalled;
};

/* What the first eight bytes of a request say of it. */
struct request_name {
	uint16_t index;
	uint32_t qpn;
	uint32_t blocks; /* 0 for what is no request */
};

struct request_name request_name(const uint8_t bytes[8]);
/* Of a request that request_name() accepts, and whose blocks are all in the copy. */
struct request request_parse(const uint8_t *copy, const struct ring_place *place, uint16_t index,
                             enum addressing addressing);
