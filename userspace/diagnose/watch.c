// SPDX-License-Identifier: Apache-2.0
#include "diagnose/watch.h"

#include "base/text.h"
#include "diagnose/host/host.h"
#include "diagnose/review.h"

struct watch *watch_new(const struct report_options *options)
{
	struct watch *watch = must_calloc(1, sizeof(*watch));

	watch->options = &options->findings;
	watch->filter = &options->ports;
	return watch;
}

void watch_feed(struct watch *watch, struct snapshot *snapshot)
{
	if (!watch->latest)
		watch->first_ns = snapshot->monotonic_ns;
	follow_presence(watch, snapshot);
	vec_keep(record, &watch->ports, snapshot_port(snapshot, record->serial));
	follow_links(watch, snapshot);
	follow_sync(watch, snapshot);
	follow_departures(watch, snapshot);
	follow_jobs(watch, snapshot);
	follow_deaths(watch, snapshot);
	history_add(&watch->moments, snapshot);
	snapshot_release(watch->latest);
	watch->latest = snapshot_retain(snapshot);
}

/* What has gone from the snapshots is told for a minute more, so that a scrape can see it. */
static void recall(struct watch *watch, struct report *report)
{
	vec_keep(memory, &watch->memories,
	         !memory->finding.has_ended ||
	                 memory->finding.seen_ns + REMEMBERED_NS > report->later->monotonic_ns);
	vec_each(memory, &watch->memories) {
		if (port_filter_takes(watch->filter, memory->finding.device, memory->finding.port))
			*vec_push(&report->findings) = memory->finding;
	}
}

static void judge_ports(struct watch *watch, struct report *report)
{
	recall(watch, report);
	judge_presence(watch, report);
	judge_links(watch, report);
	judge_speeds(watch->options, report);
	judge_traffic(watch, report);
	judge_errors(watch, report);
	judge_jobs(watch, report);
	judge_sync(watch, report);
	if (watch->is_reviewing)
		incidents_follow(&watch->incidents, report);
}

void watch_review(struct watch *watch, struct report *part)
{
	const struct snapshot *now = part->later;

	/* The host changes seldom, and a day's recording has many seconds. */
	if (now->host != watch->host.facts || now->monotonic_ns >= watch->host.next_ns) {
		host_findings(part, watch->options);
		host_facts_release(watch->host.facts);
		vec_free(&watch->host.findings);
		vec_copy(&watch->host.findings, &part->findings);
		watch->host.facts = host_facts_retain(now->host);
		watch->host.next_ns = now->monotonic_ns + HORIZON_NS;
	} else {
		vec_copy(&part->findings, &watch->host.findings);
	}
	watch->is_reviewing = watch->has_reviews = true;
	judge_ports(watch, part);
}

DEFINE_ORDER(worst_first, struct finding, finding_order(a, b))
DEFINE_ORDER(worst_and_oldest_first, struct finding,
             compare_u64(b->severity, a->severity) ?: compare_u64(a->is_folded, b->is_folded) ?: compare_u64(a->since_ns, b->since_ns) ?: finding_order(a, b))

/* A link that fell once and came back is one incident, and the fall tells it best. */
static void fold_single_drops(finding_list *findings)
{
	vec_each(drop, findings)
		drop->is_folded |=
			text_equal(drop->id, "link-flapping") && drop->until_ns &&
			vec_find(fall, findings,
		                 text_equal(fall->id, "link-down") &&
		                         text_equal(fall->device, drop->device) &&
		                         fall->port == drop->port &&
		                         fall->since_ns <= drop->since_ns &&
		                         drop->until_ns <= fall->until_ns + 2 * NS_PER_SECOND);
}

void watch_judge(struct watch *watch, struct report *report)
{
	finding_list *findings = &report->findings;

	watch->is_reviewing = !watch->has_reviews;
	watch->has_reviews = false;
	host_findings(report, watch->options);
	judge_ports(watch, report);
	incidents_tell(&watch->incidents, report);
	vec_keep(finding, findings, !finding_is_ignored(watch->options, finding->id));
	fold_single_drops(findings);
	vec_sort(findings, vec_find(finding, findings, finding->until_ns) ? worst_and_oldest_first
	                                                                  : worst_first);
	history_forget(&watch->moments, excess_u64(report->later->monotonic_ns, MEMORY_NS));
}

void watch_forget_ended(struct watch *watch)
{
	watch->incidents.floor_ns = watch->latest->monotonic_ns;
}

void watch_free(struct watch *watch)
{
	history_free(&watch->moments);
	vec_free(&watch->ports);
	vec_free(&watch->processes);
	vec_free(&watch->memories);
	vec_free(&watch->incidents.all);
	vec_free(&watch->host.findings);
	host_facts_release(watch->host.facts);
	snapshot_release(watch->latest);
	snapshot_release(watch->anchors[0]);
	snapshot_release(watch->anchors[1]);
	consumer_list_free(&watch->departed);
	free(watch);
}
