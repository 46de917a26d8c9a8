// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "base/json_writer.h"
#include "model/report.h"
#include "view/text/page.h"

/* Whether -d, -x and the selection leave it in. A selection narrows only consumers' events. */
bool event_is_wanted(const struct event *event, const struct snapshot *snapshot,
                     const struct report_options *options);
/* Writes members of an object that the caller has begun. */
void json_put_event_fields(struct json_writer *json, const struct event *event);
/* Each gives one line. The snapshot tells the node, and the pod that holds the device. */
void event_render(const struct event *event, const struct snapshot *snapshot, struct page *page);
void event_json_print(const struct event *event, const struct snapshot *snapshot, FILE *out);
