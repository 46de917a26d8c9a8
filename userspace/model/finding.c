// SPDX-License-Identifier: Apache-2.0
#include "model/finding.h"

#include "base/numbers.h"
#include "base/text.h"

#define FAMILY(title, text)
#define FINDING(id, scope, rule, next) { id, scope },

const struct finding_kind finding_kinds[] = {
#include "model/finding_table.h"
	{ 0 },
};

const char *severity_name(enum severity severity)
{
	static const char *const names[] = { "info", "warning", "critical" };

	return names[severity];
}

bool finding_id_exists(const char *id)
{
	for (const struct finding_kind *kind = finding_kinds; kind->id; kind++) {
		if (text_equal(kind->id, id))
			return true;
	}
	return false;
}

struct finding *finding_add(finding_list *findings, const char *id, enum severity severity,
                            const struct port *port)
{
	struct finding *finding = vec_push(findings);

	finding->id = id;
	finding->severity = severity;
	if (port) {
		TEXT_COPY(finding->device, port->adapter.name);
		finding->port = port->number;
	}
	return finding;
}

int finding_order(const struct finding *a, const struct finding *b)
{
	int order =
		compare_u64(b->severity, a->severity) ?: compare_u64(a->is_folded, b->is_folded);

	if (!order)
		order = port_order(a->device, a->port, b->device, b->port);
	if (!order)
		order = strcmp(a->id, b->id);
	if (!order)
		order = compare_u64(a->pid, b->pid);
	return order ? order : strcmp(a->message, b->message);
}

bool finding_is_ignored(const struct finding_options *options, const char *id)
{
	return vec_find(ignored, &options->ignored, text_equal(*ignored, id));
}

struct rate_text finding_rate(const struct finding_options *options, double bytes_per_second)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T" };
	double value = options->bits ? 8 * bytes_per_second : bytes_per_second;
	struct rate_text rate;
	size_t step = 0;

	for (; value >= 999.5 && step + 1 < ARRAY_SIZE(prefixes); step++)
		value /= 1000;
	TEXT_FORMAT(rate.text, "%.*f %s%s/s", step && value < 99.95 ? 1 : 0, value, prefixes[step],
	            options->bits ? "b" : "B");
	return rate;
}
