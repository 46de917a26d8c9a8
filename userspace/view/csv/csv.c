// SPDX-License-Identifier: Apache-2.0
#include "view/csv/csv.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "model/format.h"

void csv_titles(struct csv *csv, const char *titles)
{
	if (!csv->has_titles)
		fprintf(csv->out, "%s\n", titles);
	csv->has_titles = true;
}

static void begin_cell(struct csv *csv)
{
	if (csv->is_in_row)
		fputc(',', csv->out);
	csv->is_in_row = true;
}

/* Where the list separator is a semicolon, a spreadsheet starts a cell after each. */
void csv_text(struct csv *csv, const char *text)
{
	char safe[2048];
	const char *rest = text_printable(safe, sizeof(safe), text ? text : "", false);
	const bool is_quoted = strpbrk(rest, "\",; ");

	begin_cell(csv);
	fputs(is_quoted ? "\"" : "", csv->out);
	for (; *rest; rest++) {
		const char first = rest[strspn(rest, " \"")];

		if ((rest == safe || rest[-1] == ';') && first && strchr("=+-@", first))
			fputc('\'', csv->out);
		if (*rest == '"')
			fputc('"', csv->out);
		fputc(*rest, csv->out);
	}
	fputs(is_quoted ? "\"" : "", csv->out);
}

void csv_figure(struct csv *csv, struct figure figure)
{
	begin_cell(csv);
	if (figure.known)
		fprintf(csv->out, "%" PRIu64, figure.value);
}

void csv_nonzero(struct csv *csv, uint64_t value)
{
	csv_figure(csv, (struct figure){ value, value != 0 });
}

void csv_real(struct csv *csv, double value)
{
	begin_cell(csv);
	if (isfinite(value))
		fprintf(csv->out, "%.15g", round(value * 1e6) / 1e6);
}

void csv_time(struct csv *csv, uint64_t wall_ns)
{
	csv_text(csv, wall_ns ? format_timestamp(wall_ns).text : "");
}

void csv_payload(struct csv *csv, const struct rail *rails, size_t count)
{
	static const enum direction ways[] = { TX, RX };

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		const struct payload payload = payload_of(rails, count, ways[i]);

		csv_figure(csv, payload.bytes);
		csv_figure(csv,
		           (struct figure){ payload.flow.estimated_bytes, payload.bytes.known });
		csv_figure(csv, payload.least);
		csv_figure(csv, payload.most);
	}
}

void csv_end_row(struct csv *csv)
{
	fputc('\n', csv->out);
	csv->is_in_row = false;
}
