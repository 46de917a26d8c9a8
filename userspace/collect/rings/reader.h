// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Reads one process's rings as a job, so that a read that blocks holds up no other process's. */

#include "collect/rings/queues.h"

struct ring_reader;

/* Without `reads_rings` it only keeps the list of QPs, and never touches the process. */
struct ring_reader *ring_reader_new(uint32_t pid, bool reads_rings);
void ring_reader_free(struct ring_reader *reader);
/* Takes over the list. `share` is the part of a CPU that it may use. */
void ring_reader_list(struct ring_reader *reader, object_list objects, double share);
void ring_reader_request(struct ring_reader *reader);
/*
 * Adds the process's QPs and events to the observation. Gives 0, the errno of a read that failed,
 * or ETIMEDOUT, with nothing added, when it has not answered the request by the deadline.
 */
int ring_reader_collect(struct ring_reader *reader, struct observation *observation,
                        uint64_t deadline_ns);
