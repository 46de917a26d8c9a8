// SPDX-License-Identifier: Apache-2.0
#include "view/csv/csv.h"
#include "view/job_view.h"

/* `rail` is NULL for the whole job, and `process` unless the row is one's. */
static void put_row(struct csv *csv, const struct job_summary *job, const struct identity *process,
                    const struct rail *rail)
{
	static const struct job_port none;
	const struct job_port *port =
		rail && !process ? &job->ports.items[rail->port_serial] : &none;

	csv_text(csv, job->hostname);
	csv_text(csv, job_name_of(&job->first));
	csv_text(csv, job->first.user);
	csv_time(csv, job->start_ns);
	csv_time(csv, job->end_ns);
	csv_time(csv, job->since_ns);
	csv_text(csv, process ? "rank" : rail ? "rail" : "job");
	csv_figure(csv, process ? process->rank : FIGURE_UNKNOWN);
	csv_nonzero(csv, process ? process->process.pid : 0);
	csv_text(csv, process ? process->name : NULL);
	csv_text(csv, rail ? rail->device : NULL);
	csv_nonzero(csv, rail ? rail->port : 0);
	csv_payload(csv, rail ? rail : job->whole.rails.items, rail ? 1 : job->whole.rails.count);
	csv_figure(csv, rail ? port->peak[TX] : job->peak[TX]);
	csv_figure(csv, rail ? port->peak[RX] : job->peak[RX]);
	csv_figure(csv, port->errors);
	csv_figure(csv, port->retransmits);
	csv_end_row(csv);
}

void job_print_csv(const struct job_summary *job, FILE *out)
{
	struct csv csv = { .out = out };

	csv_titles(&csv, "hostname,job,user,start,end,counted_since,scope,rank,pid,name,device,"
	                 "port," CSV_PAYLOAD
	                 ",tx_peak_bytes_per_second,rx_peak_bytes_per_second,errors,retransmits");
	put_row(&csv, job, NULL, NULL);
	vec_each(rail, &job->whole.rails)
		put_row(&csv, job, NULL, rail);
	vec_each(process, &job->processes) {
		vec_each(rail, &process->rails)
			put_row(&csv, job, &process->identity, rail);
	}
}
