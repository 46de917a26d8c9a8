// SPDX-License-Identifier: Apache-2.0
#include "store/snapshot_codec.h"

#include "model/host.h"
#include "store/schemas.h"

enum {
	MAX_PORTS = 4096,
	MAX_CONSUMERS = 1 << 16,
	MAX_HOLDERS = 1 << 18,
	MAX_SNAPSHOT_BYTES = 128 << 20, /* a short line can ask for many copies of a large item */
};

static const char *recorded_event_name(enum event_kind kind)
{
	return kind < EVENT_KIND_COUNT ? event_kind_name(kind) : NULL;
}

CODEC_NAMES(event_kind, recorded_event_name, EVENT_KIND_COUNT + 1);
CODEC_NAMES(evidence_kind, evidence_kind_name, EVIDENCE_COUNT);
CODEC_NAMES(evidence_state, evidence_state_name, EVIDENCE_ON + 1);
CODEC_NAMES(loss_cause, loss_name, LOSS_COUNT);

#define CODEC_TYPE event
CODEC_SCHEMA(event, , (), CODEC_ENUM(kind, &event_kind_names), CODEC_NUMBER(count),
             CODEC_NUMBER(wall_ns), CODEC_NUMBER(monotonic_ns), CODEC_TEXT(device),
             CODEC_FIGURE(device_index), CODEC_NUMBER(port), CODEC_NUMBER(qp_serial),
             CODEC_NUMBER(tgid), CODEC_TEXT(what), CODEC_FIGURE(status), CODEC_FIGURE(vendor_error),
             CODEC_ENUM_FIGURE(operation, &recorded_operation_names), CODEC_FIGURE(bytes),
             CODEC_FIGURE(latency_ns), CODEC_NUMBER(consumer_serial), CODEC_TEXT(consumer_id),
             CODEC_TEXT(consumer_name), CODEC_FIGURE(pid), CODEC_FIGURE(qpn),
             CODEC_FIGURE(peer_qpn), CODEC_STRUCT(path, &qp_path_schema));
#undef CODEC_TYPE

#define CODEC_TYPE evidence
CODEC_SCHEMA(evidence, static, (), CODEC_ENUM(state, &evidence_state_names), CODEC_TEXT(reason),
             CODEC_BOOL(is_moot), CODEC_TEXT(detail));
#undef CODEC_TYPE

#define CODEC_TYPE holder
CODEC_SCHEMA(holder, static, (.key_rows = 2), CODEC_NUMBER(port_serial), CODEC_NUMBER(pid),
             CODEC_TEXT(name));
#undef CODEC_TYPE

#define CODEC_TYPE snapshot
CODEC_SCHEMA(snapshot, , (), CODEC_NUMBER(sequence), CODEC_NUMBER(wall_ns),
             CODEC_NUMBER(monotonic_ns), CODEC_TEXT(hostname),
             CODEC_ARRAY(evidence, &evidence_schema, &evidence_kind_names),
             CODEC_LIST(ports, &port_schema, MAX_PORTS),
             CODEC_LIST(consumers, &consumer_schema, MAX_CONSUMERS),
             CODEC_LIST(holders, &holder_schema, MAX_HOLDERS),
             CODEC_ARRAY(lost, NULL, &loss_cause_names), CODEC_SKIPPED(references),
             CODEC_SKIPPED(events), CODEC_SKIPPED(host));
#undef CODEC_TYPE

void snapshot_write(struct json_writer *json, const struct snapshot *snapshot,
                    const struct snapshot *before)
{
	const struct host_facts *earlier = before ? before->host : NULL;

	codec_write(json, &snapshot_schema, snapshot, before);
	if (snapshot->host == earlier)
		return;
	if (!snapshot->host) {
		json_put_null(json, "host");
		return;
	}
	json_begin_object(json, "host");
	codec_write(json, &host_facts_schema, snapshot->host, earlier);
	json_end_object(json);
}

static bool read_host(struct snapshot *snapshot, struct host_facts *earlier,
                      const struct tape_value *changes, size_t *budget)
{
	const struct tape_value *host = tape_member(changes, "host");

	if (!host) {
		snapshot->host = host_facts_retain(earlier);
		return true;
	}
	if (host->kind == TAPE_NULL)
		return true;
	snapshot->host = host_facts_new();
	return codec_read(&host_facts_schema, snapshot->host, earlier, host, budget);
}

struct snapshot *snapshot_read(const struct snapshot *before, const struct tape_value *changes)
{
	struct snapshot *snapshot = snapshot_new();
	size_t budget = MAX_SNAPSHOT_BYTES;

	if (codec_read(&snapshot_schema, snapshot, before, changes, &budget) &&
	    read_host(snapshot, before ? before->host : NULL, changes, &budget))
		return snapshot;
	snapshot_release(snapshot);
	return NULL;
}

bool event_read(struct event *event, const struct tape_value *source)
{
	size_t budget = 0;

	*event = (struct event){ 0 };
	return codec_read(&event_schema, event, NULL, source, &budget);
}
