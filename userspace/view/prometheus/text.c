// SPDX-License-Identifier: Apache-2.0
#include "view/prometheus/text.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "base/text.h"
#include "bucket.h"

/* Powers of two of nanoseconds are edges of the probes' buckets, so none has to be split. */
enum {
	FIRST_EDGE_BITS = 10, /* 1 us */
	LAST_EDGE_BITS = 34,  /* 17 s */
	NUMBER_SIZE = 32,
};

void labels_add(struct labels *labels, const char *name, const char *value)
{
	char valid[LABEL_SIZE];
	char escaped[2 * LABEL_SIZE];
	char *end = escaped;

	if (!value || !value[0])
		return;
	metrics_label_text(valid, value);
	for (const char *c = valid; *c; c++) {
		if (*c == '\\' || *c == '"' || *c == '\n')
			*end++ = '\\';
		*end++ = (char)(*c == '\n' ? 'n' : *c);
	}
	*end = '\0';
	TEXT_APPEND(labels->text, "%s%s=\"%s\"", labels->text[0] ? "," : "", name, escaped);
}

void labels_add_number(struct labels *labels, const char *name, uint32_t number)
{
	char text[NUMBER_SIZE];

	TEXT_FORMAT(text, "%" PRIu32, number);
	labels_add(labels, name, number ? text : NULL);
}

struct labels labels_of_port(const struct port_labels *port)
{
	struct labels labels = labels_with(NULL, "device", port->device);

	labels_add_number(&labels, "port", port->port);
	labels_add(&labels, "device_pod", port->pod);
	return labels;
}

struct labels labels_with(const struct labels *labels, const char *name, const char *value)
{
	struct labels more;

	TEXT_COPY(more.text, labels ? labels->text : "");
	labels_add(&more, name, value);
	return more;
}

static void begin(struct family *family)
{
	if (!family->begun)
		fprintf(family->out, "# HELP ibtrace_%s %s\n# TYPE ibtrace_%s %s\n", family->name,
		        family->help, family->name, family->type);
	family->begun = true;
}

void family_end(struct family *family, const struct metrics *metrics)
{
	if (metrics->lists_all)
		begin(family);
}

static void put_sample(struct family *family, const struct labels *labels, const char *value)
{
	begin(family);
	if (labels)
		fprintf(family->out, "ibtrace_%s%s{%s} %s\n", family->name, family->suffix,
		        labels->text, value);
	else
		fprintf(family->out, "ibtrace_%s%s %s\n", family->name, family->suffix, value);
}

void family_put(struct family *family, const struct labels *labels, uint64_t value)
{
	char text[NUMBER_SIZE];

	TEXT_FORMAT(text, "%" PRIu64, value);
	put_sample(family, labels, text);
}

void family_put_signed(struct family *family, const struct labels *labels, int64_t value)
{
	char text[NUMBER_SIZE];

	TEXT_FORMAT(text, "%" PRId64, value);
	put_sample(family, labels, text);
}

/* From integers: exact, and with a point whatever the locale. */
static const char *seconds_text(char text[static NUMBER_SIZE], uint64_t ns)
{
	text_format(text, NUMBER_SIZE, "%" PRIu64 ".%09" PRIu64, ns / NS_PER_SECOND,
	            ns % NS_PER_SECOND);
	return text;
}

void family_put_seconds(struct family *family, const struct labels *labels, uint64_t ns)
{
	char text[NUMBER_SIZE];

	put_sample(family, labels, seconds_text(text, ns));
}

void family_put_figure(struct family *family, const struct labels *labels, struct figure value)
{
	if (value.known)
		family_put(family, labels, value.value);
}

void family_put_latencies(struct family *family, const struct labels *labels,
                          const histogram *latency_ns)
{
	const uint64_t count = histogram_count(latency_ns);
	const struct labels unbounded = labels_with(labels, "le", "+Inf");
	uint64_t below = 0;
	size_t next = 0;

	family->suffix = "_bucket";
	for (unsigned int bits = FIRST_EDGE_BITS; bits <= LAST_EDGE_BITS; bits++) {
		const uint64_t edge = UINT64_C(1) << bits;
		char text[NUMBER_SIZE];
		const struct labels bounded = labels_with(labels, "le", seconds_text(text, edge));

		while (next < latency_ns->count &&
		       bucket_floor(latency_ns->items[next].index) < edge)
			below += latency_ns->items[next++].count;
		family_put(family, &bounded, below);
	}
	family_put(family, &unbounded, count);
	family->suffix = "_sum";
	family_put_seconds(family, labels, histogram_sum(latency_ns));
	family->suffix = "_count";
	family_put(family, labels, count);
}
