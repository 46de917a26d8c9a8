// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Turns what bpf/accounting.h keeps into parts of an observation. For one thread. */

#include "model/observation.h"
#include "probe/traffic_maps.h"

struct traffic_reader;

/* The maps must outlive it. NULL, with errno set, when the ring of events cannot be mapped. */
struct traffic_reader *traffic_reader_open(const struct traffic_maps *maps);
/*
 * Starts a sample: appends the events, adds the losses, and with `timed` reads the histograms and
 * what is outstanding. Each struct qp_traffic is to be read after it.
 */
void traffic_reader_begin(struct traffic_reader *reader, struct observation *observation,
                          bool timed);
/* Sets the `ops` of `qp`, its latency gap and oldest age; its new flushes become one event. */
void traffic_reader_fill(struct traffic_reader *reader, const struct qp_traffic *traffic,
                         struct traced_qp *qp, event_list *events);
/* Removes all that the maps held at the start of this sample for a QP that has ended. */
void traffic_reader_forget(struct traffic_reader *reader, uint64_t serial);
void traffic_reader_close(struct traffic_reader *reader);
