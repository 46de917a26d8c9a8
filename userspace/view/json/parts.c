// SPDX-License-Identifier: Apache-2.0
#include "view/json/parts.h"

#include <math.h>

#include "model/format.h"

void json_put_figure(struct json_writer *json, const char *key, struct figure figure)
{
	if (figure.known)
		json_put_u64(json, key, figure.value);
	else
		json_put_null(json, key);
}

void json_put_nonzero(struct json_writer *json, const char *key, uint64_t value)
{
	json_put_figure(json, key, (struct figure){ value, value != 0 });
}

void json_put_share(struct json_writer *json, const char *key, double share)
{
	json_put_double(json, key, round(share * 1e6) / 1e6);
}

void json_put_origin(struct json_writer *json, const char *hostname, uint64_t wall_ns)
{
	json_put_u64(json, "schema", JSON_SCHEMA_VERSION);
	json_put_string(json, "hostname", hostname);
	json_put_string(json, "time", format_timestamp(wall_ns).text);
}

void json_put_path_fields(struct json_writer *json, const struct qp_path *path)
{
	json_put_figure(json, "mtu", path->mtu);
	json_put_text(json, "peer", path->peer);
	json_put_text(json, "gid", path->gid);
	json_put_figure(json, "gid_index", path->gid_index);
	json_put_text(json, "framing", framing_name(path->framing));
}

void json_put_finding_fields(struct json_writer *json, const struct finding *finding)
{
	json_put_string(json, "id", finding->id);
	json_put_string(json, "severity", severity_name(finding->severity));
	json_put_text(json, "device", finding->device);
	json_put_nonzero(json, "port", finding->port);
	json_put_nonzero(json, "pid", finding->pid);
	json_put_text(json, "job", finding->job);
	json_put_figure(json, "rank", finding->rank);
	json_put_text(json, "since",
	              finding->since_ns ? format_timestamp(finding->since_ns).text : NULL);
	json_put_text(json, "until",
	              finding->until_ns ? format_timestamp(finding->until_ns).text : NULL);
	json_put_string(json, "message", finding->message);
	json_put_string(json, "hint", finding->hint);
}

void json_put_evidence(struct json_writer *json, const char *key, const struct snapshot *snapshot)
{
	json_begin_object(json, key);
	for (enum evidence_kind kind = 0; kind < EVIDENCE_COUNT; kind++) {
		const struct evidence *evidence = &snapshot->evidence[kind];

		json_begin_object(json, evidence_kind_name(kind));
		json_put_string(json, "state", evidence_state_name(evidence->state));
		json_put_text(json, "reason", evidence->reason);
		json_put_text(json, "detail", evidence->detail);
		json_end_object(json);
	}
	json_end_object(json);
}

void json_put_findings(struct json_writer *json, const finding_list *findings)
{
	json_begin_array(json, "findings");
	vec_each(finding, findings) {
		json_begin_object(json, NULL);
		json_put_finding_fields(json, finding);
		json_end_object(json);
	}
	json_end_array(json);
}
