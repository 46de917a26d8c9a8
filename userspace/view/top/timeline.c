// SPDX-License-Identifier: Apache-2.0
#include "view/top/timeline.h"

#include <math.h>

#include "view/derived.h"

static struct track *find_track(const struct timeline *history, uint32_t port_serial)
{
	return vec_find(track, &history->ports, track->port_serial == port_serial);
}

const struct track *timeline_track(const struct timeline *history, uint32_t port_serial)
{
	return find_track(history, port_serial);
}

static void blank(struct track *track)
{
	for (size_t measure = 0; measure < MEASURE_COUNT; measure++) {
		for (size_t i = 0; i < TIMELINE_LENGTH; i++)
			track->values[measure][i] = NAN;
	}
}

static void append(struct track *track, const double latest[MEASURE_COUNT])
{
	for (size_t measure = 0; measure < MEASURE_COUNT; measure++) {
		double *values = track->values[measure];

		memmove(values, values + 1, (TIMELINE_LENGTH - 1) * sizeof(*values));
		values[TIMELINE_LENGTH - 1] = latest[measure];
	}
}

static void add_port(struct timeline *history, const struct port_report *row,
                     double node[MEASURE_COUNT])
{
	const double latest[MEASURE_COUNT] = {
		[MEASURE_RX_BYTES] = figure_or_nan(row->ledger[RX].bytes_per_second),
		[MEASURE_TX_BYTES] = figure_or_nan(row->ledger[TX].bytes_per_second),
		[MEASURE_RX_PACKETS] = figure_or_nan(row->ledger[RX].packets_per_second),
		[MEASURE_TX_PACKETS] = figure_or_nan(row->ledger[TX].packets_per_second),
		[MEASURE_ERRORS] = figure_or_nan(port_errors(row).change),
		[MEASURE_RETRIES] = figure_or_nan(port_retransmits(row)),
	};
	struct track *track = find_track(history, row->port->serial);

	if (!track) {
		track = vec_push(&history->ports);
		track->port_serial = row->port->serial;
		blank(track);
	}
	append(track, latest);
	for (size_t measure = 0; measure < MEASURE_COUNT; measure++)
		add_if_known(&node[measure], latest[measure]);
}

void timeline_add(struct timeline *history, const struct report *report)
{
	double node[MEASURE_COUNT] = { NAN, NAN, NAN, NAN, NAN, NAN };

	if (!history->length)
		blank(&history->node);
	for (size_t i = history->ports.count; i--;) {
		if (!report_port(report, history->ports.items[i].port_serial))
			vec_remove(&history->ports, i);
	}
	vec_each(row, &report->ports)
		add_port(history, row, node);
	append(&history->node, node);
	memmove(history->wall_ns, history->wall_ns + 1,
	        sizeof(history->wall_ns) - sizeof(uint64_t));
	history->wall_ns[TIMELINE_LENGTH - 1] = report->later->wall_ns;
	history->length += history->length < TIMELINE_LENGTH;
}

void timeline_copy(struct timeline *to, const struct timeline *from)
{
	timeline_clear(to);
	*to = *from;
	vec_copy(&to->ports, &from->ports);
}

void timeline_clear(struct timeline *history)
{
	vec_free(&history->ports);
	history->length = 0;
}
