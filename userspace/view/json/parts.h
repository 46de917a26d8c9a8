// SPDX-License-Identifier: Apache-2.0
#pragma once

/* What the JSON documents have in common. */

#include "base/json_writer.h"
#include "model/report.h"

enum {
	JSON_SCHEMA_VERSION = 1
};

void json_put_figure(struct json_writer *json, const char *key, struct figure figure);
/* null for 0, which is how the model says "none" of a port or a pid. */
void json_put_nonzero(struct json_writer *json, const char *key, uint64_t value);
/* To six decimals; null when not finite. */
void json_put_share(struct json_writer *json, const char *key, double share);

/* These write members of an object that the caller has begun. */
void json_put_origin(struct json_writer *json, const char *hostname, uint64_t wall_ns);
void json_put_path_fields(struct json_writer *json, const struct qp_path *path);
void json_put_finding_fields(struct json_writer *json, const struct finding *finding);

void json_put_findings(struct json_writer *json, const finding_list *findings);
void json_put_evidence(struct json_writer *json, const char *key, const struct snapshot *snapshot);
void json_put_adapters(struct json_writer *json, const struct report *report);
void json_put_consumers(struct json_writer *json, const struct report *report);
