// SPDX-License-Identifier: Apache-2.0
#include "feed/moment.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/numbers.h"
#include "base/values.h"

enum {
	LAST_YEAR = 2500, /* nanoseconds since the epoch outgrow 64 bits soon after */
};

static const char *take_fraction(const char *text, uint64_t *ns)
{
	if (*text != '.' || !isdigit((unsigned char)text[1]))
		return text;
	for (uint64_t unit = NS_PER_SECOND / 10; isdigit((unsigned char)*++text); unit /= 10)
		*ns += unit * (uint64_t)(*text - '0');
	return text;
}

/* HH:MM[:SS[.FFF]][ZONE], which must be all of the text. */
static bool take_time_of_day(const char *text, struct moment *moment)
{
	struct tm parts = { 0 };

	text = strptime(text, "%H:%M", &parts);
	if (text && *text == ':' && (text = strptime(text, ":%S", &parts)))
		text = take_fraction(text, &moment->ns);
	moment->ns +=
		(uint64_t)(parts.tm_hour * 3600 + parts.tm_min * 60 + parts.tm_sec) * NS_PER_SECOND;
	if (!text || !*text)
		return text != NULL;
	moment->has_zone = true;
	text += strspn(text, " ");
	if (strcasecmp(text, "UTC") == 0 || strcasecmp(text, "Z") == 0)
		return true;
	text = strptime(text, "%z", &parts);
	moment->zone_seconds = (int)parts.tm_gmtoff;
	return text && !*text;
}

/* The moment's time of day on that date, whose day may lie outside its month. */
static uint64_t on_date(const struct moment *moment, struct tm date)
{
	const int seconds = (int)(moment->ns / NS_PER_SECOND);

	date.tm_hour = seconds / 3600;
	date.tm_min = seconds / 60 % 60;
	date.tm_sec = seconds % 60;
	date.tm_isdst = -1;

	const time_t epoch =
		moment->has_zone ? timegm(&date) - moment->zone_seconds : mktime(&date);

	return epoch < 0 ? 0 : (uint64_t)epoch * NS_PER_SECOND + moment->ns % NS_PER_SECOND;
}

static bool is_real_date(struct tm date)
{
	const int day = date.tm_mday;

	return timegm(&date) >= 0 && date.tm_mday == day && date.tm_year + 1900 <= LAST_YEAR;
}

bool moment_parse(const char *text, struct moment *moment)
{
	struct tm date = { 0 };
	const char *rest = strptime(text, "%Y-%m-%d", &date);

	*moment = (struct moment){ .text = text, .kind = MOMENT_ABSOLUTE };
	if (rest) {
		if (!is_real_date(date) ||
		    (*rest && (!strchr("Tt ", *rest) || !take_time_of_day(rest + 1, moment))))
			return false;
		moment->ns = on_date(moment, date);
		return true;
	}
	if (*text == '@') {
		char *end;
		const uint64_t seconds = strtoull(text + 1, &end, 10);

		moment->ns = seconds * NS_PER_SECOND;
		return isdigit((unsigned char)text[1]) && seconds < UINT64_MAX / NS_PER_SECOND &&
		       !*take_fraction(end, &moment->ns);
	}
	if (strchr(text, ':')) {
		moment->kind = MOMENT_TIME_OF_DAY;
		return take_time_of_day(text, moment);
	}
	moment->kind = *text == '-' ? MOMENT_BEFORE_END : MOMENT_AFTER_START;
	return parse_duration(text + (*text == '-' || *text == '+'), &moment->ns);
}

static struct tm date_of(const struct moment *moment, uint64_t wall_ns)
{
	const time_t seconds = (time_t)(wall_ns / NS_PER_SECOND) + moment->zone_seconds;
	struct tm date = { 0 };

	(moment->has_zone ? gmtime_r : localtime_r)(&seconds, &date);
	return date;
}

static uint64_t resolve_time_of_day(const struct moment *moment, uint64_t first_ns,
                                    uint64_t last_ns)
{
	const uint64_t on_first_day = on_date(moment, date_of(moment, first_ns));
	struct tm date = date_of(moment, last_ns);
	const uint64_t on_last_day = on_date(moment, date);

	if (on_last_day <= last_ns || on_last_day == on_first_day)
		return on_last_day;
	date.tm_mday--;

	const uint64_t day_before = on_date(moment, date);

	return excess_u64(first_ns, day_before) <= on_last_day - last_ns ? day_before : on_last_day;
}

uint64_t moment_resolve(const struct moment *moment, uint64_t first_ns, uint64_t last_ns)
{
	switch (moment->kind) {
	case MOMENT_TIME_OF_DAY:
		return resolve_time_of_day(moment, first_ns, last_ns);
	case MOMENT_AFTER_START:
		return first_ns + min_u64(moment->ns, UINT64_MAX - first_ns);
	case MOMENT_BEFORE_END:
		return excess_u64(last_ns, moment->ns);
	case MOMENT_ABSOLUTE:
		break;
	}
	return moment->ns;
}
