// SPDX-License-Identifier: Apache-2.0
#include "base/values.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "base/memory.h"

struct unit {
	const char *suffix;
	double factor;
};

/* By hand, since strtod() follows the locale and takes signs, exponents, "inf" and hex. */
static const char *take_decimal(const char *text, double *value)
{
	double divisor = 1;
	bool has_digits = false;
	bool in_fraction = false;

	for (*value = 0; isdigit((unsigned char)*text) || (*text == '.' && !in_fraction); text++) {
		if (*text == '.') {
			in_fraction = true;
			continue;
		}
		has_digits = true;
		*value = *value * 10 + (*text - '0');
		divisor *= in_fraction ? 10 : 1;
	}
	*value /= divisor;
	return has_digits && isfinite(*value) ? text : NULL;
}

bool parse_decimal(const char *text, double *value)
{
	const char *rest = take_decimal(text, value);

	return rest && !*rest;
}

static bool parse_quantity(const char *text, const struct unit *units, size_t count,
                           uint64_t *result)
{
	double value = 0;
	const char *suffix = take_decimal(text, &value);

	for (size_t i = 0; suffix && i < count; i++) {
		if (strcasecmp(suffix, units[i].suffix) == 0 && value * units[i].factor < 0x1p62) {
			*result = (uint64_t)round(value * units[i].factor);
			return true;
		}
	}
	return false;
}

bool parse_duration(const char *text, uint64_t *ns)
{
	static const struct unit units[] = { { "", 1e9 },     { "ns", 1 },     { "us", 1e3 },
		                             { "ms", 1e6 },   { "s", 1e9 },    { "m", 60e9 },
		                             { "h", 3600e9 }, { "d", 86400e9 } };

	return parse_quantity(text, units, ARRAY_SIZE(units), ns);
}

bool parse_size(const char *text, uint64_t *bytes)
{
	static const struct unit units[] = { { "", 1 },     { "B", 1 },    { "k", 1e3 },
		                             { "kB", 1e3 }, { "M", 1e6 },  { "MB", 1e6 },
		                             { "G", 1e9 },  { "GB", 1e9 }, { "T", 1e12 },
		                             { "TB", 1e12 } };

	return parse_quantity(text, units, ARRAY_SIZE(units), bytes);
}
