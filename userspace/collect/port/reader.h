// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Samples one port as a job, so that a read stuck in firmware holds up no other. */

#include "collect/port/sampler.h"

struct port_reader;

struct port_reader *port_reader_new(const struct port_setup *setup);
void port_reader_free(struct port_reader *reader);

void port_reader_request(struct port_reader *reader, bool everything, uint64_t next_sample_ns);
void port_reader_await(struct port_reader *reader, uint64_t deadline_ns);
/*
 * Adds the port, stale if it has not answered, and its holders to the observation. Adds what it
 * lost since the last call to `lost`.
 */
void port_reader_collect(struct port_reader *reader, struct observation *observation,
                         uint64_t lost[LOSS_COUNT]);
/* Out of turn, within --qp-rate. */
void port_reader_ask(struct port_reader *reader, struct qp_question *question);
