// SPDX-License-Identifier: Apache-2.0
#include "view/text/latency.h"

#include <math.h>

#include "base/numbers.h"
#include "bucket.h"
#include "view/derived.h"
#include "view/text/chart.h"
#include "view/text/labels.h"
#include "view/text/queues.h"
#include "view/text/table.h"

enum {
	OCTAVES = 65, /* 0, then one for each power of two */
	SHAPE_WIDTH = 16,
};

struct entry {
	const struct consumer *consumer;
	const struct rail *rail;
	enum operation operation; /* OP_COUNT: a rail on which nothing completed */
	const char *peer;         /* NULL: all of them */
	const histogram *latency_ns;
};

typedef VEC(struct entry) entry_list;

static bool completed_any(const struct rail *rail)
{
	for (size_t op = 0; op < OP_COUNT; op++) {
		if (rail->ops[op].latency_ns.count)
			return true;
	}
	return false;
}

static void list_rail(entry_list *entries, struct entry entry)
{
	*vec_push(entries) = entry;
	vec_each(peer, &entry.rail->peers) {
		if (peer->operation != entry.operation || !peer->latency_ns.count)
			continue;
		entry.peer = peer->peer[0] ? peer->peer : "unknown peer";
		entry.latency_ns = &peer->latency_ns;
		*vec_push(entries) = entry;
	}
}

/* A consumer's rails are adjacent for each operation, so that the slow one stands out. */
static entry_list list_entries(const struct report *report)
{
	static const histogram nothing;
	entry_list entries = { 0 };

	vec_each(consumer, &report->consumers) {
		for (enum operation op = 0; op < OP_COUNT; op++) {
			vec_each(rail, &consumer->rails) {
				if (rail->ops[op].latency_ns.count)
					list_rail(&entries,
					          (struct entry){ consumer, rail, op, NULL,
					                          &rail->ops[op].latency_ns });
			}
		}
		vec_each(rail, &consumer->rails) {
			if (!completed_any(rail) && rail->oldest_outstanding_ns.value &&
			    !rail->queues.watched_ns)
				list_rail(&entries, (struct entry){ consumer, rail, OP_COUNT, NULL,
				                                    &nothing });
		}
	}
	return entries;
}

static size_t octave_of(const struct histogram_bucket *bucket)
{
	const uint64_t floor = bucket_floor(bucket->index);

	return floor ? 64 - (size_t)__builtin_clzll(floor) : 0;
}

/* Every row's shape is on one logarithmic axis, from the fastest to the slowest of them all. */
struct axis {
	uint32_t first;
	uint32_t last;
};

static struct axis shared_axis(const entry_list *entries)
{
	struct axis axis = { UINT32_MAX, 0 };

	vec_each(entry, entries) {
		vec_each(bucket, entry->latency_ns) {
			axis.first = (uint32_t)min_u64(axis.first, bucket->index);
			axis.last = (uint32_t)max_u64(axis.last, bucket->index);
		}
	}
	return axis;
}

static void add_shape(struct line *cell, const histogram *values, const struct axis *axis)
{
	const size_t span = max_u64(excess_u64(axis->last + 1ULL, axis->first), SHAPE_WIDTH);
	double counts[SHAPE_WIDTH] = { 0 };
	double top = 1;

	vec_each(bucket, values) {
		double *count = &counts[(size_t)(bucket->index - axis->first) * SHAPE_WIDTH / span];

		*count += (double)bucket->count;
		top = fmax(top, *count);
	}
	chart_sparkline(cell, TONE_RX, counts, SHAPE_WIDTH, top);
}

static void add_columns(struct table *table)
{
	static const char *const figures[] = { "P50", "P90", "P99", "MAX" };
	struct column *column = table_column(table, "CONSUMER", ALIGN_LEFT);

	column->clippable = true;
	column->least = 12;
	table_column(table, "OP", ALIGN_LEFT);
	table_column(table, "RAIL", ALIGN_LEFT);
	table_column(table, "COUNT", ALIGN_RIGHT);
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		table_column(table, figures[i], ALIGN_RIGHT)->least = 7;
	table_column(table, "OLDEST", ALIGN_RIGHT)->least = 7;
	table_column(table, "SIZE", ALIGN_RIGHT)->expendable = 2;
	table_column(table, "COVERED", ALIGN_RIGHT)->expendable = 1;
	table_column(table, "FAST TO SLOW", ALIGN_LEFT)->expendable = 3;
}

static bool is_twice_as_slow(const histogram *values, const histogram *others)
{
	return others->count && histogram_percentile(values, 0.5).value / 2 >
	                                histogram_percentile(others, 0.5).value;
}

/* Against the same work on the consumer's other rails, and to the rail's other peers. */
static bool is_slow(const struct entry *entry)
{
	bool slow = false;

	if (!entry->latency_ns->count)
		return false;
	vec_each(rail, &entry->consumer->rails)
		slow |= is_twice_as_slow(entry->latency_ns,
		                         &rail->ops[entry->operation].latency_ns);
	vec_each(peer, &entry->rail->peers)
		slow |= entry->peer && peer->operation == entry->operation &&
		        is_twice_as_slow(entry->latency_ns, &peer->latency_ns);
	return slow;
}

static void add_rail_figures(struct table *table, const struct entry *entry)
{
	const struct figure oldest = entry->rail->oldest_outstanding_ns;
	struct figure size = FIGURE_UNKNOWN;

	if (entry->operation < OP_COUNT)
		size = histogram_percentile(&entry->rail->ops[entry->operation].sizes, 0.5);
	table_cell(table, oldest.value >= NS_PER_SECOND ? TONE_BAD : TONE_DIM, "%s",
	           label_oldest(oldest).text);
	table_cell(table, TONE_PLAIN, "%s", format_bytes_figure(size).text);
	table_cell(table, TONE_DIM, "%s", format_percent(rail_polled_fraction(entry->rail)).text);
}

static void add_entry(struct table *table, const struct report *report, const struct entry *entry)
{
	const histogram *values = entry->latency_ns;

	if (entry->peer)
		table_cell(table, TONE_DIM, " to %s", entry->peer);
	else
		table_cell(table, TONE_STRONG, "%s", consumer_label(entry->consumer).text);
	table_cell(table, TONE_PLAIN, "%s",
	           entry->operation < OP_COUNT ? operation_name(entry->operation) : UNKNOWN_TEXT);
	table_cell(table, TONE_PLAIN, "%s", rail_label(report, entry->rail).text);
	table_cell(table, TONE_PLAIN, "%s", format_count((double)histogram_count(values)).text);
	table_cell(table, is_slow(entry) ? TONE_WARNING : TONE_STRONG, "%s",
	           format_duration_figure(histogram_percentile(values, 0.5)).text);
	table_cell(table, TONE_PLAIN, "%s",
	           format_duration_figure(histogram_percentile(values, 0.9)).text);
	table_cell(table, TONE_PLAIN, "%s",
	           format_duration_figure(histogram_percentile(values, 0.99)).text);
	table_cell(table, TONE_PLAIN, "%s", format_duration_figure(histogram_max(values)).text);
	if (!entry->peer) {
		add_rail_figures(table, entry);
		return;
	}
	for (size_t skipped = 0; skipped < 3; skipped++)
		table_blank(table);
}

void latency_table(const struct report *report, struct page *page)
{
	const size_t width = page->style->width;
	struct table table = { .style = page->style, .gap = width && width < 110 ? 1 : 2 };
	entry_list entries = list_entries(report);
	const struct axis axis = shared_axis(&entries);

	if (!entries.count) {
		if (!queues_table(report, NULL, page))
			page_add(page, TONE_DIM, "No work request was timed in this window.");
		return;
	}
	add_columns(&table);
	vec_each(entry, &entries) {
		add_entry(&table, report, entry);
		add_shape(table_blank(&table), entry->latency_ns, &axis);
	}
	table_render_items(&table, page, 1);
	queues_table(report, NULL, page);
	vec_free(&entries);
}

/* A histogram by powers of two; by several at a time where the lines are too few. */
struct bins {
	uint64_t counts[OCTAVES];
	size_t count;
	size_t first_octave;
	size_t octaves_each;
	uint64_t most;
};

static struct bins bins_of(const histogram *values, size_t most_bins)
{
	struct bins bins = { 0 };

	if (!values->count)
		return bins;
	bins.first_octave = octave_of(&values->items[0]);

	const size_t span = octave_of(&values->items[values->count - 1]) - bins.first_octave + 1;

	bins.octaves_each = (span + most_bins - 1) / most_bins;
	vec_each(bucket, values) {
		const size_t bin = (octave_of(bucket) - bins.first_octave) / bins.octaves_each;

		bins.counts[bin] += bucket->count;
		bins.most = max_u64(bins.most, bins.counts[bin]);
		bins.count = bin + 1;
	}
	return bins;
}

static void add_bin(struct table *table, const struct bins *bins, size_t bin, bool sizes)
{
	const size_t octave = bins->first_octave + bin * bins->octaves_each;
	const uint64_t floor = octave && bin < bins->count ? UINT64_C(1) << (octave - 1) : 0;
	const size_t width = table->style->width;

	if (bin >= bins->count) {
		for (size_t skipped = 0; skipped < 3; skipped++)
			table_blank(table);
		return;
	}
	table_cell(table, TONE_DIM, "%s",
	           (sizes ? format_bytes((double)floor) : format_duration(floor)).text);
	table_cell(table, TONE_PLAIN, "%s", format_exact(bins->counts[bin]).text);
	chart_bar(table_blank(table), sizes ? TONE_TX : TONE_RX,
	          (double)bins->counts[bin] / (double)bins->most, width && width < 110 ? 14 : 28);
}

static void add_histograms(const struct report *report, const struct entry *entry, size_t height,
                           struct page *page)
{
	if (!entry->latency_ns->count)
		return;

	const size_t most_bins = height ? max_u64(excess_u64(height, 2), 1) : OCTAVES;
	const struct bins times = bins_of(entry->latency_ns, most_bins);
	const struct bins sizes =
		entry->peer ? (struct bins){ 0 }
			    : bins_of(&entry->rail->ops[entry->operation].sizes, most_bins);
	struct table table = { .style = page->style, .indent = 1 };

	line_add(page_add(page, TONE_STRONG, "%s", consumer_label(entry->consumer).text),
	         TONE_PLAIN, " %s on %s%s%s", operation_name(entry->operation),
	         rail_label(report, entry->rail).text, entry->peer ? " to " : "",
	         entry->peer ? entry->peer : "");
	for (size_t half = 0; half < (sizes.count ? 2U : 1U); half++) {
		table_column(&table, half ? "SIZE >=" : "TIME >=", ALIGN_RIGHT);
		table_column(&table, "COUNT", ALIGN_RIGHT);
		table_column(&table, "", ALIGN_LEFT);
	}
	for (size_t bin = 0; bin < max_u64(times.count, sizes.count); bin++) {
		add_bin(&table, &times, bin, false);
		if (sizes.count)
			add_bin(&table, &sizes, bin, true);
	}
	table_render(&table, page);
}

void latency_histograms(const struct report *report, size_t item, size_t height, struct page *page)
{
	entry_list entries = list_entries(report);

	if (item < entries.count)
		add_histograms(report, &entries.items[item], height, page);
	vec_free(&entries);
}

void latency_remarks(const struct report *report, struct page *page)
{
	vec_each(consumer, &report->consumers) {
		vec_each(rail, &consumer->rails) {
			if (!rail->latency_gap)
				continue;
			page_add(page, TONE_WARNING, "%s on %s is not timed: %s",
			         consumer_label(consumer).text, rail_label(report, rail).text,
			         latency_gap_reason(rail->latency_gap));
			page_wrap(page, 2);
		}
	}
}

static size_t untimed_processes(const struct report *report)
{
	size_t count = 0;

	vec_each(consumer, &report->consumers) {
		bool asked = consumer->identity.kind != CONSUMER_PROCESS;

		vec_each(rail, &consumer->rails)
			asked |= rail->timed || rail->latency_gap || rail->queues.watched_ns;
		count += !asked;
	}
	return count;
}

void latency_render(const struct report *report, struct page *page)
{
	entry_list entries = list_entries(report);
	const size_t untimed = untimed_processes(report);

	latency_table(report, page);
	latency_remarks(report, page);
	if (untimed) {
		page_add(page, TONE_DIM,
		         "%zu process%s not timed. Applications are probed only when selected: "
		         "-p PID, --job ID or -- COMMAND.",
		         untimed, untimed == 1 ? " is" : "es are");
		page_wrap(page, 2);
	}
	vec_each(entry, &entries) {
		if (!entry->peer && entry->latency_ns->count) {
			page_gap(page);
			add_histograms(report, entry, 0, page);
		}
	}
	vec_free(&entries);
}
