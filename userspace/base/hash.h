// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <uthash.h>

/* Frees a table and its entries, which own nothing. */
#define HASH_FREE(handle, table)                                                                   \
	do {                                                                                       \
		__typeof__(table) entry_ = table;                                                  \
		HASH_CLEAR(handle, table);                                                         \
		for (__typeof__(table) next_; entry_; entry_ = next_) {                            \
			next_ = entry_->handle.next;                                               \
			free(entry_);                                                              \
		}                                                                                  \
	} while (0)
