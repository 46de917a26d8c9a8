// SPDX-License-Identifier: Apache-2.0
#include "model/format.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"

static const struct label unknown = { UNKNOWN_TEXT };

struct label label_of(const char *format, ...)
{
	struct label label;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(label.text, sizeof(label.text), format, arguments);
	va_end(arguments);
	return label;
}

static int decimals_for(double value)
{
	return (fabs(value) < 99.95) + (fabs(value) < 9.995);
}

static struct label scaled(double value, const char *gap, const char *unit)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };
	size_t step = 0;

	if (!isfinite(value))
		return unknown;
	for (; fabs(value) >= 999.5 && step + 1 < ARRAY_SIZE(prefixes); step++)
		value /= 1000;
	if (!step && fabs(value) <= 0.5)
		value = 0; /* not "-0" */
	return label_of("%.*f%s%s%s", step ? decimals_for(value) : 0, value, gap, prefixes[step],
	                unit);
}

struct label format_bytes(double bytes)
{
	return scaled(bytes, " ", "B");
}

struct label format_rate(double bytes_per_second, bool bits)
{
	return bits ? scaled(8 * bytes_per_second, " ", "b/s")
	            : scaled(bytes_per_second, " ", "B/s");
}

struct label format_short(double value)
{
	return scaled(value, "", "");
}

struct label format_count(double count)
{
	return count > 0 && count < 0.95 ? label_of("%.1f", fmax(count, 0.1)) : format_short(count);
}

struct label format_exact(uint64_t count)
{
	if (count < 1000)
		return label_of("%" PRIu64, count);
	return label_of("%s,%03" PRIu64, format_exact(count / 1000).text, count % 1000);
}

struct label format_duration(uint64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	const uint64_t seconds = ns / NS_PER_SECOND;
	double value = (double)ns;
	size_t step = 0;

	if (seconds >= 3600)
		return label_of("%" PRIu64 "h%02" PRIu64 "m", seconds / 3600, seconds / 60 % 60);
	if (seconds >= 60)
		return label_of("%" PRIu64 "m%02" PRIu64 "s", seconds / 60, seconds % 60);
	for (; value >= 999.5 && step + 1 < ARRAY_SIZE(units); step++)
		value /= 1000;
	return label_of("%.*f %s", step ? decimals_for(value) : 0, value, units[step]);
}

struct label format_percent(double share)
{
	const double percent = 100 * share;

	if (!isfinite(percent))
		return unknown;
	if (percent == 0)
		return label_of("0%%");
	if (fabs(percent) < 0.1)
		return label_of(percent > 0 ? "<0.1%%" : ">-0.1%%");
	if (percent > 99 && percent < 100)
		return label_of("%.1f%%", fmin(percent, 99.9));
	return label_of("%.*f%%", fabs(percent) < 9.95, percent);
}

static unsigned int milliseconds_of(uint64_t ns)
{
	return (unsigned int)(ns % NS_PER_SECOND / NS_PER_MS);
}

struct label format_timestamp(uint64_t wall_ns)
{
	const time_t seconds = (time_t)(wall_ns / NS_PER_SECOND);
	struct tm t = { 0 };

	gmtime_r(&seconds, &t);
	return label_of("%04d-%02d-%02dT%02d:%02d:%02d.%03uZ", t.tm_year + 1900, t.tm_mon + 1,
	                t.tm_mday, t.tm_hour, t.tm_min, t.tm_sec, milliseconds_of(wall_ns));
}

struct label format_clock(uint64_t wall_ns, bool milliseconds)
{
	const time_t seconds = (time_t)(wall_ns / NS_PER_SECOND);
	struct tm t = { 0 };

	localtime_r(&seconds, &t);

	struct label label = label_of("%02d:%02d:%02d", t.tm_hour, t.tm_min, t.tm_sec);

	if (milliseconds)
		TEXT_APPEND(label.text, ".%03u", milliseconds_of(wall_ns));
	return label;
}

struct label format_port(const char *device, uint32_t port)
{
	return port ? label_of("%s/%u", device, port) : label_of("%s", device);
}

struct label format_bytes_figure(struct figure bytes)
{
	return bytes.known ? format_bytes((double)bytes.value) : unknown;
}

struct label format_rate_figure(struct figure bytes_per_second, bool bits)
{
	return bytes_per_second.known ? format_rate((double)bytes_per_second.value, bits) : unknown;
}

struct label format_count_figure(struct figure count)
{
	return count.known ? format_count((double)count.value) : unknown;
}

struct label format_duration_figure(struct figure ns)
{
	return ns.known ? format_duration(ns.value) : unknown;
}

struct label format_number_figure(struct figure number)
{
	return number.known ? label_of("%" PRIu64, number.value) : unknown;
}
