// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The host's part of doctor's text. Each prints whole lines, or nothing when nothing is known. */

#include <stdio.h>

#include "model/report.h"

/* Lines of the form "INDENT Label: value", with labels padded to `label_width`. */
struct host_text {
	FILE *out;
	int indent;
	int label_width;
	bool ascii;
};

/* PCI address, link, NUMA node, IOMMU and nearest GPUs. `port` is any port of the adapter. */
void host_text_adapter(const struct host_text *text, const struct report *report,
                       const struct port *port);
/* The interface and the GID table. */
void host_text_port(const struct host_text *text, const struct report *report,
                    const struct port *port);
/* An empty line, then a heading and the checks that could not look. */
void host_text_unchecked(const struct host_text *text, const struct report *report);
