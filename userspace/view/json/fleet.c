// SPDX-License-Identifier: Apache-2.0
#include <math.h>

#include "base/json_writer.h"
#include "view/fleet_view.h"
#include "view/json/parts.h"

static void put_lag(struct json_writer *json, enum lag lag)
{
	json_put_text(json, "outlier", lag == LAG_IDLE ? "idle" : lag == LAG_SKEW ? "slow" : NULL);
}

static void put_rail(struct json_writer *json, const struct fleet_rail *rail)
{
	json_begin_object(json, NULL);
	json_put_string(json, "device", rail->device);
	json_put_u64(json, "port", rail->port);
	json_put_string(json, "state", port_state_name(rail->state));
	json_put_text(json, "rate", rail->settings[SETTING_RATE]);
	json_put_double(json, "rx_bytes_per_second",
	                rail->seconds > 0 ? round(rail->bytes[RX] / rail->seconds) : NAN);
	json_put_double(json, "tx_bytes_per_second",
	                rail->seconds > 0 ? round(rail->bytes[TX] / rail->seconds) : NAN);
	put_lag(json, rail->lag);
	json_end_object(json);
}

static void put_node(struct json_writer *json, const struct fleet_node *node)
{
	json_begin_object(json, NULL);
	json_put_string(json, "hostname", node->name);
	json_put_string(json, "status", node_status_name(node->status));
	json_put_text(json, "error", node->problem);
	json_put_text(json, "job", node->job);
	json_put_u64(json, "reports", node->report_count);
	json_put_double(json, "seconds", node->report_count ? node->seconds : NAN);
	put_lag(json, node->lag);
	json_begin_array(json, "rails");
	vec_each(rail, &node->rails)
		put_rail(json, rail);
	json_end_array(json);
	json_end_object(json);
}

static void put_verdict(struct json_writer *json, const struct verdict *verdict)
{
	json_begin_object(json, "verdict");
	json_put_string(json, "kind", verdict_name(verdict->kind));
	json_put_text(json, "hostname", verdict->node);
	json_put_text(json, "device", verdict->device);
	json_put_nonzero(json, "port", verdict->port);
	json_put_figure(json, "rank", verdict->rank);
	json_put_string(json, "message", verdict->message);
	json_end_object(json);
}

void fleet_print_json(const struct fleet *fleet, FILE *out)
{
	struct json_writer json = { 0 };

	json_begin_object(&json, NULL);
	json_put_u64(&json, "schema", JSON_SCHEMA_VERSION);
	put_verdict(&json, &fleet->verdict);
	json_begin_array(&json, "nodes");
	vec_each(node, &fleet->nodes)
		put_node(&json, node);
	json_end_array(&json);
	json_begin_array(&json, "findings");
	vec_each(entry, &fleet->findings) {
		json_begin_object(&json, NULL);
		json_put_string(&json, "hostname", entry->node->name);
		json_put_finding_fields(&json, entry->finding);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
	json_print_line(&json, out);
}
