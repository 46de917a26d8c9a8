// SPDX-License-Identifier: Apache-2.0
#include "view/text/doctor.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "base/text.h"
#include "model/format.h"
#include "view/text/host.h"
#include "view/text/notes.h"

enum {
	INDENT = 2,
	LABEL_WIDTH = 18
};

/* Leaves out what is unknown. */
static void add_field(struct page *page, int indent, const char *label, enum tone tone,
                      const char *value)
{
	if (!value || !value[0])
		return;

	struct line *line = page_add(page, TONE_PLAIN, "%*s%s:", indent, "", label);

	line_pad(line, (size_t)indent + LABEL_WIDTH);
	line_add(line, tone, " %s", value);
	page_wrap(page, (size_t)indent + LABEL_WIDTH + 1);
}

static void add_number(struct page *page, const char *label, struct figure number)
{
	if (number.known)
		add_field(page, 2 * INDENT, label, TONE_PLAIN, format_number_figure(number).text);
}

static void print_adapter(const struct report *report, const struct port *port,
                          const struct style *style, FILE *out)
{
	const struct adapter *adapter = &port->adapter;
	struct page page = { .style = style };

	page_add(&page, TONE_HEADING, "%s", adapter->name);
	add_field(&page, INDENT, "Type", TONE_PLAIN,
	          adapter->hca_type[0] ? adapter->hca_type : adapter->node_type);
	add_field(&page, INDENT, "Board", TONE_PLAIN, adapter->board_id);
	add_field(&page, INDENT, "Driver", TONE_PLAIN, adapter->driver);
	add_field(&page, INDENT, "Firmware", TONE_PLAIN, adapter->firmware);
	add_field(&page, INDENT, "Node GUID", TONE_PLAIN, adapter->node_guid);
	add_field(&page, INDENT, "Function of", TONE_PLAIN, adapter->physical_function);
	add_field(&page, INDENT, "Pod", TONE_PLAIN, adapter->pod);
	page_print(&page, out);
	host_text_adapter(&(struct host_text){ out, INDENT, LABEL_WIDTH, style->ascii }, report,
	                  port);
}

static struct label rate_label(const struct link *link)
{
	struct label rate = label_of("%s", link->rate);

	if (link->rate[0] && link->lanes.known && link->speed[0])
		TEXT_APPEND(rate.text, " (%" PRIu64 "X %s)", link->lanes.value, link->speed);
	return rate;
}

static void add_traffic(struct page *page, const struct port_report *row)
{
	const struct figure sent = row->ledger[TX].bytes_per_second;
	const struct figure received = row->ledger[RX].bytes_per_second;
	const bool bits = page->style->bits;

	if (sent.known || received.known)
		add_field(page, 2 * INDENT, "Traffic", TONE_PLAIN,
		          label_of("%s sent, %s received", format_rate_figure(sent, bits).text,
		                   format_rate_figure(received, bits).text)
		                  .text);
	if (row->port->stale)
		add_field(page, 2 * INDENT, "Stale", TONE_WARNING,
		          "a read is stuck, so these are older values");
	add_field(page, 2 * INDENT, "Counters", TONE_DIM, row->port->counter_note);
}

static void print_port(const struct report *report, const struct port_report *row,
                       const struct style *style, FILE *out)
{
	const struct link *link = &row->port->link;
	struct page page = { .style = style };

	page_add(&page, TONE_STRONG, "%*sPort %u", INDENT, "", row->port->number);
	add_field(&page, 2 * INDENT, "State", link->state == PORT_ACTIVE ? TONE_GOOD : TONE_WARNING,
	          port_state_name(link->state));
	add_field(&page, 2 * INDENT, "Physical state", TONE_PLAIN, link->phys_state);
	add_field(&page, 2 * INDENT, "Rate", TONE_PLAIN, rate_label(link).text);
	add_field(&page, 2 * INDENT, "Link layer", TONE_PLAIN, link_layer_name(link->layer));
	add_number(&page, "MTU", link->mtu);
	if (link->layer != LINK_ETHERNET) {
		add_number(&page, "Base LID", link->lid);
		add_number(&page, "SM LID", link->sm_lid);
	}
	add_field(&page, 2 * INDENT, "Port GUID", TONE_PLAIN, link->port_guid);
	add_traffic(&page, row);
	add_field(&page, 2 * INDENT, "Bond members", TONE_PLAIN,
	          note_bond(report, row, style->bits).text);
	page_print(&page, out);
	host_text_port(&(struct host_text){ out, 2 * INDENT, LABEL_WIDTH, style->ascii }, report,
	               row->port);
}

static void print_blind_spots(const struct report *report, const struct style *style, FILE *out)
{
	const struct evidence *psn = &report->later->evidence[EVIDENCE_PSN];
	struct page page = { .style = style };

	if (psn->state == EVIDENCE_OFF && report->ports.count) {
		page_line(&page);
		page_add(&page, TONE_DIM, "QPs were not looked at: %s", psn->reason);
		page_wrap(&page, INDENT);
	}
	page_print(&page, out);
	host_text_unchecked(&(struct host_text){ out, INDENT, LABEL_WIDTH, style->ascii }, report);
}

void doctor_print_ports(const struct report *report, const struct style *style, FILE *out)
{
	const char *device = "";

	print_blind_spots(report, style, out);
	vec_each(row, &report->ports) {
		if (!text_equal(device, row->port->adapter.name)) {
			fputc('\n', out);
			print_adapter(report, row->port, style, out);
		}
		device = row->port->adapter.name;
		print_port(report, row, style, out);
	}
}

static void add_times(struct line *heading, const struct finding *finding, uint64_t start_ns)
{
	if (finding->until_ns)
		line_add(heading, TONE_PLAIN, ", from %s to %s",
		         format_clock(finding->since_ns, false).text,
		         format_clock(finding->until_ns, false).text);
	else if (finding->since_ns &&
	         finding->since_ns / NS_PER_SECOND != start_ns / NS_PER_SECOND && start_ns)
		line_add(heading, TONE_PLAIN, ", since %s",
		         format_clock(finding->since_ns, false).text);
}

void doctor_print_finding(const struct finding *finding, const char *hostname, uint64_t start_ns,
                          const struct style *style, FILE *out)
{
	struct page page = { .style = style };
	struct line *heading = page_add(&page, severity_tone(finding->severity), "%s",
	                                severity_name(finding->severity));

	line_add(heading, TONE_STRONG, " %s", finding->id);
	if (hostname || finding->device[0])
		line_add(heading, TONE_PLAIN, " on");
	if (hostname)
		line_add(heading, TONE_STRONG, " %s", hostname);
	if (finding->device[0])
		line_add(heading, TONE_STRONG, " %s",
		         format_port(finding->device, finding->port).text);
	add_times(heading, finding, start_ns);
	page_add(&page, TONE_PLAIN, "%*s%s", INDENT, "", finding->message);
	page_wrap(&page, INDENT);
	if (finding->hint[0]) {
		page_add(&page, TONE_DIM, "%*sNext: %s", INDENT, "", finding->hint);
		page_wrap(&page, INDENT + strlen("Next: "));
	}
	page_print(&page, out);
}

/* A folded warning still counts where its cause is only a remark, as it does in the exit status. */
static enum severity worst_unfolded(const struct report *report)
{
	const struct finding *worst = vec_find(finding, &report->findings, !finding->is_folded);

	return worst ? worst->severity : SEVERITY_INFO;
}

static void print_summary(const struct report *report, const struct style *style, FILE *out)
{
	size_t counts[SEVERITY_CRITICAL + 1] = { 0 };
	struct page page = { .style = style };

	vec_each(finding, &report->findings)
		counts[finding->severity] +=
			!finding->is_folded || finding->severity > worst_unfolded(report);

	struct line *line = page_add(
		&page, TONE_PLAIN, "%s, %zu port%s over %.1f s to %s: ", report->later->hostname,
		report->ports.count, report->ports.count == 1 ? "" : "s", report->seconds,
		format_clock(report->later->wall_ns, false).text);

	if (counts[SEVERITY_CRITICAL])
		line_add(line, TONE_BAD, "%zu critical, ", counts[SEVERITY_CRITICAL]);
	if (counts[SEVERITY_WARNING] || counts[SEVERITY_CRITICAL])
		line_add(line, TONE_WARNING, "%zu warning%s", counts[SEVERITY_WARNING],
		         counts[SEVERITY_WARNING] == 1 ? "" : "s");
	else if (report->ports.count)
		line_add(line, TONE_GOOD, "no fault found");
	else
		line_add(line, TONE_WARNING, "nothing was checked");
	if (counts[SEVERITY_INFO])
		line_add(line, TONE_PLAIN, ", %zu for information", counts[SEVERITY_INFO]);
	page_print(&page, out);
}

void doctor_print_list(const finding_list *findings, uint64_t start_ns, const struct style *style,
                       FILE *out)
{
	vec_each(finding, findings) {
		struct finding told = *finding;
		size_t others = 0;

		if (finding->is_folded)
			continue;
		/* Or the one that is named would be taken for the culprit. */
		vec_each(other, findings)
			others += other->is_folded && other->job[0] && other->pid != finding->pid &&
			          text_equal(other->id, finding->id) &&
			          text_equal(other->job, finding->job) &&
			          other->since_ns < (finding->until_ns ?: UINT64_MAX) &&
			          finding->since_ns < (other->until_ns ?: UINT64_MAX);
		if (others)
			TEXT_APPEND(told.message, "; the same goes for %zu more of its job",
			            others);
		fputc('\n', out);
		doctor_print_finding(&told, NULL, start_ns, style, out);
	}
}

DEFINE_ORDER(oldest_first, struct finding,
             compare_u64(a->since_ns, b->since_ns) ?: finding_order(a, b))

void doctor_print_findings(const struct report *report, const struct style *style, FILE *out)
{
	finding_list findings;

	print_summary(report, style, out);
	vec_copy(&findings, &report->findings);
	/* A history reads best in order. */
	if (vec_find(finding, &findings, finding->until_ns))
		vec_sort(&findings, oldest_first);
	doctor_print_list(&findings, report->earlier->wall_ns, style, out);
	vec_free(&findings);
}
