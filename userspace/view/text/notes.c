// SPDX-License-Identifier: Apache-2.0
#include "view/text/notes.h"

#include <math.h>

#include "base/numbers.h"
#include "base/text.h"
#include "model/bond.h"
#include "model/format.h"

enum tone severity_tone(enum severity severity)
{
	static const enum tone tones[] = { TONE_DIM, TONE_WARNING, TONE_BAD };

	return tones[severity];
}

struct note note_finding(const struct finding *finding)
{
	struct note note = { "" };

	if (finding->device[0])
		TEXT_FORMAT(note.text, "%s: ", format_port(finding->device, finding->port).text);
	TEXT_APPEND(note.text, "%s", finding->message);
	if (finding->until_ns)
		TEXT_APPEND(note.text, " (until %s)", format_clock(finding->until_ns, false).text);
	return note;
}

struct note note_bond(const struct report *report, const struct port_report *row, bool bits)
{
	const struct host_facts *facts = report->later->host;
	struct note note = { "" };

	for (size_t i = 0; facts && i < facts->members.count; i++) {
		const struct bond_member *member = &facts->members.items[i];

		if (member->port_serial != row->port->serial)
			continue;

		const struct member_change change = member_change(report, row, member);

		TEXT_APPEND(note.text, "%s%s", note.text[0] ? "; " : "", member->name);
		if (member->is_active)
			TEXT_APPEND(note.text, " %s sent, %s received",
			            format_rate_figure(change.bytes_per_second[TX], bits).text,
			            format_rate_figure(change.bytes_per_second[RX], bits).text);
		else
			TEXT_APPEND(note.text, member->is_up ? " stands by" : " is down");
	}
	return note;
}

struct note note_losses(const struct figure lost[LOSS_COUNT])
{
	struct note note = { "" };

	for (enum loss_cause cause = 0; cause < LOSS_COUNT; cause++) {
		if (lost[cause].known && lost[cause].value)
			TEXT_APPEND(note.text, "%s %s %s", note.text[0] ? ";" : "lost:",
			            format_exact(lost[cause].value).text, loss_meaning(cause));
	}
	return note;
}

struct note note_evidence(const struct snapshot *snapshot, enum evidence_kind kind, bool with_user)
{
	const struct evidence *evidence = &snapshot->evidence[kind];
	const enum evidence_kind end = with_user ? EVIDENCE_COUNT : EVIDENCE_USER;
	struct note note = { "" };

	if (kind >= end || evidence->state == EVIDENCE_ON || evidence->is_moot ||
	    !evidence->reason[0])
		return note;
	for (enum evidence_kind other = 0; other < end; other++) {
		if (snapshot->evidence[other].state != evidence->state ||
		    !text_equal(snapshot->evidence[other].reason, evidence->reason))
			continue;
		if (other < kind)
			return note;
		TEXT_APPEND(note.text, "%s%s", note.text[0] ? ", " : "",
		            evidence_kinds[other].title);
	}
	TEXT_APPEND(note.text, " %s: %s", evidence_state_name(evidence->state), evidence->reason);
	return note;
}

struct line *note_add_finding(const struct finding *finding, struct page *page)
{
	struct line *line = page_add(page, severity_tone(finding->severity),
	                             "%s %s: ", severity_name(finding->severity), finding->id);

	line_add(line, TONE_PLAIN, "%s", note_finding(finding).text);
	return line;
}

static bool is_same_info(const struct finding *a, const struct finding *b)
{
	return a->severity == SEVERITY_INFO && b->severity == SEVERITY_INFO &&
	       text_equal(a->id, b->id);
}

/* Mere information often holds for every port, so each kind of it gets one line. */
static void render_finding(const finding_list *findings, const struct finding *finding,
                           struct page *page)
{
	size_t others = 0;

	if (finding->is_folded)
		return;
	vec_each(other, findings) {
		if (other < finding && is_same_info(other, finding))
			return;
		others += other > finding && is_same_info(other, finding);
	}

	struct line *line = note_add_finding(finding, page);

	if (others)
		line_add(line, TONE_DIM, " (and %zu more; `ibtrace doctor` lists them)", others);
	page_wrap(page, 2);
}

void notes_render(const struct report *report, struct page *page)
{
	const struct note losses = note_losses(report->lost);

	if (report->findings.count || losses.text[0])
		page_gap(page);
	vec_each(finding, &report->findings)
		render_finding(&report->findings, finding, page);
	if (losses.text[0]) {
		page_add(page, TONE_WARNING, "%s", losses.text);
		page_wrap(page, 2);
	}
}

void notes_heading(const struct report *report, struct page *page)
{
	const uint64_t ns = (uint64_t)llround(report->seconds * (double)NS_PER_SECOND);

	line_add(page_add(page, TONE_STRONG, "%s", report->later->hostname), TONE_DIM,
	         "  %s  over %s", format_clock(report->later->wall_ns, false).text,
	         format_duration(ns).text);
}
