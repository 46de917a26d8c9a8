// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Reads the kernel's memory for one thread, and notes the RDMA objects that the thread makes. */

#include <stdbool.h>
#include <stdint.h>

#include "peek_state.h"

struct peek;

/* NULL, with errno set, on failure. */
struct peek *peek_open(bool watches_mlx5);
/* Watches the calling thread from now on, and finds its uverbs file. */
const volatile struct peek_state *peek_watch(struct peek *peek, int descriptor);
/* At a multiple of four; 0 where nothing can be read. The last block that was read is kept. */
uint32_t peek_word(struct peek *peek, uint64_t address);
void peek_close(struct peek *peek);
