// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * RDMA objects of ibtrace's own, two of each kind and alike in nothing that matters. No QP among
 * them is ever connected, so they send and receive nothing.
 */

#include <stdbool.h>

#include "collect/survey/search.h"
#include "peek_state.h"

/* Each pair holds what was asked for or answered; `uobject` is where the kernel keeps them. */
struct specimens {
	struct {
		struct pair uobject;
	} pds;
	struct {
		struct pair uobject, entries, entry_bytes, buffer;
	} cqs;
	struct {
		struct pair uobject, handle, number, type, port;
		struct pair buffer, ring_offset, ring_blocks, doorbell;
	} qps;
	struct {
		struct pair uobject, address, length, is_writable;
	} umems;
	struct {
		struct pair uobject, number;
	} devx_pds;
	bool has_devx;
	void *memory;
};

enum {
	DEVX_ALLOC_PD = 0x800,
	DEVX_DEALLOC_PD,
};

/* On a uverbs file without a context. 0 or a negative errno. Closing the file destroys them. */
int specimens_make(struct specimens *made, int uverbs, bool is_mlx5,
                   const volatile struct peek_state *seen);
/* After the file was closed. */
void specimens_free(struct specimens *made);
