// SPDX-License-Identifier: Apache-2.0
#include "fleet/input/report.h"

#include <json-c/json.h>
#include <math.h>

#include "base/text.h"
#include "fleet/input/limits.h"

enum {
	KNOWN_SCHEMA = 1,
	NAME_SIZE = 128,
	SETTING_SIZE = 1024,
};

/* No link comes near it, and sums of such rates stay finite. */
static const double GREATEST_NUMBER = 1e18;

#define KEY(name)                                                                                  \
	{                                                                                          \
		name, sizeof(name) - 1                                                             \
	}
static const struct {
	const char *name;
	size_t length;
} keys[] = {
	KEY("schema"),
	KEY("hostname"),
	KEY("seconds"),
	KEY("adapters"),
	KEY("name"),
	KEY("driver"),
	KEY("firmware"),
	KEY("board_id"),
	KEY("hca_type"),
	KEY("pci_address"),
	KEY("physical_function"),
	KEY("pci"),
	KEY("link"),
	KEY("ports"),
	KEY("port_number"),
	KEY("state"),
	KEY("rate"),
	KEY("rate_bytes_per_second"),
	KEY("link_layer"),
	KEY("mtu"),
	KEY("sm_lid"),
	KEY("subnet_prefix"),
	KEY("interface"),
	KEY("counter_source"),
	KEY("gid_layout"),
	KEY("tx_bytes_per_second"),
	KEY("rx_bytes_per_second"),
	KEY("consumers"),
	KEY("job"),
	KEY("findings"),
	KEY("id"),
	KEY("severity"),
	KEY("device"),
	KEY("port"),
	KEY("pid"),
	KEY("message"),
	KEY("hint"),
};

bool report_key_is_read(const char *key, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (keys[i].length == length && !memcmp(keys[i].name, key, length))
			return true;
	}
	return false;
}

/* A member of another type than expected counts as absent. */
static json_object *member(const json_object *object, const char *key, json_type type)
{
	json_object *value = NULL;

	return json_object_object_get_ex(object, key, &value) && json_object_is_type(value, type)
	               ? value
	               : NULL;
}

static const char *text_of(const json_object *object, const char *key)
{
	json_object *value = member(object, key, json_type_string);

	return value ? json_object_get_string(value) : "";
}

static const char *kept_text_of(struct fleet *fleet, const json_object *object, const char *key,
                                size_t size)
{
	char text[SETTING_SIZE];

	text_copy(text, size, text_of(object, key));
	return fleet_text(fleet, text);
}

/* Negative when there is none. Some tools quote numbers, to keep all their digits. */
static double number_of(const json_object *object, const char *key)
{
	json_object *value = NULL;

	json_object_object_get_ex(object, key, &value);

	const json_type type = json_object_get_type(value);
	double number = -1;

	if (type == json_type_int || type == json_type_double) {
		number = json_object_get_double(value);
	} else if (type == json_type_string) {
		const char *text = json_object_get_string(value);

		/* json-c gives 0 for text that is no number. */
		if (json_object_get_double(value) > 0 || text_equal(text, "0"))
			number = json_object_get_double(value);
	}
	return number >= 0 && number <= GREATEST_NUMBER ? number : -1;
}

static struct figure figure_from(const json_object *object, const char *key)
{
	const double number = number_of(object, key);

	return number < 0 ? FIGURE_UNKNOWN : figure_of((uint64_t)number);
}

static size_t length_of(const json_object *list)
{
	return list ? json_object_array_length(list) : 0;
}

static void read_adapter(const json_object *json, struct adapter *adapter)
{
	TEXT_COPY(adapter->name, text_of(json, "name"));
	TEXT_COPY(adapter->driver, text_of(json, "driver"));
	TEXT_COPY(adapter->firmware, text_of(json, "firmware"));
	TEXT_COPY(adapter->board_id, text_of(json, "board_id"));
	TEXT_COPY(adapter->hca_type, text_of(json, "hca_type"));
	TEXT_COPY(adapter->pci_address, text_of(json, "pci_address"));
	TEXT_COPY(adapter->physical_function, text_of(json, "physical_function"));
}

static void read_link(const json_object *json, struct link *link)
{
	const char *state = text_of(json, "state");
	const char *layer = text_of(json, "link_layer");

	for (enum port_state each = PORT_DOWN; each <= PORT_ACTIVE; each++) {
		if (text_equal(state, port_state_name(each)))
			link->state = each;
	}
	for (enum link_layer each = LINK_INFINIBAND; each <= LINK_ETHERNET; each++) {
		if (text_equal(layer, link_layer_name(each)))
			link->layer = each;
	}
	TEXT_COPY(link->rate, text_of(json, "rate"));
	TEXT_COPY(link->subnet_prefix, text_of(json, "subnet_prefix"));
	TEXT_COPY(link->netdev, text_of(json, "interface"));
	link->bytes_per_second = figure_from(json, "rate_bytes_per_second");
	link->mtu = figure_from(json, "mtu");
	link->sm_lid = figure_from(json, "sm_lid");
}

static void read_port(struct fleet *fleet, const json_object *json, struct port_sample *sample)
{
	const double sent = number_of(json, "tx_bytes_per_second");
	const double received = number_of(json, "rx_bytes_per_second");

	sample->port.number = (uint32_t)figure_from(json, "port_number").value;
	read_link(json, &sample->port.link);
	if (text_equal(text_of(json, "counter_source"), counter_source_name(SOURCE_NETDEV)))
		sample->port.source = SOURCE_NETDEV;
	sample->has_rates = sent >= 0 && received >= 0;
	sample->rates[TX] = fmax(sent, 0);
	sample->rates[RX] = fmax(received, 0);
	sample->gid_layout = kept_text_of(fleet, json, "gid_layout", SETTING_SIZE);
}

static enum parse_status read_ports(struct fleet *fleet, const json_object *adapters,
                                    struct node_sample *sample)
{
	for (size_t i = 0; i < length_of(adapters); i++) {
		const json_object *adapter = json_object_array_get_idx(adapters, i);
		const json_object *ports = member(adapter, "ports", json_type_array);
		const json_object *pci = member(adapter, "pci", json_type_object);

		if (!ports || !text_of(adapter, "name")[0])
			return PARSE_DAMAGED;
		if (sample->ports.count + length_of(ports) > FLEET_MOST_PORTS)
			return PARSE_TOO_MANY_PORTS;
		for (size_t j = 0; j < length_of(ports); j++) {
			struct port_sample *port = vec_push(&sample->ports);

			read_adapter(adapter, &port->port.adapter);
			read_port(fleet, json_object_array_get_idx(ports, j), port);
			port->pcie_link = kept_text_of(fleet, pci, "link", NAME_SIZE);
		}
	}
	return PARSE_DONE;
}

/* Thousands of nodes' remarks would bury the faults, so only warnings and worse are taken. */
static void read_findings(struct fleet *fleet, const json_object *list, finding_list *findings)
{
	for (size_t i = 0; i < length_of(list); i++) {
		const json_object *json = json_object_array_get_idx(list, i);
		const char *severity = text_of(json, "severity");
		const bool critical = text_equal(severity, severity_name(SEVERITY_CRITICAL));
		const char *id = kept_text_of(fleet, json, "id", NAME_SIZE);

		if (!id || (!critical && !text_equal(severity, severity_name(SEVERITY_WARNING))))
			continue;

		struct finding *finding = finding_add(
			findings, id, critical ? SEVERITY_CRITICAL : SEVERITY_WARNING, NULL);

		TEXT_COPY(finding->device, text_of(json, "device"));
		TEXT_COPY(finding->message, text_of(json, "message"));
		TEXT_COPY(finding->hint, text_of(json, "hint"));
		finding->port = (uint32_t)figure_from(json, "port").value;
		finding->pid = (uint32_t)figure_from(json, "pid").value;
	}
}

/* That of the busiest consumer which has one, or one that --job names. */
static const char *job_of(struct fleet *fleet, const json_object *consumers)
{
	const char *busiest = NULL;

	for (size_t i = 0; i < length_of(consumers); i++) {
		const char *job = kept_text_of(fleet, json_object_array_get_idx(consumers, i),
		                               "job", NAME_SIZE);

		vec_each(wanted, &fleet->options->selection.jobs) {
			if (job && text_equal(job, *wanted))
				return job;
		}
		busiest = busiest ? busiest : job;
	}
	return busiest;
}

static enum parse_status read_report(struct fleet *fleet, const json_object *json,
                                     struct node_sample *sample)
{
	const json_object *adapters = member(json, "adapters", json_type_array);
	const double seconds = number_of(json, "seconds");

	sample->hostname = kept_text_of(fleet, json, "hostname", NAME_SIZE);
	if (number_of(json, "schema") > KNOWN_SCHEMA)
		return PARSE_NEWER_SCHEMA;
	if (!adapters)
		return PARSE_NO_REPORT;
	if (seconds <= 0 && json_object_object_get_ex(json, "seconds", NULL))
		return PARSE_DAMAGED;
	sample->seconds = seconds > 0 ? seconds : 1;
	sample->job = job_of(fleet, member(json, "consumers", json_type_array));
	read_findings(fleet, member(json, "findings", json_type_array), &sample->findings);
	return read_ports(fleet, adapters, sample);
}

enum parse_status report_parse(struct fleet *fleet, const char *json, struct node_sample *sample)
{
	json_object *tree = json_tokener_parse(json);
	const enum parse_status status = tree ? read_report(fleet, tree, sample) : PARSE_DAMAGED;

	json_object_put(tree);
	return status;
}

const char *report_peek_hostname(struct fleet *fleet, const char *json)
{
	static const char key[] = "\"hostname\":\"";
	const char *start = strstr(json, key);
	const char *end = start ? strchr(start + strlen(key), '"') : NULL;
	char name[NAME_SIZE];

	if (!end)
		return NULL;
	start += strlen(key);
	TEXT_FORMAT(name, "%.*s", (int)(end - start), start);
	return fleet_text(fleet, name);
}
