// SPDX-License-Identifier: Apache-2.0
#include "base/text.h"
#include "view/derived.h"
#include "view/json/host.h"
#include "view/json/parts.h"

static void put_link(struct json_writer *json, const struct link *link)
{
	json_put_string(json, "state", port_state_name(link->state));
	json_put_text(json, "rate", link->rate);
	json_put_figure(json, "rate_bytes_per_second", link->bytes_per_second);
	json_put_text(json, "speed", link->speed);
	json_put_figure(json, "lanes", link->lanes);
	json_put_text(json, "phys_state", link->phys_state);
	json_put_text(json, "link_layer", link_layer_name(link->layer));
	json_put_figure(json, "mtu", link->mtu);
	json_put_figure(json, "lid", link->lid);
	json_put_figure(json, "sm_lid", link->sm_lid);
	json_put_text(json, "port_guid", link->port_guid);
	json_put_text(json, "subnet_prefix", link->subnet_prefix);
	json_put_text(json, "interface", link->netdev);
	json_put_text(json, "framing", framing_name(link->framing));
}

static void put_counters(struct json_writer *json, const struct port *port)
{
	const struct {
		const char *key;
		const struct counter *counter;
	} totals[] = {
		{ "rx_bytes", &port->traffic[RX].bytes },
		{ "tx_bytes", &port->traffic[TX].bytes },
		{ "rx_packets", &port->traffic[RX].packets },
		{ "tx_packets", &port->traffic[TX].packets },
		{ "rx_errors", &port->health[HEALTH_PORT_RCV_ERRORS] },
		{ "tx_errors", &port->health[HEALTH_PORT_XMIT_DISCARDS] },
		{ "rx_dropped", &port->health[HEALTH_PORT_RCV_CONSTRAINT_ERRORS] },
	};

	json_put_text(json, "counter_source", counter_source_name(port->source));
	json_put_text(json, "counter_note", port->counter_note);
	json_begin_object(json, "counters");
	for (size_t i = 0; i < ARRAY_SIZE(totals); i++)
		json_put_figure(json, totals[i].key, counter_total(totals[i].counter));
	json_end_object(json);
}

static void put_health(struct json_writer *json, const struct port_report *row)
{
	json_begin_object(json, "health");
	for (size_t id = 0; id < HEALTH_COUNT; id++) {
		if (row->port->health[id].status == COUNTER_ABSENT)
			continue;
		json_begin_object(json, health_kinds[id].name);
		json_put_figure(json, "total", counter_total(&row->port->health[id]));
		json_put_figure(json, "change", row->health_change[id]);
		json_end_object(json);
	}
	json_end_object(json);
}

static void put_if_saturated(struct json_writer *json, const struct counter *counter,
                             const char *name)
{
	if (counter->status == COUNTER_SATURATED)
		json_put_string(json, NULL, name);
}

static void put_saturated(struct json_writer *json, const struct port *port)
{
	json_begin_array(json, "saturated");
	put_if_saturated(json, &port->traffic[RX].bytes, "port_rcv_data");
	put_if_saturated(json, &port->traffic[TX].bytes, "port_xmit_data");
	put_if_saturated(json, &port->traffic[RX].packets, "port_rcv_packets");
	put_if_saturated(json, &port->traffic[TX].packets, "port_xmit_packets");
	for (size_t id = 0; id < HEALTH_COUNT; id++)
		put_if_saturated(json, &port->health[id], health_kinds[id].name);
	json_end_array(json);
}

static void put_window(struct json_writer *json, const struct port_report *row)
{
	const struct ledger *rx = &row->ledger[RX];
	const struct ledger *tx = &row->ledger[TX];

	json_begin_object(json, "window");
	json_put_figure(json, "rx_bytes", rx->wire_bytes);
	json_put_figure(json, "tx_bytes", tx->wire_bytes);
	json_put_figure(json, "rx_packets", rx->wire_packets);
	json_put_figure(json, "tx_packets", tx->wire_packets);
	json_end_object(json);
	json_put_figure(json, "rx_bytes_per_second", rx->bytes_per_second);
	json_put_figure(json, "tx_bytes_per_second", tx->bytes_per_second);
	json_put_figure(json, "rx_packets_per_second", rx->packets_per_second);
	json_put_figure(json, "tx_packets_per_second", tx->packets_per_second);
	json_put_share(json, "rx_load", port_load(row, RX));
	json_put_share(json, "tx_load", port_load(row, TX));
}

static void put_remainder(struct json_writer *json, const char *key, int64_t remainder,
                          struct figure whole)
{
	if (whole.known)
		json_put_i64(json, key, remainder);
	else
		json_put_null(json, key);
}

static void put_totals(struct json_writer *json, const struct books *books, enum total_unit of_unit)
{
#define PUT(member, key, unit, part)                                                               \
	if (unit == of_unit)                                                                       \
		json_put_u64(json, key, books->member);
	PORT_TOTALS(PUT)
}

static void put_books(struct json_writer *json, const char *key, const struct ledger *ledger)
{
	json_begin_object(json, key);
	json_put_figure(json, "wire_bytes", ledger->wire_bytes);
	put_totals(json, &ledger->books, UNIT_BYTES);
	put_remainder(json, "unattributed_bytes", ledger->unattributed_bytes, ledger->wire_bytes);
	json_put_share(json, "confirmed_fraction", ledger_confirmed_share(ledger));
	json_put_share(json, "apportioned_fraction", ledger_apportioned_share(ledger));
	json_put_figure(json, "wire_packets", ledger->wire_packets);
	put_totals(json, &ledger->books, UNIT_PACKETS);
	put_remainder(json, "unattributed_packets", ledger->unattributed_packets,
	              ledger->wire_packets);
	json_end_object(json);
}

static void put_ledger(struct json_writer *json, const struct port_report *row)
{
	json_begin_object(json, "ledger");
	put_books(json, "tx", &row->ledger[TX]);
	put_books(json, "rx", &row->ledger[RX]);
	json_begin_array(json, "candidates");
	vec_each(holder, &row->candidates)
		json_put_u64(json, NULL, holder->pid);
	json_end_array(json);
	json_begin_array(json, "candidate_names");
	vec_each(holder, &row->candidates)
		json_put_text(json, NULL, holder->name);
	json_end_array(json);
	json_end_object(json);
}

static void put_port(struct json_writer *json, const struct report *report,
                     const struct port_report *row)
{
	const struct port *port = row->port;

	json_begin_object(json, NULL);
	json_put_u64(json, "port_number", port->number);
	json_put_string(json, "role", port_role_name(port_role(port)));
	put_link(json, &port->link);
	json_put_bool(json, "stale", port->stale);
	json_put_figure(json, "qp_count", port->qp_count);
	json_put_figure(json, "psn_period_ns", port->psn_period_ns);
	put_counters(json, port);
	put_health(json, row);
	put_saturated(json, port);
	put_window(json, row);
	put_ledger(json, row);
	host_json_port(json, report, row);
	json_end_object(json);
}

static void put_adapter_fields(struct json_writer *json, const struct adapter *adapter)
{
	json_put_string(json, "name", adapter->name);
	json_put_text(json, "driver", adapter->driver);
	json_put_text(json, "firmware", adapter->firmware);
	json_put_text(json, "board_id", adapter->board_id);
	json_put_text(json, "hca_type", adapter->hca_type);
	json_put_text(json, "node_type", adapter->node_type);
	json_put_text(json, "node_guid", adapter->node_guid);
	json_put_text(json, "pci_address", adapter->pci_address);
	json_put_text(json, "physical_function", adapter->physical_function);
	json_put_text(json, "pod", adapter->pod);
}

void json_put_adapters(struct json_writer *json, const struct report *report)
{
	const struct port_report *rows = report->ports.items;

	json_begin_array(json, "adapters");
	for (size_t i = 0; i < report->ports.count;) {
		const struct adapter *adapter = &rows[i].port->adapter;

		json_begin_object(json, NULL);
		put_adapter_fields(json, adapter);
		host_json_adapter(json, report, rows[i].port);
		json_begin_array(json, "ports");
		do
			put_port(json, report, &rows[i++]);
		while (i < report->ports.count &&
		       text_equal(rows[i].port->adapter.name, adapter->name) &&
		       text_equal(rows[i].port->adapter.pod, adapter->pod));
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
}
