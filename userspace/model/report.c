// SPDX-License-Identifier: Apache-2.0
#include "model/report.h"

uint64_t consumer_bytes(const struct consumer *consumer)
{
	uint64_t bytes = 0;

	vec_each(rail, &consumer->rails)
		bytes += rail->flow[TX].bytes + rail->flow[RX].bytes;
	return bytes;
}

void report_free(struct report *report)
{
	vec_each(row, &report->ports)
		vec_free(&row->candidates);
	vec_free(&report->ports);
	consumer_list_free(&report->consumers);
	vec_free(&report->findings);
	vec_free(&report->unchecked);
	snapshot_release(report->earlier);
	snapshot_release(report->later);
	*report = (struct report){ 0 };
}

const struct port_report *report_port(const struct report *report, uint32_t serial)
{
	return vec_find(row, &report->ports, row->port->serial == serial);
}
