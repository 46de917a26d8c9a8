// SPDX-License-Identifier: Apache-2.0
#include "diagnose/watch.h"

#include "base/text.h"
#include "diagnose/host/host.h"
#include "diagnose/review.h"

struct watch *watch_new(const struct finding_options *options)
{
	struct watch *watch = must_calloc(1, sizeof(*watch));

	watch->options = options;
	return watch;
}

void watch_feed(struct watch *watch, struct snapshot *snapshot)
{
	const history *moments = &watch->moments;
	const uint64_t now = snapshot->monotonic_ns;
	const uint64_t before = moments->count ? moments->items[moments->count - 1].ns : now;

	if (!moments->count)
		watch->first_ns = now;
	vec_keep(record, &watch->ports, snapshot_port(snapshot, record->serial));
	follow_links(watch, snapshot);
	follow_sync(watch, snapshot);
	follow_departures(watch, snapshot);
	follow_jobs(watch, snapshot, history_add(&watch->moments, snapshot),
	            excess_u64(now, before));
}

static void judge_presence(struct report *report)
{
	const struct snapshot *now = report->later;
	const char *reason = now->host && now->host->system.no_device[0]
	                             ? now->host->system.no_device
	                             : now->evidence[EVIDENCE_COUNTERS].reason;

	if (now->ports.count)
		return;

	struct finding *finding =
		finding_add(&report->findings, "no-device", SEVERITY_WARNING, NULL);

	TEXT_COPY(finding->message, reason[0] ? reason : "this node has no RDMA device");
	TEXT_COPY(finding->hint, "look for an adapter with `lspci`, and for its driver (mlx5_ib, "
	                         "for example) with `lsmod` and in `dmesg`; a container must be "
	                         "given the device");
}

static int worst_first(const void *left, const void *right)
{
	return finding_order(left, right);
}

void watch_judge(struct watch *watch, struct report *report)
{
	host_findings(report, watch->options);
	judge_presence(report);
	judge_links(watch, report);
	judge_speeds(watch->options, report);
	judge_traffic(watch, report);
	judge_errors(watch, report);
	judge_jobs(watch, report);
	judge_sync(watch, report);
	vec_keep(finding, &report->findings, !finding_is_ignored(watch->options, finding->id));
	vec_sort(&report->findings, worst_first);
	history_forget(&watch->moments, excess_u64(report->later->monotonic_ns, MEMORY_NS));
}

void watch_free(struct watch *watch)
{
	history_free(&watch->moments);
	vec_free(&watch->ports);
	vec_free(&watch->processes);
	snapshot_release(watch->anchors[0]);
	snapshot_release(watch->anchors[1]);
	consumer_list_free(&watch->departed);
	free(watch);
}
