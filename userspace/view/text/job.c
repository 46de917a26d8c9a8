// SPDX-License-Identifier: Apache-2.0
#include "base/numbers.h"
#include "view/job_view.h"
#include "view/text/doctor.h"
#include "view/text/labels.h"
#include "view/text/table.h"

static const enum direction shown_ways[] = { TX, RX };

static void add_heading(const struct job_summary *job, struct page *page)
{
	struct line *line = page_add(page, TONE_STRONG, "Job %s", job_name_of(&job->first));

	if (job->first.user[0])
		line_add(line, TONE_PLAIN, " of %s", job->first.user);
	else if (job->first.uid.known)
		line_add(line, TONE_PLAIN, " of uid %s", format_number_figure(job->first.uid).text);
	line_add(line, TONE_PLAIN, " on %s", job->hostname);
	line = page_add(page, TONE_PLAIN, "from %s", format_timestamp(job->start_ns).text);
	if (job->end_ns)
		line_add(line, TONE_PLAIN, " to %s (%s)", format_timestamp(job->end_ns).text,
		         format_duration(excess_u64(job->end_ns, job->start_ns)).text);
	else
		line_add(line, TONE_PLAIN, ", still running at %s",
		         format_timestamp(job->until_ns).text);
	page_wrap(page, 2);
	if (job->since_ns) {
		page_add(page, TONE_WARNING, "Not all that it moved before %s is counted.",
		         format_timestamp(job->since_ns).text);
		page_wrap(page, 2);
	}
}

static void add_payload_columns(struct table *table)
{
	for (size_t i = 0; i < ARRAY_SIZE(shown_ways); i++) {
		table_column(table, direction_label(shown_ways[i]), ALIGN_RIGHT);
		table_column(table, "BOUNDS", ALIGN_LEFT);
	}
}

static void add_payload(struct table *table, const struct rail *rails, size_t count)
{
	for (size_t i = 0; i < ARRAY_SIZE(shown_ways); i++) {
		const struct payload payload = payload_of(rails, count, shown_ways[i]);

		table_cell(table, direction_tone(shown_ways[i]), "%s",
		           payload.bytes.known
		                   ? scale_flow(&(struct scale){ 0 }, &payload.flow).text
		                   : "?");
		if (!payload.most.known)
			table_cell(table, TONE_DIM, UNKNOWN_TEXT);
		else if (payload.bytes.known && payload.least.value == payload.most.value)
			table_cell(table, TONE_DIM, "exact");
		else
			table_cell(table, TONE_DIM, "%s-%s",
			           format_short((double)payload.least.value).text,
			           format_short((double)payload.most.value).text);
	}
}

static void add_peaks(struct table *table, const struct figure peak[DIRECTION_COUNT])
{
	for (size_t i = 0; i < ARRAY_SIZE(shown_ways); i++)
		table_cell(table, TONE_PLAIN, "%s",
		           format_rate_figure(peak[shown_ways[i]], table->style->bits).text);
}

static void add_rails(const struct job_summary *job, struct page *page)
{
	struct table table = { .style = page->style };

	table_column(&table, "RAIL", ALIGN_LEFT);
	add_payload_columns(&table);
	table_column(&table, "PEAK TX", ALIGN_RIGHT);
	table_column(&table, "PEAK RX", ALIGN_RIGHT);
	table_column(&table, "ERRORS", ALIGN_RIGHT);
	table_column(&table, "RETRANSMITS", ALIGN_RIGHT);
	vec_each(rail, &job->whole.rails) {
		const struct job_port *port = &job->ports.items[rail->port_serial];

		table_cell(&table, TONE_STRONG, "%s", format_port(port->device, port->number).text);
		add_payload(&table, rail, 1);
		add_peaks(&table, port->peak);
		table_cell(&table, port->errors.value ? TONE_BAD : TONE_DIM, "%s",
		           format_count_figure(port->errors).text);
		table_cell(&table, TONE_DIM, "%s", format_count_figure(port->retransmits).text);
	}
	table_cell(&table, TONE_HEADING, "total");
	add_payload(&table, job->whole.rails.items, job->whole.rails.count);
	add_peaks(&table, job->peak);
	table_render(&table, page);
}

static void add_ranks(const struct job_summary *job, struct page *page)
{
	struct table table = { .style = page->style };

	table_column(&table, "PROCESS", ALIGN_LEFT);
	table_column(&table, "RANK", ALIGN_RIGHT);
	add_payload_columns(&table);
	table_column(&table, "RAILS", ALIGN_LEFT);
	vec_each(process, &job->processes) {
		table_cell(&table, TONE_STRONG, "%s",
		           process->identity.process.pid ? consumer_label(process).text
		                                         : "not told apart");
		table_cell(&table, TONE_PLAIN, "%s",
		           format_number_figure(process->identity.rank).text);
		add_payload(&table, process->rails.items, process->rails.count);
		table_cell(&table, TONE_DIM, "%s",
		           process->rails.count == 1 ? process->rails.items->device
		                                     : label_of("%zu", process->rails.count).text);
	}
	table_render(&table, page);
}

void job_print_text(const struct job_summary *job, const struct style *style, FILE *out)
{
	struct page page = { .style = style };

	add_heading(job, &page);
	page_gap(&page);
	add_rails(job, &page);
	page_gap(&page);
	add_ranks(job, &page);
	if (!job->findings.count) {
		page_gap(&page);
		page_add(&page, TONE_GOOD, "No incident.");
	}
	page_print(&page, out);
	doctor_print_list(&job->findings, job->start_ns, style, out);
}
