// SPDX-License-Identifier: Apache-2.0
#include "view/csv/tables.h"

#include <math.h>

#include "view/derived.h"

#define OF_PORT     "hostname,time,seconds,device,port,"
#define OF_CONSUMER OF_PORT "kind,name,pid,user,job,pod,rank,"

static void begin_row(struct csv *csv, const struct report *report, const char *device,
                      uint32_t port)
{
	csv_text(csv, report->later->hostname);
	csv_time(csv, report->later->wall_ns);
	csv_real(csv, report->seconds);
	csv_text(csv, device);
	csv_nonzero(csv, port);
}

static void begin_consumer(struct csv *csv, const struct report *report,
                           const struct identity *identity, const struct rail *rail)
{
	begin_row(csv, report, rail->device, rail->port);
	csv_text(csv, consumer_kind_name(identity->kind));
	csv_text(csv, identity->name);
	csv_nonzero(csv, identity->process.pid);
	csv_text(csv, identity->user);
	csv_text(csv, identity->job);
	csv_text(csv, identity->pod);
	csv_figure(csv, identity->rank);
}

void csv_ports(struct csv *csv, const struct report *report)
{
	csv_titles(csv, OF_PORT "state,rate_bytes_per_second,tx_bytes,rx_bytes,tx_bytes_per_second,"
	                        "rx_bytes_per_second,errors");
	vec_each(row, &report->ports) {
		begin_row(csv, report, row->port->adapter.name, row->port->number);
		csv_text(csv, port_state_name(row->port->link.state));
		csv_figure(csv, row->port->link.bytes_per_second);
		csv_figure(csv, row->ledger[TX].wire_bytes);
		csv_figure(csv, row->ledger[RX].wire_bytes);
		csv_figure(csv, row->ledger[TX].bytes_per_second);
		csv_figure(csv, row->ledger[RX].bytes_per_second);
		csv_figure(csv, port_errors(row).change);
		csv_end_row(csv);
	}
}

void csv_procs(struct csv *csv, const struct report *report)
{
	csv_titles(csv, OF_CONSUMER CSV_PAYLOAD ",basis,qp_count,busy_fraction,mean_latency_ns");
	vec_each(consumer, &report->consumers) {
		vec_each(rail, &consumer->rails) {
			begin_consumer(csv, report, &consumer->identity, rail);
			csv_payload(csv, rail, 1);
			csv_text(csv, rail_basis(rail));
			csv_figure(csv, figure_of(rail->qp_count));
			csv_real(csv, queue_busy_fraction(&rail->queues, rail->queues.watched_ns));
			csv_figure(csv, queue_mean_latency(&rail->queues));
			csv_end_row(csv);
		}
	}
}

void csv_latency(struct csv *csv, const struct report *report)
{
	csv_titles(csv, OF_CONSUMER "operation,count,p50_ns,p90_ns,p99_ns,max_ns,polled_fraction");
	vec_each(consumer, &report->consumers) {
		vec_each(rail, &consumer->rails) {
			for (enum operation op = 0; op < OP_RECV; op++) {
				const histogram *latency_ns = &rail->ops[op].latency_ns;

				if (!latency_ns->count)
					continue;
				begin_consumer(csv, report, &consumer->identity, rail);
				csv_text(csv, operation_name(op));
				csv_figure(csv, figure_of(histogram_count(latency_ns)));
				csv_figure(csv, histogram_percentile(latency_ns, 0.5));
				csv_figure(csv, histogram_percentile(latency_ns, 0.9));
				csv_figure(csv, histogram_percentile(latency_ns, 0.99));
				csv_figure(csv, histogram_max(latency_ns));
				csv_real(csv, rail_polled_fraction(rail));
				csv_end_row(csv);
			}
		}
	}
}

void csv_ledger(struct csv *csv, const struct report *report)
{
	csv_titles(csv, OF_PORT "direction,wire_bytes,exact_bytes,estimated_bytes,header_bytes,"
	                        "unattributed_bytes");
	vec_each(row, &report->ports) {
		for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
			const struct ledger *ledger = &row->ledger[way];

			begin_row(csv, report, row->port->adapter.name, row->port->number);
			csv_text(csv, direction_name(way));
			csv_figure(csv, ledger->wire_bytes);
			csv_figure(csv, figure_of(ledger->books.exact_bytes));
			csv_figure(csv, figure_of(ledger->books.estimated_bytes));
			csv_figure(csv, figure_of(ledger->books.header_bytes));
			csv_real(csv, ledger->wire_bytes.known ? (double)ledger->unattributed_bytes
			                                       : NAN);
			csv_end_row(csv);
		}
	}
}
