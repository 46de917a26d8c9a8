// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <pthread.h>

static inline void release_lock(pthread_mutex_t *const *lock)
{
	pthread_mutex_unlock(*lock);
}

/* Holds the mutex to the end of the block. */
#define HOLD(lock)                                                                                 \
	__attribute__((cleanup(release_lock), unused)) pthread_mutex_t *const held_ =              \
		(pthread_mutex_lock(lock), lock)
