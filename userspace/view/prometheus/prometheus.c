// SPDX-License-Identifier: Apache-2.0
#include "view/prometheus/prometheus.h"

#include "view/prometheus/text.h"

static void print_sampler(const struct metrics *metrics, FILE *out)
{
	const struct labels version = labels_with(NULL, "version", IBTRACE_VERSION);

	family_put(&GAUGE(out, "build_info", "The version of ibtrace."), &version, 1);
	family_put(&COUNTER(out, "updates_total", "Intervals that the sampler has completed."),
	           NULL, metrics->step_count);
	family_put_seconds(&GAUGE(out, "last_update_timestamp_seconds",
	                          "When the latest interval ended, in Unix time."),
	                   NULL, metrics->latest->wall_ns);
	family_put(&GAUGE(out, "label_sets", "Consumer and rail pairs with series of their own."),
	           NULL, metrics->label_set_count);
	family_put(&GAUGE(out, "label_sets_limit", "Pairs beyond this many share the overflow."),
	           NULL, metrics->max_label_sets);
}

static void print_evidence(const struct metrics *metrics, FILE *out)
{
	struct family family =
		GAUGE(out, "evidence_state", "1 for the state that each kind of evidence is in.");

	for (enum evidence_kind kind = 0; kind < EVIDENCE_COUNT; kind++) {
		const struct labels named = labels_with(NULL, "evidence", evidence_kind_name(kind));

		for (enum evidence_state state = EVIDENCE_OFF; state <= EVIDENCE_ON; state++) {
			const struct labels labels =
				labels_with(&named, "state", evidence_state_name(state));

			family_put(&family, &labels,
			           metrics->latest->evidence[kind].state == state);
		}
	}
}

static void print_findings(const struct metrics *metrics, FILE *out)
{
	struct family family = GAUGE(out, "finding", "1 for each finding of the last minute.");

	vec_each(finding, &metrics->findings) {
		struct labels labels = labels_of_port(&finding->labels);

		labels_add(&labels, "id", finding->id);
		labels_add(&labels, "severity", severity_name(finding->severity));
		family_put(&family, &labels, 1);
	}
	family_end(&family, metrics);
}

static void print_losses(const struct metrics *metrics, FILE *out)
{
	struct family family = COUNTER(out, "lost_total", "What could not be counted, by cause.");

	for (enum loss_cause cause = 0; cause < LOSS_COUNT; cause++) {
		const struct labels labels = labels_with(NULL, "cause", loss_name(cause));

		family_put_figure(&family, &labels, metrics->lost[cause]);
	}
	family_end(&family, metrics);
}

void prometheus_print(const struct metrics *metrics, FILE *out)
{
	print_sampler(metrics, out);
	print_evidence(metrics, out);
	prometheus_print_ports(metrics, out);
	prometheus_print_consumers(metrics, out);
	print_findings(metrics, out);
	print_losses(metrics, out);
}
