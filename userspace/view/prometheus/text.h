// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Prometheus's text format. A family's samples must follow its header without a break. */

#include <stdio.h>

#include "view/prometheus/metrics.h"

struct labels {
	char text[14 * LABEL_SIZE];
};

struct family {
	FILE *out;
	const char *name; /* without "ibtrace_" */
	const char *type;
	const char *help;
	const char *suffix; /* of a histogram's next samples: "_bucket", "_sum" or "_count" */
	bool begun;         /* the header comes with the first sample */
};

#define COUNTER(out, name, help) ((struct family){ out, name, "counter", help, "", false })
#define GAUGE(out, name, help)   ((struct family){ out, name, "gauge", help, "", false })

/* An empty value adds nothing: to Prometheus that is the same as no label. */
void labels_add(struct labels *labels, const char *name, const char *value);
void labels_add_number(struct labels *labels, const char *name, uint32_t number);
struct labels labels_of_port(const struct port_labels *port);
/* A copy with one more. `labels` may be NULL, here and below. */
struct labels labels_with(const struct labels *labels, const char *name, const char *value);

void family_put(struct family *family, const struct labels *labels, uint64_t value);
void family_put_signed(struct family *family, const struct labels *labels, int64_t value);
void family_put_seconds(struct family *family, const struct labels *labels, uint64_t ns);
/* No sample for an unknown figure. */
void family_put_figure(struct family *family, const struct labels *labels, struct figure value);
void family_put_latencies(struct family *family, const struct labels *labels,
                          const histogram *latency_ns);
/* For a family that may have had no sample. */
void family_end(struct family *family, const struct metrics *metrics);

/* The parts of the page. */
void prometheus_print_ports(const struct metrics *metrics, FILE *out);
void prometheus_print_consumers(const struct metrics *metrics, FILE *out);
